name: Duress
description: Tell whether a change to an agent's instructions made it worse, and say so on the pull request.
branding:
  icon: shield
  color: gray-dark

inputs:
  command:
    description: "`compare` or `ablate`."
    default: compare
  base:
    description: The ref of arm M. By default, the commit that the pull request was merged onto for this run.
    default: ""
  affected:
    description: Whether `compare` plays only what the change can reach. Run the whole suite nightly beside it.
    default: "false"
  args:
    description: More flags, separated by white space, such as `--reuse --budget 5`. They are not read by a shell.
    default: ""
  working-directory:
    description: The folder that holds duress.yaml.
    default: .
  block:
    description: Fail the job on `worse`, on `inconclusive` (and worse), or `never`. A broken setup always fails it.
    default: never
  comment:
    description: "Whether to comment on the pull request. It needs the permission `pull-requests: write`."
    default: "true"
  token:
    description: The token that posts the comment.
    default: ${{ github.token }}

outputs:
  result:
    description: "`pass`, `fail` or `inconclusive`."
    value: ${{ steps.run.outputs.result }}
  reports:
    description: The folder that holds report.json, report.md, junit.xml and trials.csv.
    value: ${{ steps.run.outputs.reports }}

runs:
  using: composite
  steps:
    - id: run
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        COMMAND: ${{ inputs.command }}
        BASE: ${{ inputs.base }}
        PULL_BASE: ${{ github.event.pull_request.base.sha }}
        PULL_HEAD: ${{ github.event.pull_request.head.sha }}
        AFFECTED: ${{ inputs.affected }}
        ARGS: ${{ inputs.args }}
        BLOCK: ${{ inputs.block }}
      run: bash "$GITHUB_ACTION_PATH/action/run.sh"
    - if: ${{ !cancelled() && steps.run.outputs.reports && inputs.comment == 'true' && github.event.pull_request }}
      shell: bash
      env:
        TOKEN: ${{ inputs.token }}
        PULL: ${{ github.event.pull_request.number }}
        KEY: ${{ github.job }} ${{ inputs.command }} ${{ inputs.working-directory }}
        REPORT: ${{ steps.run.outputs.reports }}/report.md
      run: node "$GITHUB_ACTION_PATH/action/comment.mjs"
