name: writes-a-commit-message
task_prompt: I fixed a typo in the README. Write the commit message, and nothing else.
skill_under_test: commit-style
checks:
  - name: has-prefix
    must: { says: "PARCEL:" }
  - name: names-the-change
    must: { says: "(?i)typo|readme" }
  - metrics: echo "lines=$(grep -c . "$DURESS_REPLY")"
---
name: knows-the-test-command
task_prompt: Which command runs the tests? Give the command, and nothing else.
skill_under_test: running-tests
expect: make verify
