#!/usr/bin/env bash
# Runs the alerts' unit tests with promtool, which it fetches if need be.
set -euo pipefail
cd "$(dirname "$0")/.."
PATH=$PATH:$PWD/.cache/prometheus/bin

if ! command -v promtool >/dev/null; then
  if conda=$(command -v micromamba || command -v mamba || command -v conda); then
    "$conda" create --quiet --yes --prefix "$PWD/.cache/prometheus" --override-channels --channel conda-forge prometheus >&2
  else
    echo "Cannot get promtool. Install it (it comes with Prometheus), or micromamba." >&2
    exit 1
  fi
fi

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
# A PrometheusRule's spec is a rule file.
sed '1,/^spec:/d' config/prometheus/alerts.yaml >"$scratch/rules.yaml"
cp test/alerts/alerts_test.yaml "$scratch"
promtool test rules "$scratch/alerts_test.yaml"
