#!/usr/bin/env bash
# Runs the alerts' unit tests with promtool.
set -euo pipefail
cd "$(dirname "$0")/.."
promtool=$(hack/tool.sh promtool)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# A PrometheusRule's spec is a rule file.
sed '1,/^spec:/d' config/prometheus/alerts.yaml >"$scratch/rules.yaml"
cp test/alerts/alerts_test.yaml "$scratch"
"$promtool" test rules "$scratch/alerts_test.yaml"
