#!/usr/bin/env bash
# Puts what the demo needs in .tools/demo. Each program comes by the quickest route that is open: one that is
# installed, an earlier build, its official download, or its source.
#   GITHUB_MIRROR   stands in for https://github.com in the downloads
#   LINKS           the folder to fill; unset, .tools/demo
set -euo pipefail
export LINKS=${LINKS:-$(cd "$(dirname "$0")/.." && pwd)/.tools/demo}
# shellcheck source=tools/programs.sh
source "$(dirname "$0")/programs.sh"

at_least() { printf '%s\n' "$2" "$1" | sort --version-sort --check=quiet; }

# installed prints the path of the user's own copy of a program, if that is recent enough.
installed() { # PROGRAM
	local path version
	path=$(command -v "$1" || true)
	case $1 in
	pulumi)
		path=${path:-$HOME/.pulumi/bin/pulumi}
		[ -x "$path" ] || return 1
		version=$(PULUMI_SKIP_UPDATE_CHECK=true "$path" version) || return 1
		if ! at_least "${version#v}" $oldest_pulumi; then
			echo "pulumi: the installed one is $version, and the plugin needs $oldest_pulumi or later." >&2
			return 1
		fi
		;;
	pulumi-resource-kubernetes)
		if [ -z "$path" ]; then
			path=$(printf '%s\n' "${PULUMI_HOME:-$HOME/.pulumi}"/plugins/resource-kubernetes-v4.*/"$1" | sort --version-sort | tail -n 1)
			version=${path##*/resource-kubernetes-v}
			[ -x "$path" ] && at_least "${version%/*}" $provider_version || return 1
		fi
		;;
	*) return 1 ;; # KWOK's stages are written for the pinned version.
	esac
	echo "$path"
}

# download leaves the official build of the pinned version in the folder $fetched.
download() { # PROGRAM
	local file arch=amd64 pulumi_arch=x64
	if [ "$(uname -m)" = aarch64 ]; then arch=arm64 pulumi_arch=arm64; fi
	case $1 in
	pulumi) file=pulumi/pulumi/releases/download/v$pulumi_version/pulumi-v$pulumi_version-linux-$pulumi_arch.tar.gz ;;
	pulumi-resource-kubernetes) file=pulumi/pulumi-kubernetes/releases/download/v$provider_version/$1-v$provider_version-linux-$arch.tar.gz ;;
	kwok) file=kubernetes-sigs/kwok/releases/download/v$kwok_version/kwok-linux-$arch ;;
	esac
	fetched=$cache/download-$1-$(echo "$file" | fingerprint)
	[ -x "$fetched/$1" ] && return

	local url=${GITHUB_MIRROR:-https://github.com}/$file scratch=$fetched/partial.$$ meter=--silent status=0
	if [ -t 2 ]; then meter=--progress-bar; fi
	echo "$1: downloading $url"
	mkdir -p "$scratch"
	curl $meter --show-error --fail --location --connect-timeout 10 --speed-limit 1000 --speed-time 30 --output "$scratch/download" "$url" &&
		unpack "$1" "$scratch" && mv "$scratch/$1" "$fetched/$1" || status=$?
	rm -rf "$scratch"
	return $status
}

# unpack fails unless the download is the program, and runs here. A proxy may have sent a page of its own.
unpack() ( # PROGRAM DIR
	cd "$2" || return
	case $1 in
	pulumi) tar -xzf download --strip-components 1 pulumi/pulumi && PULUMI_SKIP_UPDATE_CHECK=true ./pulumi version >/dev/null ;;
	pulumi-resource-kubernetes) tar -xzf download && [ -x "$1" ] ;;
	kwok) [ "$(head -c 4 download)" = $'\x7fELF' ] && install download kwok && ./kwok --version >/dev/null ;;
	esac
)

# find_program links a program that takes no build, and fails if there is none.
find_program() { # PROGRAM
	local path
	recipe "$1"
	if path=$(installed "$1"); then
		echo "$1: using $path"
		link "$(dirname "$path")" "$1"
	elif [ -x "$built/$1" ]; then
		echo "$1: using the earlier build"
		link "$built" "$1"
	elif [ -x "$built-unoptimized/$1" ]; then
		echo "$1: using the earlier build"
		link "$built-unoptimized" "$1"
		from_source_too=true
	elif download "$1"; then
		echo "$1: using the official download"
		link "$fetched" "$1"
	else
		echo "$1: it could not be downloaded, so it will be built from source."
		from_source_too=true
		return 1
	fi
}

# build runs in a process of its own for each name, so that two can run at once.
build() { # NAME
	case $1 in
	plugin)
		(cd "$root" && tools/compile.sh . bin/pulumi-resource-nodenetwork plugin && ln -sf pulumi-resource-nodenetwork bin/kubectl-nodenetwork)
		(cd "$root/tests" && ../tools/compile.sh ./e2e/demo "$links/demo" demo)
		;;
	*) from_source "$1" ;;
	esac
}

case ${1:-} in
build) build "$2"; exit ;;
find) find_program "$2"; exit ;;
esac

if [ "$(uname -s)" != Linux ]; then
	echo "The demo needs Linux, for the Kubernetes control plane: run it in a Linux container or virtual machine." >&2
	exit 1
fi
"$root/tools/need.sh" go git
echo "==> Getting the programs"
control_plane

# The provider takes as long to build as all the rest, so it goes first. The last two reuse the plugin's packages.
builds=()
find_program pulumi-resource-kubernetes || builds+=(pulumi-resource-kubernetes)
builds+=(plugin)
find_program pulumi || builds+=(pulumi)
find_program kwok || builds+=(kwok)

# The plugin is built as the others are or were, so that they share their packages.
if [ -n "${from_source_too:-}" ]; then build_unoptimized; fi

printf '\n==> Building: %s\n' "${builds[*]}"
if [ "${builds[0]}" != plugin ]; then echo "This takes about 8 minutes on 2 cores, the first time only."; fi
lanes=$([ "${builds[0]}" = plugin ] && echo 1 || echo 2)
printf '%s\n' "${builds[@]}" | xargs --max-procs "$lanes" --max-args 1 "$0" build
