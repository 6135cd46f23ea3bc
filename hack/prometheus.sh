#!/usr/bin/env bash
# Prints the path of a Prometheus server: the one on the PATH, or else one from conda-forge in .cache/.
set -euo pipefail
cd "$(dirname "$0")/.."
command -v prometheus && exit
env=$PWD/.cache/prometheus-server

if [ ! -x "$env/bin/prometheus" ]; then
  conda=$(command -v micromamba || command -v mamba || command -v conda) || {
    echo "The dashboard's test needs Prometheus. Install it, or micromamba." >&2
    exit 1
  }
  echo "Installing Prometheus into .cache/" >&2
  "$conda" create --quiet --yes --prefix "$env" --override-channels --channel conda-forge prometheus >&2
fi
echo "$env/bin/prometheus"
