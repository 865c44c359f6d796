#!/usr/bin/env bash
# Fails with one line when a prerequisite is missing. Usage: tools/need.sh PROGRAM...
for program; do
	command -v "$program" >/dev/null && continue
	case $program in
	go) what="Go 1.26 or later" ;;
	node | npm) what="Node.js 20 or later, with npm" ;;
	micromamba) what="micromamba, which fetches the Kubernetes control plane and the linters from conda-forge" ;;
	*) what=it ;;
	esac
	echo "$program is not on PATH: install $what, and run this again." >&2
	exit 1
done
