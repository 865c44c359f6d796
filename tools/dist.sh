#!/usr/bin/env bash
# Builds a release's files, and changes no tracked file. It needs the npm packages installed.
#   VERSION               the version of the plugin, its schema and the SDKs; unset, that of schema.json
#   PLATFORMS             OS/ARCH pairs, apart by spaces or commas; unset, all six
#   PLUGIN_DOWNLOAD_URL   where the SDKs tell Pulumi to fetch the plugin; unset, that of schema.json, if any
#   DIST                  the folder to write to; unset, dist
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
"$root/tools/need.sh" go node npm tar sha256sum

all="linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64"
version=${VERSION:-$(node -p 'require(process.argv[1]).version' "$root/schema.json")}
platforms=${PLATFORMS:-$all}
platforms=${platforms//,/ }
dist=${DIST:-$root/dist}

refuse() { echo "tools/dist.sh: $1" >&2 && exit 2; }
number='(0|[1-9][0-9]*)'
[[ $version =~ ^$number\.$number\.$number(-[0-9A-Za-z-]+(\.[0-9A-Za-z-]+)*)?$ ]] ||
	refuse "VERSION is \"$version\": give one such as 0.1.0 or 0.2.0-rc.1, with no leading v."
for platform in $platforms; do
	[[ " $all " == *" $platform "* ]] || refuse "PLATFORMS names \"$platform\": choose from $all."
done

"$root/tools/install.sh" wheel

stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir "$stage/out"

stamp_schema() {
	VERSION=$version node - "$root/schema.json" >"$stage/schema.json" <<-'JS'
		const schema = require(process.argv[2]);
		schema.version = process.env.VERSION;
		schema.pluginDownloadURL = process.env.PLUGIN_DOWNLOAD_URL || schema.pluginDownloadURL;
		console.log(JSON.stringify(schema, null, 2));
	JS
	# The plugin embeds the stamped schema in place of the tracked one.
	node -p 'JSON.stringify({Replace: {[process.argv[1]]: process.argv[2]}})' "$root/schema.json" "$stage/schema.json" >"$stage/overlay.json"
}

# Pulumi looks for this archive name, and would run the source instead if it held PulumiPlugin.yaml.
pack_plugin() { # OS ARCH
	local suffix="" program
	if [ "$1" = windows ]; then suffix=.exe; fi
	program=pulumi-resource-nodenetwork$suffix
	echo "building the plugin for $1/$2"
	(cd "$root" && CGO_ENABLED=0 GOOS=$1 GOARCH=$2 go build -overlay "$stage/overlay.json" -ldflags "-s -w" -o "$stage/$program" .)
	tar -czf "$stage/out/pulumi-resource-nodenetwork-v$version-$1-$2.tar.gz" -C "$stage" "$program"
	mv "$stage/$program" "$stage/kubectl-nodenetwork$suffix"
	ln "$stage/kubectl-nodenetwork$suffix" "$stage/kubectl_complete-nodenetwork$suffix"
	tar -czf "$stage/out/kubectl-nodenetwork-v$version-$1-$2.tar.gz" -C "$stage" {kubectl,kubectl_complete}-nodenetwork$suffix
	rm "$stage"/kubectl*
}

pack_sdks() {
	echo "building the SDKs"
	(cd "$root/tools/generate" && go run . "$stage")
	cp "$root/sdk/go/go.mod" "$root/sdk/go/go.sum" "$stage/sdk/go"
	mv "$stage/sdk/go" "$stage/nodenetwork-go-sdk"
	tar -czf "$stage/out/nodenetwork-go-sdk-$version.tar.gz" -C "$stage" nodenetwork-go-sdk
	ln -s "$root/node_modules" "$stage/node_modules"
	(cd "$stage/sdk/nodejs" && npm run --silent build && npm pack --silent --pack-destination "$stage/out" >/dev/null)
	"$root/.tools/wheel/bin/python" -m pip wheel --quiet --disable-pip-version-check --no-index --no-deps --no-build-isolation \
		--wheel-dir "$stage/out" "$stage/sdk/python"
}

stamp_schema
for platform in $platforms; do pack_plugin "${platform%/*}" "${platform#*/}"; done
pack_sdks
(cd "$stage/out" && sha256sum -- * >"$stage/checksums.txt")
mkdir -p "$dist"
mv "$stage"/out/* "$stage/checksums.txt" "$dist"
cat "$dist/checksums.txt"
