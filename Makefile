export CGO_ENABLED := 0
# Nothing here is debugged, and a cold build is a quarter quicker with no debugging data and fewer collections.
export GOFLAGS += -gcflags=all=-dwarf=false
export GOGC ?= 300
export GOMEMLIMIT ?= 4GiB
USER_PATH := $(PATH)
export PATH := $(CURDIR)/.tools/bin:$(PATH)

# `make lint` vets everything.
GO_TEST = go test -vet off
# The harness's own tests, and every suite but the mocked one.
E2E = $(shell cd tests && go list ./harness/... ./e2e/... | grep -v '/sdk$$')
# The tests wait for the cluster a good part of the time, so more of them run at once than there are cores.
E2E_TEST = $(GO_TEST) -count 1 -p 1 -parallel 3 -timeout 40m
PYTHON := .tools/python/bin/python

.PHONY: build install kubernetes-provider tools generate typescript python test soak e2e e2e-oldest exhaustive e2e-real e2e-karpenter lint demo bench dist

build:
	@tools/need.sh go
	@tools/compile.sh . bin/pulumi-resource-nodenetwork plugin
	@ln -sf pulumi-resource-nodenetwork bin/kubectl-nodenetwork

# BINDIR is where the kubectl plugin goes.
install: build
	@tools/put-in-place.sh bin/pulumi-resource-nodenetwork "$(or $(BINDIR),$(HOME)/.local/bin)"

kubernetes-provider:
	@tools/install.sh pulumi-resource-kubernetes

tools: kubernetes-provider
	@tools/install.sh control-plane kwok pulumi pulumi-language-yaml

generate:
	@tools/need.sh go
	cd tools/generate && go run . ../.. ../../docs/reference.md

node_modules/.package-lock.json: package.json package-lock.json
	@tools/need.sh node npm
	npm ci --ignore-scripts --no-audit --no-fund

typescript: node_modules/.package-lock.json
	npm run --silent build

python:
	@tools/install.sh python

test: build typescript python
	$(GO_TEST) ./...
	cd examples && $(GO_TEST) ./...
	cd tests && $(GO_TEST) ./e2e/sdk
	cd tools/generate && $(GO_TEST) .
	npm test
	PATH="$(CURDIR)/bin:$$PATH" $(PYTHON) -m pytest --quiet

# RUNS=50000 plays that many histories of the simulator's, FROM=200000 starts at that seed, and SEED=7 tells the story of one.
soak:
	@tools/need.sh go
	@go run ./provider/internal/sim/soak $(if $(RUNS),-runs $(RUNS)) $(if $(FROM),-from $(FROM)) $(if $(SEED),-seed $(SEED))

e2e: tools build typescript python
	@tools/install.sh terraform helm jq pulumi-language-hcl
	cd tests && $(E2E_TEST) $(E2E)

# The same on the oldest Pulumi and Kubernetes that the manual promises. `make tools` brings the usual ones back.
e2e-oldest:
	@OLDEST=true $(MAKE) --no-print-directory e2e

# The tests of which `make e2e` runs a sample: a kill at each write, the mutants, the replays of the simulator's histories, and `check` on seeded clusters.
exhaustive: tools build
	cd tests && EXHAUSTIVE=true $(E2E_TEST) -run 'TestAKillAfter|TestTheSimulator|TestTheModel' ./e2e/disks ./e2e/takeover ./e2e/simulation
	cd tests && $(E2E_TEST) -v -run TestCheck ./e2e/accuracy -clusters 200

# ONLY=Redis runs the tests that have that in their names.
e2e-real: tools build typescript
	@tools/install.sh guest redis $(if $(filter Redis Etcd,$(ONLY)),,servers)
	cd tests && go test -count 1 -timeout 90m -v -run '$(ONLY)' ./real

# Karpenter listens on every interface, so the tests get a network that has only loopback.
e2e-karpenter: tools build
	@tools/need.sh unshare ip
	@tools/install.sh karpenter
	cd tests && go mod download && unshare --map-root-user --net sh -c 'ip link set lo up && $(E2E_TEST) -v ./karpenter'

lint: typescript python
	@tools/install.sh linters
	tools/lint-go.sh
	npm run --silent lint
	$(PYTHON) -m ruff check
	$(PYTHON) -m ruff format --check
	$(PYTHON) -m mypy
	actionlint
	actionlint examples/github-actions/networks.yml


demo:
	@PATH='$(USER_PATH)' tools/demo.sh
	@.tools/demo/demo -tools .tools/demo

# What is measured runs with Go's defaults.
bench: GOGC :=
bench: GOMEMLIMIT :=
bench: tools build typescript
	@tools/install.sh terraform guest redis
	go test -run '^$$' -bench . ./provider/internal/engine/placement ./provider/internal/inputs/render
	cd tests && go test -run '^$$' -bench . -benchtime 1x -timeout 60m -p 1 ./bench ./real

dist: node_modules/.package-lock.json
	VERSION='$(VERSION)' PLATFORMS='$(PLATFORMS)' tools/dist.sh
