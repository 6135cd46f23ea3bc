# shellcheck shell=bash
# Half of a cold run is compiling. So every step compiles as a release does, and reuses the packages of
# the others. Nothing here reads debug information, and `make lint` runs all of vet.
GOFLAGS="$(go env GOFLAGS) -trimpath -gcflags=all=-dwarf=false -vet=off"
export GOFLAGS CGO_ENABLED=0
