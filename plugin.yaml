# Makes this folder a plugin of Helm 3 and 4.
name: rg
version: 0.0.0
usage: run helm, and end a rollout that cannot succeed, with its cause
description: |
  Put "rg" before install or upgrade. Helm runs as it always does, and the release is watched meanwhile.
  It exits 0 only if Helm has succeeded and the release is ready.
# Helm 3.17 and older refuse `args`, and then load no plugin at all.
command: $HELM_PLUGIN_DIR/bin/kubectl-rg helm
# A checkout has to be built, which needs Go.
hooks:
  install: go -C "$HELM_PLUGIN_DIR" build -ldflags "-s -w" -o bin/ ./cmd/kubectl-rg
  update: go -C "$HELM_PLUGIN_DIR" build -ldflags "-s -w" -o bin/ ./cmd/kubectl-rg
