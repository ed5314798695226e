#!/bin/sh
# Runs the command given, and fails if it changed, added or removed a file.
set -eu

fingerprint() {
	find . \( -name .git -o -path ./bin -o -path ./dist \) -prune -o -type f -exec cksum {} + | sort
}

before=$(mktemp)
trap 'rm -f "$before"' EXIT
fingerprint >"$before"
"$@"
if ! changes=$(fingerprint | diff "$before" -); then
	echo "These generated files were out of date. They are current now; commit them:" >&2
	echo "$changes" | awk '/^[<>]/ { print "  " $4 }' | sort -u >&2
	exit 1
fi
