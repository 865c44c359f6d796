#!/usr/bin/env bash
# Installs the built file as Pulumi's plugin and as kubectl's. It needs neither of them. Usage: tools/put-in-place.sh FILE BINDIR
set -euo pipefail
built=$1 bindir=$2
plugins=${PULUMI_HOME:-$HOME/.pulumi}/plugins/resource-nodenetwork-v$("$built" --version)

mkdir -p "$plugins" "$bindir"
install "$built" "$plugins/pulumi-resource-nodenetwork"
install "$built" "$bindir/kubectl-nodenetwork"
# kubectl asks a program of this name for a plugin's completions.
ln -sf kubectl-nodenetwork "$bindir/kubectl_complete-nodenetwork"

echo "Installed the Pulumi plugin in $plugins, and kubectl-nodenetwork in $bindir."
if [[ ":$PATH:" != *":$bindir:"* ]]; then
	echo "kubectl finds its plugin once that folder is on your PATH: export PATH=\"$bindir:\$PATH\""
fi
