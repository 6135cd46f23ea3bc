#!/usr/bin/env bash
# Writes a release into dist/. The Makefile sets VERSION, LDFLAGS, PLATFORMS and IMG.
set -euo pipefail
cd "$(dirname "$0")/.."
rm -rf dist
mkdir dist
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

for platform in ${PLATFORMS//,/ }; do
  os=${platform%/*} arch=${platform#*/}
  programs=(. ./cmd/kubectl-rg)
  [ "$os" != windows ] || programs=(./cmd/kubectl-rg)
  folder=$scratch/${os}_$arch
  echo "Building for $platform"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "-s -w $LDFLAGS" -o "$folder/" "${programs[@]}"
  [ "$os" = windows ] || ln -s kubectl-rg "$folder/kubectl_complete-rg"
  cp LICENSE "$folder"
  (cd "$folder" && tar -czf - -- *) >"dist/resourcegroup-operator_${VERSION}_${os}_$arch.tar.gz"
done

hack/render.sh default "$IMG" >dist/install.yaml
cd dist
if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
"${sum[@]}" -- *.tar.gz install.yaml >checksums.txt
ls
