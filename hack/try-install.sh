#!/bin/sh
# Installs drlatch outside the checkout as a user would, from a release archive and with go install from a git URL,
# and has each copy run check and serve. The git URL is this repository's, so only committed work is in that copy.
set -eu

repository=$PWD
module=$(go list -m)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir "$work/archive" "$work/git"

DIST=$work/dist hack/dist.sh "$(go env GOOS)/$(go env GOARCH)"
tar -xzf "$work"/dist/drlatch_*.tar.gz -C "$work/archive" --strip-components=1

commit=$(git rev-parse HEAD)
(
	cd "$work"
	GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0="url.file://$repository.insteadOf" GIT_CONFIG_VALUE_0="https://$module" \
		GIT_ALLOW_PROTOCOL=file GOPRIVATE=$module GOBIN=$work/git go install "$module/cmd/drlatch@$commit"
)

cp -R config/samples "$work/"
for source in archive git; do
	echo "== from $source"
	(cd "$work" && "$source/drlatch" version && "$source/drlatch" check samples)
	DRLATCH_SANDBOX_BINARY=$work/$source/drlatch go test -count=1 -run TestLifecycle/Helm ./test/e2e/install
done
