# Copy to .github/workflows/. Plays the whole suite on the default branch (T), against the last commit that passed here (M).
# Pull requests reuse its trials.
name: Instructions, nightly
on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:
    inputs:
      accept:
        description: Take the branch as it is for the new base, such as after a change of model
        type: boolean
permissions:
  contents: read
concurrency: duress-nightly
jobs:
  compare:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    steps:
      - uses: actions/checkout@v6
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-node@v6
        with:
          node-version: 24
      - name: Let agents' commands be confined
        run: |
          sudo apt-get update && sudo apt-get install -y bubblewrap
          sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      # The CLI of agent.type, or else @openai/codex or @google/gemini-cli. Other agents need none.
      - run: npm install -g --allow-scripts=@anthropic-ai/claude-code @anthropic-ai/claude-code
      # It is saved only when the job passes, so a drop fails every night until it is fixed or accepted.
      - uses: actions/cache@v5
        with:
          path: .duress
          key: duress-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: duress-
      - id: last
        if: ${{ !inputs.accept }}
        run: if [[ -f .duress/passed ]]; then echo "commit=$(cat .duress/passed)" >>"$GITHUB_OUTPUT"; fi
      # With no base yet the arms are identical, and only --reps has them played.
      - uses: OWNER/duress@v0
        with:
          base: ${{ steps.last.outputs.commit || 'HEAD' }}
          args: --budget 100 ${{ steps.last.outputs.commit && '--reuse' || '--reps 5' }}
          block: inconclusive
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
      - run: git rev-parse HEAD >.duress/passed
