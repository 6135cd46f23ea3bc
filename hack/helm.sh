#!/usr/bin/env bash
# Prints the path of Helm 3, Helm 4 or the oldest that the docs promise, as the argument says, and installs it into .cache/ if needed.
set -euo pipefail
cd "$(dirname "$0")/.."
case ${1:-} in
oldest) version=3.9.0 ;;
3) version=3.19.0 ;;
4) version=4.2.0 ;;
*) echo "usage: $0 3|4|oldest" >&2 && exit 2 ;;
esac
helm=$PWD/.cache/helm-$version

# Each installer leaves the program in $scratch/env/bin.
from_conda() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  "$conda" create --quiet --yes --prefix "$scratch/env" --override-channels --channel conda-forge "kubernetes-helm=$version"
}

from_source() { GOBIN=$scratch/env/bin go install "helm.sh/helm/v${version%%.*}/cmd/helm@v$version"; }

if [ ! -x "$helm" ]; then
  echo "Installing Helm $version into .cache/" >&2
  mkdir -p .cache
  scratch=$(mktemp -d "$PWD/.cache/install.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  { from_conda || from_source; } >&2
  mv "$scratch/env/bin/helm" "$helm"
fi
echo "$helm"
