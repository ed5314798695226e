# `make` lists the targets. They need only Go; micromamba, if it is on PATH, makes the first run much faster.

VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
IMAGE ?= drlatch:dev
ARCH ?= $(shell go env GOARCH)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64
CA_BUNDLE ?= $(firstword $(wildcard /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem))
PACKAGES ?= ./...

# The commit of the last release, which `make compat` compares with.
RELEASE := b86b0fb
RELEASE_DIR := bin/release-$(RELEASE)

GOLANGCI_LINT_VERSION := 2.12.2
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)/bin/golangci-lint

# The linter caches findings under absolute paths. Another checkout's would not match the paths in .golangci.yml.
export GOLANGCI_LINT_CACHE := $(CURDIR)/bin/lint-cache/$(shell pwd -P | cksum | cut -d ' ' -f 1)
export VERSION
export GO_LDFLAGS := -s -w -X github.com/drlatch/drlatch/internal/cli/version.Version=$(VERSION)

# kubectl's flags import kustomize. Where cgo is on, its support for Go plugins makes the linker keep 20 MB of unused code.
TAGS := -tags=kustomize_disable_go_plugin_support

# Under Linux's batch policy, a process that wakes up does not preempt another, which spares the sandbox's servers
# many context switches.
BATCH := $(shell chrt --batch 0 true 2>/dev/null && echo chrt --batch 0)

# A lazier collector and stripped binaries save CPU; `make lint` runs vet.
GO_TEST := GOGC=300 $(BATCH) go test $(TAGS) -vet=off -ldflags='-s -w'

.DELETE_ON_ERROR:
.PHONY: help build demo sandbox test test-unit compat compat-api race conformance soak bench
.PHONY: lint generate check-generated dist try-install image clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-16s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

build: ## Build bin/drlatch
	go build $(TAGS) -ldflags '$(GO_LDFLAGS)' -o bin/drlatch ./cmd/drlatch

demo sandbox: %:
	@go build -buildvcs=false -ldflags '-s -w' -o bin/tour ./test/sandbox/tour
	@exec bin/tour $@
demo: ## Take a checked tour of the product, against real API servers
sandbox: ## Run a hub and two managed clusters until Ctrl-C

# Go's test cache cannot see the binary that the sandbox runs, hence -count=1. End-to-end tests spend much of their
# time waiting, so three packages run at once.
#
# Most packages take longer to link than to test. With -o, Go keeps the binaries and links only those that have changed.
# It names each after its package, so no two packages of one tier may have the same name.
test: ## Run every test
	@status=; for tier in unit sandbox; do \
		packages=$$(hack/test-packages.sh $$tier $(PACKAGES)) || exit; \
		[ -n "$$packages" ] || continue; \
		$(GO_TEST) -count=1 -timeout=60m -p=3 -o bin/test/$$tier/ $$packages && status=$${status:-0} || status=1; \
	done; exit $${status:?no package in $(PACKAGES) has tests}

test-unit: ## Run the tests that need no API server
	@$(GO_TEST) -skip=SeaweedFS -o bin/test/unit/ $$(hack/test-packages.sh unit ./...)

compat: COMPAT := ./test/compat/...
compat-api: COMPAT := ./test/compat/surface
compat compat-api: $(RELEASE_DIR)/bin/exports
	DRLATCH_RELEASE="$(abspath $(RELEASE_DIR))" $(GO_TEST) -count=1 $(COMPAT)
compat: ## Check an upgrade from the last release, and compat-api
compat-api: ## Check that no exported name, command, flag or chart value of the last release has gone

race: ## Run every test, and drlatch itself, under the race detector
	GOFLAGS=-race go test -count=1 -timeout=60m -p=2 -vet=off $(PACKAGES)

conformance: ## Run the conformance suite against Ramen's real operator and OCM's real work agent
	$(GO_TEST) -count=1 -timeout=60m -v ./test/e2e/conformance -real $(TESTFLAGS)

soak: ## Run the long set of fault tests
	DRLATCH_SOAK=1 go test -count=1 -timeout=60m ./test/e2e/faults ./test/e2e/conformance

bench: ## Measure the hub at scale
	go test -run='^$$' -bench=. -benchtime=1x -timeout=60m ./test/scale

lint: $(GOLANGCI_LINT) check-generated ## Run go vet and golangci-lint, and check the generated files
	go vet ./...
	$(GOLANGCI_LINT) run ./...

generate: ## Regenerate deep copies, CRDs, webhook configurations and the chart's copies of config/
	go tool controller-gen object paths=./api/...
	hack/generate-crds.sh config/crd
	go generate ./...
	hack/generate-chart.sh

check-generated: ## Fail if `make generate` changes anything
	@hack/check-generated.sh $(MAKE) --no-print-directory generate

dist: ## Build an archive for each of PLATFORMS, and their checksums, in dist/
	hack/dist.sh $(PLATFORMS)

try-install: ## Run check and serve from an archive and from go install, outside the checkout
	hack/try-install.sh

image: ## Build the container image IMAGE with buildah
	CGO_ENABLED=0 GOOS=linux GOARCH=$(ARCH) go build -trimpath -ldflags '$(GO_LDFLAGS)' -o bin/image/drlatch ./cmd/drlatch
	cp $(CA_BUNDLE) bin/image/ca-certificates.crt
	chmod 644 bin/image/ca-certificates.crt
	buildah build --platform linux/$(ARCH) --build-arg VERSION=$(VERSION) --file Containerfile --tag $(IMAGE) bin/image

clean: ## Remove what was built
	rm -rf bin dist

$(RELEASE_DIR)/bin/exports:
	hack/build-release.sh $(RELEASE) $(RELEASE_DIR)

$(GOLANGCI_LINT):
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix "$(abspath $(@D)/..)" --override-channels --channel conda-forge \
		golangci-lint=$(GOLANGCI_LINT_VERSION)
else
	GOBIN="$(abspath $(@D))" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_LINT_VERSION)
endif
