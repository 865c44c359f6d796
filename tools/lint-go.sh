#!/usr/bin/env bash
# Vets and lints every Go module with hand-written code.
set -euo pipefail
cd "$(dirname "$0")/.."

# Most of the linter's time goes to the packages that a module imports. These modules import the same ones, so they are linted as one workspace.
modules=(. examples tests tools/generate)
packages=()
for module in "${modules[@]}"; do
	(cd "$module" && go vet ./...)
	packages+=("./$module/...")
done
(
	workspace=$(mktemp -d)
	trap 'rm -rf "$workspace"' EXIT
	export GOWORK=$workspace/go.work
	go work init "${modules[@]/#/$PWD/}"
	golangci-lint run "${packages[@]}"
)

# This module is a main of a few lines on 1,400 packages of its own. The linters that would analyze all of those leave it to `go vet`.
cd tools/kubernetes-provider
go vet ./...
golangci-lint run --disable errorlint,govet,staticcheck ./...
