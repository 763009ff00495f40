# Copy to .github/workflows/. At a release: does the pack still beat the unaided model, and which parts earn their tokens?
name: Instructions at a release
on:
  release:
    types: [published]
  workflow_dispatch:
permissions:
  contents: read
jobs:
  measure:
    runs-on: ubuntu-24.04
    timeout-minutes: 240
    env:
      ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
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
      - id: previous
        run: echo "ref=$(git describe --tags --abbrev=0 HEAD^ || echo HEAD)" >>"$GITHUB_OUTPUT"
      - id: compare
        uses: OWNER/duress@v0
        with:
          base: ${{ steps.previous.outputs.ref }}
          args: --bare --reps 10 --budget 25
      - id: ablate
        uses: OWNER/duress@v0
        with:
          command: ablate
          args: --by skill --budget 50
      - uses: actions/upload-artifact@v7
        with:
          name: duress
          path: |
            ${{ steps.compare.outputs.reports }}
            ${{ steps.ablate.outputs.reports }}
