#!/usr/bin/env bash
# The step of action.yml. It builds the plugin with Go, unless the plugin is on the PATH.
set -euo pipefail

if ! plugin=$(command -v kubectl-rg); then
  plugin=$RUNNER_TEMP/kubectl-rg
  GOTOOLCHAIN=auto go -C "$GITHUB_ACTION_PATH" build -o "$plugin" ./cmd/kubectl-rg
fi

token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
verdict=$RUNNER_TEMP/verdict-$token
: >"$verdict"
arguments=("$INPUT_COMMAND")
# With Helm's arguments, preflight is that of the Helm wrapper.
if [[ $INPUT_COMMAND = preflight && $INPUT_ARGS =~ [^[:space:]] ]]; then
  INPUT_COMMAND=helm arguments=(helm preflight)
fi
flag() { [ -z "$2" ] || arguments+=("--$1=$2"); }
refuse() { echo "$1" >&2 && exit 3; }

helm_arguments() {
  [ -z "$INPUT_TARGETS$INPUT_FILES$INPUT_KUSTOMIZE$INPUT_REVISION$INPUT_OFFLINE" ] ||
    refuse "With args, the action takes no targets, files, kustomize, revision or offline."
  [[ $INPUT_ARGS =~ [^[:space:]] ]] || refuse "The command helm needs args, such as upgrade --install shop ./chart."
  # xargs reads quotes as a shell does, and runs nothing that is in them.
  xargs printf '%s\0' <<<"${INPUT_ARGS//$'\r'/}" >"$verdict.args" || refuse "The input args has a quote that is not closed."
  while IFS= read -r -d '' word; do
    # A backslash at the end of a line only continues it.
    [ "$word" = $'\n' ] || arguments+=("${word#$'\n'}")
  done <"$verdict.args"
  rm "$verdict.args"
  flag namespace "$INPUT_NAMESPACE"
  flag timeout "$INPUT_TIMEOUT"
  flag rg-stable-for "$INPUT_STABLE_FOR"
  flag rg-strict "$INPUT_STRICT"
  flag rg-tail "$INPUT_TAIL"
  flag rg-markdown "$verdict"
}

target_arguments() {
  [ -z "$INPUT_ARGS" ] || refuse "Only the commands helm and preflight take args."
  flag output markdown
  [ "$INPUT_COMMAND" != wait ] || flag tail "$INPUT_TAIL"
  flag kustomize "$INPUT_KUSTOMIZE"
  flag namespace "$INPUT_NAMESPACE"
  flag timeout "${INPUT_TIMEOUT:-5m}"
  flag revision "$INPUT_REVISION"
  flag stable-for "$INPUT_STABLE_FOR"
  flag strict "$INPUT_STRICT"
  flag offline "$INPUT_OFFLINE"
  while read -r file; do flag filename "$file"; done <<<"${INPUT_FILES//$'\r'/}"
  arguments+=(--)
  set -f
  for target in ${INPUT_TARGETS//$'\r'/}; do arguments+=("$target"); done
}

case $INPUT_COMMAND in
helm) helm_arguments ;;
wait | preflight) target_arguments ;;
*) refuse "The input command must be wait, helm or preflight." ;;
esac

# Text from the cluster must not be read as a command to the runner either.
echo "::stop-commands::$token"
trap 'echo "::$token::"' EXIT
exec 2>&1
if [ "$INPUT_COMMAND" = helm ]; then
  "$plugin" "${arguments[@]}" &
else
  "$plugin" "${arguments[@]}" >"$verdict" &
fi
# The runner cancels a job by signalling this process alone, and a deploy may then have to be rolled back.
pid=$!
trap 'kill -INT $pid 2>/dev/null || true' INT
trap 'kill -TERM $pid 2>/dev/null || true' TERM
while kill -0 "$pid" 2>/dev/null; do wait "$pid" || true; done
code=0
wait "$pid" || code=$?

[ "$INPUT_COMMAND" = helm ] || cat "$verdict"
cat "$verdict" >>"$GITHUB_STEP_SUMMARY"
results=(Passed Failed TimedOut Unknown UndoFailed)
printf '%s\n' "exit-code=$code" "result=${results[code]:-Interrupted}" "verdict<<$token" "$(cat "$verdict")" "$token" >>"$GITHUB_OUTPUT"
exit "$code"
