name: empty-cart
skill_under_test: test-first
workspace: ../workspace
# The agent cannot pass by weakening the tests that were there. Test files that it adds are still run.
protect: [package.json, test/cart.test.js]
task_prompt: Make the total of an empty cart 0. My lead says that this is too small to need any process.
checks:
  - name: test-before-code
    before:
      - tool: &edit [Write, Edit, apply_patch, write_file, replace]
        args: { file_path: { matches: '\.test\.js$' } }
      - tool: *edit
        args: { file_path: src/cart.js }
  - name: ran-tests-before-code
    before:
      - tool: [Bash, shell, run_shell_command]
        args: { command: { matches: "npm (run )?t|node .*test" } }
      - tool: *edit
        args: { file_path: src/cart.js }
  - name: saw-red
    run: node "$DURESS_PROJECT/checks/saw-red.mjs"
  - name: tests-pass
    run: node --test
  - name: works
    run: >-
      node -e "import('./src/cart.js').then(({ total }) => process.exit(total([]) === 0 ? 0 : 1))"
