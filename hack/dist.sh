#!/usr/bin/env bash
# Writes a release into dist/. The Makefile sets VERSION, LDFLAGS, PLATFORMS and IMG, and
# DOWNLOAD_URL, which is where the archives will be. Without it the krew manifest has only their names.
set -euo pipefail
cd "$(dirname "$0")/.."
rm -rf dist
mkdir dist
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if command -v sha256sum >/dev/null; then sum=(sha256sum); else sum=(shasum -a 256); fi
syft=$(hack/tool.sh syft)
# Helm and krew take only semantic versions.
semantic=${VERSION#v}
[[ $semantic =~ ^[0-9]+\.[0-9]+\.[0-9]+ ]] || semantic=0.0.0-g${VERSION//[^0-9A-Za-z]/-}

cat >dist/rg.yaml <<EOF
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: rg
spec:
  version: v$semantic
  shortDescription: See whether what you deployed works, and why not
  description: |
    Waits for a Helm release, manifests, or a Flux or Argo CD object to work.
    A rollout that cannot succeed fails within about a minute, with its cause.
    It needs nothing installed in the cluster.
  platforms:
EOF

for platform in ${PLATFORMS//,/ }; do
  os=${platform%/*} arch=${platform#*/}
  programs=(. ./cmd/kubectl-rg)
  [ "$os" != windows ] || programs=(./cmd/kubectl-rg)
  folder=$scratch/${os}_$arch
  echo "Building for $platform"
  CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "$LDFLAGS" -o "$folder/" "${programs[@]}"
  # krew and Helm both refuse an archive that holds a link.
  exe=$(GOOS=$os go env GOEXE)
  cp "$folder/kubectl-rg$exe" "$folder/helm-rg$exe"
  [ "$os" = windows ] || cp hack/kubectl_complete-rg "$folder"
  sed "s|^version: .*|version: $semantic|; s|/bin/kubectl-rg|/kubectl-rg|; /^# A checkout/,\$d" plugin.yaml >"$folder/plugin.yaml"
  cp LICENSE "$folder"
  archive=resourcegroup-operator_${VERSION}_${os}_$arch.tar.gz plugin=kubectl-rg$exe
  (cd "$folder" && tar -czf - -- *) >"dist/$archive"
  SYFT_CHECK_FOR_APP_UPDATE=false "$syft" scan "dir:$folder" --quiet --source-name "$archive" --source-version "$VERSION" \
    --output "spdx-json=dist/${archive%.tar.gz}.spdx.json"
  cat >>dist/rg.yaml <<EOF
    - selector: {matchLabels: {os: $os, arch: $arch}}
      uri: "${DOWNLOAD_URL:+${DOWNLOAD_URL%/}/}$archive"
      sha256: "$("${sum[@]}" <"dist/$archive" | cut -d' ' -f1)"
      files: [{from: $plugin, to: .}, {from: LICENSE, to: .}]
      bin: $plugin
EOF
done

hack/render.sh default "$IMG" >dist/install.yaml

# A colon before the last slash is a registry's port.
repository=$IMG tag=latest
[[ ${IMG##*/} != *:* ]] || repository=${IMG%:*} tag=${IMG##*:}
cp -R charts/resourcegroup-operator "$scratch/chart"
sed "s|^  repository: .*|  repository: \"$repository\"|" charts/resourcegroup-operator/values.yaml >"$scratch/chart/values.yaml"
"$(hack/tool.sh helm-4)" package "$scratch/chart" --version "$semantic" --app-version "$tag" --destination dist >/dev/null

cd dist
"${sum[@]}" -- * >"$scratch/checksums.txt"
mv "$scratch/checksums.txt" .
ls
