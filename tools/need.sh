#!/usr/bin/env bash
# Fails with one line when a prerequisite is missing. Usage: tools/need.sh PROGRAM...
for program; do
	command -v "$program" >/dev/null && continue
	echo "$program is not on PATH: install it and run this again (the README lists what is needed)." >&2
	exit 1
done
