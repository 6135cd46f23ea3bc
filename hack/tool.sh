#!/usr/bin/env bash
# Prints the path of a program that the tests or a release need, and first installs it into $TOOLS (.cache/tools) if it is not there.
# It comes from conda-forge if micromamba, mamba or conda is installed, and otherwise from its makers' own release.
set -euo pipefail
cd "$(dirname "$0")/.."
os=$(go env GOHOSTOS) arch=$(go env GOHOSTARCH)

case ${1:-} in
helm-oldest | helm-3 | helm-4)
  case $1 in helm-oldest) version=3.9.0 ;; helm-3) version=3.19.0 ;; helm-4) version=4.2.0 ;; esac
  program=helm package=kubernetes-helm=$version
  url=https://get.helm.sh/helm-v$version-$os-$arch.tar.gz sums=$url.sha256sum
  ;;
kube-scheduler)
  version=1.34.3 program=$1 package=kubernetes-server=$version
  url=https://dl.k8s.io/release/v$version/bin/$os/$arch/$1 sums=$url.sha256
  ;;
prometheus | promtool)
  version=3.5.0 program=$1 package=prometheus
  url=https://github.com/prometheus/prometheus/releases/download/v$version/prometheus-$version.$os-$arch.tar.gz sums=${url%/*}/sha256sums.txt
  ;;
actionlint | syft)
  case $1 in actionlint) version=1.7.12 owner=rhysd ;; syft) version=1.44.0 owner=anchore ;; esac
  program=$1 package=$1=$version
  url=https://github.com/$owner/$1/releases/download/v$version/$1_${version}_${os}_$arch.tar.gz sums=${url%/*}/$1_${version}_checksums.txt
  ;;
*) echo "usage: $0 helm-oldest|helm-3|helm-4|kube-scheduler|prometheus|promtool|actionlint|syft" >&2 && exit 2 ;;
esac

# Each of these leaves the program somewhere below the current folder.
from_conda() {
  conda=$(command -v micromamba || command -v mamba || command -v conda) &&
    "$conda" create --quiet --yes --prefix "$PWD/env" --override-channels --channel conda-forge "$package"
}

# conda-forge's Prometheus has no promtool. This unpacks the system's package, so it needs no root and starts no service.
from_apt() {
  apt=(apt-get -qq -o "Dir::State::Lists=$PWD/lists" -o "Dir::Cache=$PWD" -o "APT::Sandbox::User=$(id -un)")
  command -v apt-get >/dev/null && mkdir -p lists/partial && "${apt[@]}" update &&
    { "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus; } && dpkg-deb --extract ./*.deb .
}

from_release() {
  curl --fail --silent --show-error --location --retry 2 --output "${url##*/}" "$url" --output sums "$sums" || return
  sum=$({ sha256sum 2>/dev/null || shasum -a 256; } <"${url##*/}") || return
  grep -q "^${sum:0:64}" sums || { echo "$url does not have the checksum that $sums gives." && return 1; }
  if [[ $url = *.tar.gz ]]; then tar -xzf "${url##*/}"; else chmod +x "$program"; fi
}

# Kubernetes publishes its servers only for Linux. Its go.mod names its own libraries by their path, so each needs its published version.
from_source() {
  go mod init scheduler && gomod=$(go list -m -f '{{.GoMod}}' "k8s.io/kubernetes@v$version") || return
  sed -n "s|.* => ./staging/src/\(.*\)|replace \1 => \1 v0.${version#1.}|p" "$gomod" >>go.mod
  go mod edit -require "k8s.io/kubernetes@v$version" && GOOS=$os GOARCH=$arch go build -mod=mod k8s.io/kubernetes/cmd/kube-scheduler
}

case $program/$os in
promtool/*) installers=(from_apt from_release) ;;
kube-scheduler/darwin) installers=(from_conda from_source) ;;
*) installers=(from_conda from_release) ;;
esac

folder=${TOOLS:-$PWD/.cache/tools}/$program-$version
if [ ! -x "$folder/$program" ]; then
  echo "Installing $program into $folder" >&2
  mkdir -p "$folder"
  scratch=$(mktemp -d "$folder/install.XXXXXX")
  trap 'rm -rf "$scratch"' EXIT
  for installer in "${installers[@]}"; do
    mkdir "$scratch/$installer"
    if (cd "$scratch/$installer" && "$installer") >&2; then
      find "$scratch/$installer" -type f -name "$program" -perm -u+x -exec mv {} "$folder" \;
    fi
    [ ! -x "$folder/$program" ] || break
  done
  [ -x "$folder/$program" ] || { echo "Cannot get $program. Check the network, or put it in $folder." >&2 && exit 1; }
fi
echo "$folder/$program"
