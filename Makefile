VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS = -s -w -X $(shell go list -m)/internal/engine/version.stamp=$(VERSION)
IMG ?= resourcegroup-operator:dev
OVERLAY ?= default
PLATFORMS ?= linux/amd64,linux/arm64,darwin/amd64,darwin/arm64,windows/amd64
CONTAINER_TOOL ?= docker
TOOL = go tool -modfile=hack/tools/go.mod

# How informers get their first listing from the test server: stream or list.
export LIST_MODE ?= stream

.DEFAULT_GOAL := help
.PHONY: help build demo dev test test-list test-race test-race-quick test-alerts test-dist fuzz soak bench
.PHONY: lint lint-workflows generate verify assets image deploy undeploy dist

help: ## List the tasks
	@awk -F ':.*## ' '/^[a-z-]+:.*## / {printf "  %-16s %s\n", $$1, $$2}' $(MAKEFILE_LIST)

build: ## Build the programs into bin/
	go build -ldflags '$(LDFLAGS)' -o bin/ . ./cmd/kubectl-rg
	@rm -f bin/kubectl_complete-rg && cp hack/kubectl_complete-rg bin/ && ln -sf kubectl-rg bin/helm-rg

demo: build ## Show a release go ready and then break, on a local control plane
	@go build -o bin/demo ./hack/demo && exec bin/demo

dev: build ## Run a local control plane and the operator until Ctrl-C
	@go build -o bin/demo ./hack/demo && exec bin/demo -stay

assets:
	@hack/assets.sh $(LIST_MODE) >/dev/null
	@for tool in kube-scheduler helm-oldest helm-3 helm-4 prometheus; do hack/tool.sh $$tool >/dev/null || exit; done
	@$(TOOL) kustomize version >/dev/null

# The end-to-end tests mostly wait, so they start first and the others run beside them.
test: assets ## Run every test, against a real API server where it matters
	go test -count=1 -timeout 30m ./test/e2e ./...

# These prove that the server does not stream, and that both programs list, and list again after a gap.
LIST_TESTS = ServerListsInTheModeUnderTest|GroupFollowsItsMembers|DeleteDuringWatchGapIsSeen|WaitWatchesAndSurvivesADroppedConnection
test-list: ## Run a few end-to-end tests against a server that cannot stream its lists
	LIST_MODE=list go test -count=1 ./test/e2e -run '^Test($(LIST_TESTS))$$'

# The engine has no goroutines. End-to-end tests that are about manifests or sizes have the build tag !race.
test-race: assets ## Run the tests of concurrent code, and the programs under test, with the race detector
	CGO_ENABLED=1 go test -count=1 -timeout 30m -race ./test/e2e $$(go list ./... | grep -v /internal/engine/)

# The scenarios are about the engine too, and take a minute under the race detector.
test-race-quick: ## Run the tests of concurrent code with the race detector, and no server
	CGO_ENABLED=1 go test -count=1 -race $$(go list ./... | grep -v -e /internal/engine/ -e /test/e2e -e /test/scenario)

lint-workflows: ## Check the GitHub workflows, and their use of the action, with actionlint
	actionlint=$$(hack/tool.sh actionlint) && "$$actionlint" .github/workflows/*.yml

test-alerts: ## Test the alert rules with promtool
	hack/test-alerts.sh

test-dist: ## Build a release for this machine, and run it outside the checkout
	$(MAKE) dist PLATFORMS=$$(go env GOOS)/$$(go env GOARCH)
	go test -count=1 -tags dist ./test/e2e -run TestRelease

bench: build ## Measure both programs, and print one table; BENCH=-help for options
	@go build -o bin/bench ./test/bench && exec bin/bench $(BENCH)

FUZZTIME ?= 5m
fuzz: ## Run each fuzz target for FUZZTIME (5m)
	git grep -o '^func Fuzz[A-Za-z]*' '*_test.go' | while IFS=': ' read -r file _ target; do \
		go test "./$${file%/*}" -run '^$$' -fuzz "$$target" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit; done

SOAK ?= 10m
soak: assets ## Run the model test for SOAK (10m); SEED repeats a run
	go test -count=1 -timeout 0 -v ./test/e2e -run TestModel -soak $(SOAK) $(if $(SEED),-seed $(SEED))

lint: ## Run go vet and golangci-lint
	go vet -tags dist ./...
	$(TOOL) golangci-lint run

generate: ## Regenerate deep copies, CRDs and the reference, and copy what the chart shares with config/
	go run ./hack/reference
	$(TOOL) controller-gen object crd paths=./api/... output:crd:dir=config/crd
	cd config && cp guards/crd-guard.yaml rbac/flowschema.yaml rbac/metrics-auth.yaml rbac/users.yaml prometheus/monitor.yaml prometheus/alerts.yaml \
		network-policy/metrics.yaml grafana/dashboard.json ../charts/resourcegroup-operator/files

verify: ## Fail if generated files or go.mod are stale
	hack/verify.sh

image: ## Build the image IMG
	$(CONTAINER_TOOL) build --build-arg VERSION=$(VERSION) -t '$(IMG)' .

deploy: ## Install config/OVERLAY (default) with the image IMG
	manifests=$$(hack/render.sh '$(OVERLAY)' '$(IMG)') && printf '%s\n' "$$manifests" | kubectl apply -f -

undeploy: ## Remove the operator of config/OVERLAY
	hack/undeploy.sh '$(OVERLAY)'

dist: ## Write archives and SBOMs for PLATFORMS, the chart, a krew manifest and install.yaml to dist/
	@VERSION='$(VERSION)' LDFLAGS='$(LDFLAGS)' PLATFORMS='$(PLATFORMS)' IMG='$(IMG)' DOWNLOAD_URL='$(DOWNLOAD_URL)' hack/dist.sh
