# Copy to .github/workflows/. Compares the pull request's pack (T) with its base's (M),
# on the scenarios that the change can reach. nightly.yml plays the rest.
name: Instructions
on:
  pull_request:
    # Everything in the pack, and duress.yaml, which holds the list that selects it.
    paths:
      - duress.yaml
      - AGENTS.md
      - CLAUDE.md
      - prompts/**
      - skills/**
      - agents/**
      - .claude/skills/**
      - .claude/agents/**
permissions:
  contents: read
  pull-requests: write
concurrency:
  group: duress-${{ github.ref }}
  cancel-in-progress: true
jobs:
  compare:
    # A fork's pull request gets no secrets, so it cannot call the model.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-24.04
    timeout-minutes: 60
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
      # Brings the nightly run's trials, which show what each scenario loads and stand in for M's.
      - uses: actions/cache@v5
        with:
          path: .duress
          key: duress-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: duress-
      - uses: OWNER/duress@v0
        with:
          affected: true
          args: --budget 10
          block: never
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
