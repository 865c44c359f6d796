# shellcheck shell=bash
# The pinned programs, and the ways to get one. install.sh and demo.sh read this file.
# Each program is kept in the user's cache under a hash of what pins it, so a new clone builds nothing again.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/pulumi-nodenetwork
links=${LINKS:-$root/.tools/bin}
export CGO_ENABLED=0

# These name what the go.mod files under tools/ require.
pulumi_version=3.277.0
oldest_pulumi=3.256.0
provider_version=4.25.0
kwok_version=0.8.0

kubernetes_version=1.34.3
pulumi_module=pulumi
# OLDEST=true gives the oldest Pulumi and Kubernetes that the manual promises.
if [ -n "${OLDEST:-}" ]; then kubernetes_version=1.29.4 pulumi_version=$oldest_pulumi pulumi_module=pulumi-oldest; fi

# build_unoptimized has later builds skip the compiler's optimizations, and keeps them apart from those that the tests and the benchmarks use.
build_unoptimized() { export UNOPTIMIZED=true GOFLAGS="${GOFLAGS:-} '-gcflags=all=-dwarf=false -N -l'"; }

fingerprint() { git hash-object --stdin | cut -c1-12; }

link() { # DIR PROGRAM...
	local dir=$1 program
	shift
	mkdir -p "$links"
	for program; do ln -sf "$dir/$program" "$links/$program"; done
}

# recipe sets how a program is built, and the folder $built that it goes to.
recipe() { # PROGRAM
	ldflags="" prepare=true
	case $1 in
	kwok) module=kwok package=sigs.k8s.io/kwok/cmd/kwok ;;
	karpenter) module=karpenter package=sigs.k8s.io/karpenter/kwok ;;
	nats-server) module=nats package=github.com/nats-io/nats-server/v2 ;;
	pulumi-language-yaml) module=language-yaml package=github.com/pulumi/pulumi-yaml/cmd/pulumi-language-yaml ;;
	pulumi-language-hcl) module=language-hcl package=github.com/pulumi-labs/pulumi-hcl/cmd/pulumi-language-hcl ;;
	pulumi)
		module=$pulumi_module package=github.com/pulumi/pulumi/pkg/v3/cmd/pulumi
		ldflags="-X github.com/pulumi/pulumi/sdk/v3/go/common/version.Version=v$pulumi_version"
		;;
	pulumi-resource-kubernetes)
		module=kubernetes-provider package=. prepare=copy_kubernetes_schema
		ldflags="-X github.com/pulumi/pulumi-kubernetes/provider/v4/pkg/version.Version=$provider_version"
		;;
	esac
	module=$root/tools/$module
	built=$cache/$1-$({ echo "$ldflags" && find "$module" -name upstream -prune -o -type f -print | LC_ALL=C sort | while read -r f; do cat "$f"; done; } | fingerprint)${UNOPTIMIZED:+-unoptimized}
}

copy_kubernetes_schema() {
	local module=github.com/pulumi/pulumi-kubernetes/provider/v4
	go mod download "$module"
	# The published schema has no version; the provider's own build adds it in the same way.
	sed "1s/{/{\"version\": \"$provider_version\",/" "$(go list -m -f '{{.Dir}}' "$module")/cmd/pulumi-resource-kubernetes/schema.json" >upstream/schema.json
}

from_source() { # PROGRAM
	recipe "$1"
	if [ ! -x "$built/$1" ]; then
		(cd "$module" && $prepare && "$root/tools/compile.sh" "$package" "$built/partial.$$" "$1" "$ldflags")
		mv "$built/partial.$$" "$built/$1"
	fi
	link "$built" "$1"
}

conda_prefix() { # "PACKAGE=VERSION...", which it leaves in the folder $prefix
	prefix=$cache/conda-$(echo "$1" | fingerprint)
	if [ ! -e "$prefix/complete" ]; then
		"$root/tools/need.sh" micromamba
		echo "Installing $1 from conda-forge."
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

control_plane() {
	from_conda "kubernetes-server=$kubernetes_version kubernetes-client=$kubernetes_version etcd=3.4.16" \
		etcd etcdctl kube-apiserver kube-controller-manager kube-scheduler kubectl
}
