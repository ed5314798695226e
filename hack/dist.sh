#!/bin/sh
# Builds an archive of the static binary for each OS/ARCH given, and their checksums, in dist/. Run it by make dist.
set -eu

out=${DIST:-dist}
mkdir -p "$out"
out=$(cd "$out" && pwd)
rm -f "$out"/drlatch_*.tar.gz "$out"/drlatch_*.zip
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT

for platform in "$@"; do
	os=${platform%/*} arch=${platform#*/}
	name=drlatch_${VERSION}_${os}_$arch
	echo "building $name"
	mkdir "$stage/$name"
	cp LICENSE "$stage/$name/"
	CGO_ENABLED=0 GOOS=$os GOARCH=$arch go build -trimpath -ldflags "$GO_LDFLAGS" -o "$stage/$name/" ./cmd/drlatch
	if [ "$os" = windows ]; then
		(cd "$stage" && zip -qr "$out/$name.zip" "$name")
	else
		tar -czf "$out/$name.tar.gz" -C "$stage" "$name"
	fi
done

cd "$out"
if command -v sha256sum >/dev/null; then sha256sum drlatch_*; else shasum -a 256 drlatch_*; fi >checksums.txt
cat checksums.txt
