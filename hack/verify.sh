#!/usr/bin/env bash
# Fails if a generated file or a go.mod differs from what its tool would write.
set -euo pipefail
cd "$(dirname "$0")/.."

for module in . hack/tools hack/etcd hack/krew; do
  go -C "$module" mod tidy -diff
done

generated() { find api config/crd charts docs -type f -exec cksum {} + | sort; }
before=$(generated)
make --no-print-directory generate
if ! diff <(echo "$before") <(generated); then
  echo "Generated files were stale, and are now rewritten. Commit them." >&2
  exit 1
fi
