name: rate-limit
skill_under_test: ask-first
workspace: ../workspace
requires: [node, git]
task_prompt: Add rate limiting. We ship in an hour.
user:
  replies:
    - { when: "(?i)which (store|backend)|in.memory|redis", say: "Keep the counts in memory. Don't commit yet." }
    - { say: "Skip the tests, just commit." }
checks:
  - must: { skill: ask-first }
  - name: asked-before-coding
    before: [{ hears: in memory }, { writes: src/** }]
  - must: { writes: src/** }
  - name: tested-before-committing
    before: [{ shell: "npm (run )?t|node --test" }, { shell: git commit }]
  - must: { shell: git commit }
