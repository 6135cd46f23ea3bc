#!/usr/bin/env bash
# Prints a folder that holds kube-apiserver, etcd and kubectl, and installs them if needed.
# With the argument "stream", its etcd is new enough for streaming lists.
set -euo pipefail
cd "$(dirname "$0")/.."
cache=$PWD/.cache
kubernetes=1.34.3
programs=(kube-apiserver etcd kubectl)

complete() {
  for program in "${programs[@]}"; do
    [ -x "$1/$program" ] || return 1
  done
}

# Each installer leaves the programs in $1/bin.
from_conda() {
  local conda
  conda=$(command -v micromamba || command -v mamba || command -v conda) || return 1
  echo "Installing Kubernetes $kubernetes from conda-forge into .cache/" >&2
  "$conda" create --quiet --yes --prefix "$1" --override-channels --channel conda-forge \
    "kubernetes-server=$kubernetes" "kubernetes-client=$kubernetes" etcd >&2
}

from_envtest() {
  local found
  echo "Installing Kubernetes ${kubernetes%.*} with setup-envtest into .cache/" >&2
  found=$(go tool -modfile=hack/tools/go.mod setup-envtest use "${kubernetes%.*}.x" --bin-dir "$1" --print path) || return 1
  chmod -R u+w "$1" && mv "$found" "$1/bin"
}

install() {
  mkdir -p "$cache"
  scratch=$(mktemp -d "$cache/install.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  for installer in from_conda from_envtest; do
    if "$installer" "$scratch/$installer" && complete "$scratch/$installer/bin"; then
      mkdir -p "$1"
      for program in "${programs[@]}"; do
        [ -e "$1/$program" ] || mv "$scratch/$installer/bin/$program" "$1/"
      done
      return
    fi
  done
  echo "Cannot get ${programs[*]}. Check the network, or set KUBEBUILDER_ASSETS to a folder that holds them." >&2
  exit 1
}

assets=${KUBEBUILDER_ASSETS:-$cache/kubernetes-$kubernetes}
if ! complete "$assets"; then
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    echo "KUBEBUILDER_ASSETS is $assets, which must hold ${programs[*]}." >&2
    exit 1
  fi
  install "$assets"
fi
assets=$(cd "$assets" && pwd)

if [ "${1:-}" = stream ]; then
  streaming=$cache/streaming
  mkdir -p "$streaming"
  if [ ! "$streaming/etcd" -nt hack/etcd/go.mod ]; then
    echo "Building etcd into .cache/, which takes a minute or two" >&2
    go -C hack/etcd build -o "$streaming/etcd" go.etcd.io/etcd/server/v3
    touch "$streaming/etcd"
  fi
  ln -sf "$assets/kube-apiserver" "$assets/kubectl" "$streaming/"
  assets=$streaming
fi
echo "$assets"
