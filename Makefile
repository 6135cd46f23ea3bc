VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -X $(shell go list -m)/internal/version.stamp=$(VERSION)
TOOL = go tool -modfile=hack/tools/go.mod

# How informers get their first listing from the test server: stream or list.
export LIST_MODE ?= stream

.DEFAULT_GOAL := help
.PHONY: help build demo dev test test-race soak lint generate verify assets

help: ## List the tasks
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-10s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ . ./cmd/kubectl-rg
	@ln -sf kubectl-rg bin/kubectl_complete-rg

demo: build ## Show a group go ready, break and recover, on a local control plane
	@go build -o bin/demo ./hack/demo && exec bin/demo

dev: build ## Run a local control plane and the operator until Ctrl-C
	@go build -o bin/demo ./hack/demo && exec bin/demo -stay

assets:
	@hack/assets.sh $(LIST_MODE) >/dev/null
	@$(TOOL) kustomize version >/dev/null

test: assets ## Run every test, against a real API server where it matters
	go test -count=1 -p 1 -timeout 15m ./...

test-race: assets ## Run every test, and the programs under test, with the race detector
	go test -count=1 -p 1 -timeout 30m -race ./...

SOAK ?= 10m
soak: assets ## Run the model test for SOAK (10m); SEED repeats a run
	go test -count=1 -timeout 0 -v ./test/e2e -run TestModel -soak $(SOAK) $(if $(SEED),-seed $(SEED))

lint: ## Run go vet and golangci-lint
	go vet ./...
	$(TOOL) golangci-lint run --timeout 20m

generate: ## Regenerate deep copies and CRDs
	$(TOOL) controller-gen object crd paths=./api/... output:crd:dir=config/crd

verify: ## Fail if generated files or go.mod are stale
	hack/verify.sh
