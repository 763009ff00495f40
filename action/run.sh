#!/usr/bin/env bash
# The Action's first step: runs the command, writes the reports, and decides whether the job fails.
set -euo pipefail

refuse() {
  echo "::error::$1"
  exit 2
}
[[ $COMMAND =~ ^(compare|ablate)$ ]] || refuse "command must be compare or ablate."
[[ $BLOCK =~ ^(never|worse|inconclusive)$ ]] || refuse "block must be never, worse or inconclusive."
[[ ${AFFECTED:=false} =~ ^(true|false)$ ]] || refuse "affected must be true or false."
[[ "$COMMAND $AFFECTED" != 'ablate true' ]] || refuse "affected is for compare. ablate needs no such input."

# The project's own version comes first. Without one, the Action builds the copy that it came with.
if installed=$(npm exec --offline --call 'command -v duress' 2>/dev/null); then
  duress=("$installed")
else
  npm ci --prefix "$GITHUB_ACTION_PATH" --no-audit --no-fund
  duress=(node "$GITHUB_ACTION_PATH/dist/cli/bin.js")
fi

# GitHub merges a pull request onto its branch as that is now, while the event's base may be older. Against that one,
# what others have merged since would count as this change's. A checkout of the head itself goes by where it forked.
if [[ $COMMAND == compare && -z $BASE && -n ${PULL_HEAD:-} ]]; then
  if [[ $(git rev-parse -q --verify 'HEAD^2') == "$PULL_HEAD" ]]; then
    BASE=$(git rev-parse 'HEAD^1')
  else
    BASE=$(git merge-base HEAD "$PULL_BASE") || refuse "The base is not in this checkout. Use fetch-depth: 0."
  fi
fi

read -r -a flags <<<"${ARGS//$'\n'/ }"
if [[ $COMMAND == compare && -n $BASE ]]; then flags=(--base "$BASE" ${flags[@]+"${flags[@]}"}); fi
if [[ $AFFECTED == true ]]; then flags+=(--affected); fi

reports=$(mktemp -d "$RUNNER_TEMP/duress.XXXXXX")
code=0
"${duress[@]}" "$COMMAND" ${flags[@]+"${flags[@]}"} --json >"$reports/report.json" || code=$?
# A crash exits 1 too, and must not be taken for a verdict.
run=$(node -p 'JSON.parse(fs.readFileSync(0)).run ?? ""' <"$reports/report.json" 2>/dev/null) || run=
[[ -n $run && $code =~ ^[013]$ ]] || refuse "duress $COMMAND gave no verdict (exit $code). The log above says why."

"${duress[@]}" report "$run" --format markdown --out "$reports/report.md"
"${duress[@]}" report "$run" --format junit --out "$reports/junit.xml"
"${duress[@]}" report "$run" --format csv --out "$reports/trials.csv"
cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
results=([0]=pass [1]=fail [3]=inconclusive)
printf 'result=%s\nreports=%s\n' "${results[code]}" "$reports" >>"$GITHUB_OUTPUT"

case "$BLOCK $code" in
'worse 1' | 'inconclusive 1' | 'inconclusive 3') exit "$code" ;;
esac
