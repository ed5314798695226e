#!/bin/sh
# Usage: build-release.sh COMMIT DIR
# Unpacks a release from the git history into DIR, and leaves there its binary, bin/drlatch, and apidiff's record of
# its exported names, bin/exports.
set -eu

commit=$1
dir=$2

if ! git cat-file -e "$commit^{commit}" 2>/dev/null; then
	echo "The release $commit is not in this checkout's history. In a shallow clone, run: git fetch --unshallow" >&2
	exit 1
fi

# The release's go.mod does not list the tool.
apidiff=$(go tool -n apidiff)

rm -rf "$dir"
mkdir -p "$dir"
git archive "$commit" | tar -x -C "$dir"
cd "$dir"
go build -buildvcs=false -ldflags='-s -w' -o bin/drlatch ./cmd/drlatch
"$apidiff" -m -w bin/exports "$(go list -m)"
