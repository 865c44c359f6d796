#!/usr/bin/env bash
# Links pinned programs into .tools/bin. Usage: tools/install.sh GROUP...
# Each is kept in the user's cache under a hash of what pins it, so a new clone builds nothing again.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pulumi-nodenetwork
export CGO_ENABLED=0

fingerprint() { git hash-object --stdin | cut -c1-12; }

link() { # DIR PROGRAM...
	local dir=$1 program
	shift
	mkdir -p "$root/.tools/bin"
	for program; do ln -sf "$dir/$program" "$root/.tools/bin/$program"; done
}

from_source() { # PROGRAM MODULE PACKAGE LDFLAGS [PREPARE]
	local program=$1 module=$root/tools/$2 package=$3 ldflags=$4 prepare=${5:-true} dir
	dir=$cache/$program-$({ echo "$ldflags" && find "$module" -maxdepth 1 -type f | LC_ALL=C sort | while read -r f; do cat "$f"; done; } | fingerprint)
	if [ ! -x "$dir/$program" ]; then
		echo "building $program (once; it takes some minutes)"
		(cd "$module" && $prepare && go build -ldflags "-s -w $ldflags" -o "$dir/partial.$$" "$package")
		mv "$dir/partial.$$" "$dir/$program"
	fi
	link "$dir" "$program"
}

conda_prefix() { # "PACKAGE=VERSION...", which it leaves in the folder $prefix
	prefix=$cache/conda-$(echo "$1" | fingerprint)
	if [ ! -e "$prefix/complete" ]; then
		"$root/tools/need.sh" micromamba
		echo "installing $1 from conda-forge"
		rm -rf "$prefix"
		# shellcheck disable=SC2086 # one argument per package
		micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge $1 >/dev/null
		touch "$prefix/complete"
	fi
}

from_conda() { # "PACKAGE=VERSION..." PROGRAM...
	conda_prefix "$1"
	link "$prefix/bin" "${@:2}"
}

from_pypi() { # NAME, for which tools/python/NAME.txt pins the packages, and .tools/NAME becomes the environment
	local pins=$root/tools/python/$1.txt dir
	if ! python3 -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 10))' 2>/dev/null; then
		echo "python3 must be Python 3.10 or later, with its venv module: install that and run this again." >&2
		exit 1
	fi
	dir=$cache/$1-$({ python3 -c 'import sys; print(sys.base_prefix, sys.version)' && cat "$pins"; } | fingerprint)
	if [ ! -e "$dir/complete" ]; then
		echo "installing the packages of tools/python/$1.txt"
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
		echo "building the real hosts' disk from Debian's packages"
		rm -rf "$dir"
		"$root/tools/guest/build.sh" "$dir" "${programs[@]}"
		touch "$dir/complete"
	fi
	mkdir -p "$root/.tools"
	# These stay off PATH: a kubelet runs only inside a guest.
	ln -sfn "$dir" "$root/.tools/guest"
}

copy_kubernetes_schema() {
	local module=github.com/pulumi/pulumi-kubernetes/provider/v4
	go mod download "$module"
	# The published schema has no version; the provider's own build adds it in the same way.
	sed '1s/{/{"version": "4.25.0",/' "$(go list -m -f '{{.Dir}}' "$module")/cmd/pulumi-resource-kubernetes/schema.json" >upstream/schema.json
}

"$root/tools/need.sh" go git
for group; do
	case $group in
	cluster)
		from_conda "kubernetes-server=1.34.3 kubernetes-client=1.34.3 etcd=3.4.16" \
			etcd etcdctl kube-apiserver kube-controller-manager kube-scheduler kubectl
		from_source kwok kwok sigs.k8s.io/kwok/cmd/kwok ""
		;;
	pulumi)
		from_source pulumi pulumi github.com/pulumi/pulumi/pkg/v3/cmd/pulumi \
			"-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v3.277.0"
		from_source pulumi-resource-kubernetes kubernetes-provider . \
			"-X github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=4.25.0" copy_kubernetes_schema
		from_source pulumi-language-yaml language-yaml github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml ""
		;;
	linters) from_conda "golangci-lint=2.12.2 actionlint=1.7.12" golangci-lint actionlint ;;
	terraform) from_conda "opentofu=1.11.5 terraform-provider-kubernetes=3.1.0" tofu ;;
	helm) from_conda "kubernetes-helm=4.2.0" helm ;;
	python | wheel) from_pypi "$group" ;;
	guest) guest ;;
	redis) from_conda "redis-server=7.4.7" redis-server redis-cli redis-sentinel ;;
	servers)
		from_conda "consul=1.7.3 traefik=3.7.1" consul traefik
		from_source nats-server nats github.com/nats-io/nats-server/v2 ""
		;;
	*) echo "tools/install.sh: no group named $group" >&2 && exit 2 ;;
	esac
done
