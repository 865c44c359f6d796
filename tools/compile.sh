#!/usr/bin/env bash
# Builds a package of the Go module in this folder, and says how far a long build has come.
# Usage: tools/compile.sh PACKAGE OUTPUT NAME [LDFLAGS]
set -euo pipefail
package=$1 output=$2 name=$3 ldflags=${4:-}
every=20

took() { printf '%dm%02ds' $((SECONDS / 60)) $((SECONDS % 60)); }

# follow reads what `go build -v` prints: a line for each module that it fetches, and for each package that it compiles.
follow() {
	local line fetched=0 compiled=0 total="" said=0
	while read -r -t "$every" line || { [ $? -gt 128 ] && line=""; }; do
		case $line in
		"") ;;
		"go: downloading "*) fetched=$((fetched + 1)) ;;
		*[[:space:]:]*) echo "$line" >&2 ;;
		*) compiled=$((compiled + 1)) ;;
		esac
		((SECONDS - said >= every)) || continue
		said=$SECONDS
		if ((compiled == 0)); then
			echo "  $name: $(took), $fetched modules fetched"
		else
			total=${total:-$((compiled + $(go list -deps -f '{{if .Stale}}stale{{end}}' "$package" | wc -l)))}
			total=$((total > compiled ? total : compiled))
			echo "  $name: $(took), $compiled of about $total packages compiled"
		fi
	done
	((said == 0)) || echo "  $name: ended after $(took)"
}

go build -v -ldflags "-s -w $ldflags" -o "$output" "$package" 2>&1 | follow
