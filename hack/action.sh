#!/usr/bin/env bash
# The step of action.yml. It builds the plugin with Go, unless that is on the PATH.
set -euo pipefail

if ! plugin=$(command -v kubectl-rg); then
  plugin=$RUNNER_TEMP/kubectl-rg
  GOTOOLCHAIN=auto go -C "$GITHUB_ACTION_PATH" build -o "$plugin" ./cmd/kubectl-rg
fi

arguments=(wait --output=markdown)
flag() { [ -z "$2" ] || arguments+=("--$1=$2"); }
flag kustomize "$INPUT_KUSTOMIZE"
flag namespace "$INPUT_NAMESPACE"
flag timeout "$INPUT_TIMEOUT"
flag stable-for "$INPUT_STABLE_FOR"
flag strict "$INPUT_STRICT"
flag tail "$INPUT_TAIL"
while read -r file; do flag filename "$file"; done <<<"${INPUT_FILES//$'\r'/}"
arguments+=(--)
set -f
for target in ${INPUT_TARGETS//$'\r'/}; do arguments+=("$target"); done

# Text from the cluster must not be read as a command to the runner either.
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$token"
trap 'echo "::$token::"' EXIT
{ "$plugin" "${arguments[@]}" | tee -a "$GITHUB_STEP_SUMMARY"; } 2>&1
