#!/usr/bin/env bash
# Links the pinned programs that the tests use into .tools/bin. Usage: tools/install.sh NAME...
set -euo pipefail
# shellcheck source=tools/programs.sh
source "$(dirname "$0")/programs.sh"

from_pypi() { # NAME, for which tools/python/NAME.txt pins the packages, and .tools/NAME becomes the environment
	local pins=$root/tools/python/$1.txt dir
	if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
		echo "python3 must be Python 3.10 or later, with its venv module: install that and run this again." >&2
		exit 1
	fi
	dir=$cache/$1-$({ python3 -c 'import sys; print(sys.base_prefix, sys.version)' && cat "$pins"; } | fingerprint)
	if [ ! -e "$dir/complete" ]; then
		echo "Installing the packages of tools/python/$1.txt."
		python3 -m venv --clear "$dir"
		"$dir/bin/python" -m pip install --quiet --disable-pip-version-check --requirement "$pins"
		touch "$dir/complete"
	fi
	mkdir -p "$root/.tools"
	ln -sfn "$dir" "$root/.tools/$1"
}

guest() {
	local packages="kubernetes-node=1.34.3 coredns=1.8.4" programs dir
	dir=$cache/guest-$({ echo "$packages" && cat "$root"/tools/guest/*; } | fingerprint)
	if [ ! -e "$dir/complete" ]; then
		conda_prefix "$packages"
		programs=("$prefix"/bin/{kubelet,kube-proxy,coredns})
		echo "Building the real hosts' disk from Debian's packages."
		rm -rf "$dir"
		"$root/tools/guest/build.sh" "$dir" "${programs[@]}"
		touch "$dir/complete"
	fi
	mkdir -p "$root/.tools"
	# These stay off PATH: a kubelet runs only inside a guest.
	ln -sfn "$dir" "$root/.tools/guest"
}

"$root/tools/need.sh" go git
for name; do
	case $name in
	control-plane) control_plane ;;
	kwok | pulumi | pulumi-resource-kubernetes | pulumi-language-yaml | pulumi-language-hcl) from_source "$name" ;;
	linters) from_conda "golangci-lint=2.12.2 actionlint=1.7.12" golangci-lint actionlint ;;
	terraform) from_conda "opentofu=1.11.5 terraform-provider-kubernetes=3.1.0" tofu ;;
	helm) from_conda "kubernetes-helm=4.2.0" helm ;;
	jq) from_conda "jq=1.8.2" jq ;;
	python | wheel) from_pypi "$name" ;;
	guest) guest ;;
	karpenter)
		from_source karpenter
		ln -sfn "$(go -C "$module" mod download sigs.k8s.io/karpenter && go -C "$module" list -m -f '{{.Dir}}' sigs.k8s.io/karpenter)/kwok" "$root/.tools/karpenter"
		;;
	redis) from_conda "redis-server=7.4.7" redis-server redis-cli redis-sentinel ;;
	servers)
		from_conda "consul=1.7.3 traefik=3.7.1" consul traefik
		from_source nats-server
		;;
	*) echo "tools/install.sh: it has no recipe for $name." >&2 && exit 2 ;;
	esac
done
