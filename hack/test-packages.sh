#!/bin/sh
# Usage: test-packages.sh unit|sandbox PACKAGE...
# Lists the packages whose tests can start an API server (sandbox), or the others that have tests (unit).
set -eu

case $1 in
unit) invert=-v ;;
sandbox) invert= ;;
*) echo "$0: the first argument is unit or sandbox" >&2 && exit 2 ;;
esac
shift

tests=$(go list -test -f '{{if eq .Name "main"}}{{.ImportPath}}{{range .Deps}} {{.}}{{end}} {{end}}' "$@")
echo "$tests" | grep $invert -e '/test/sandbox ' -e '/pkg/envtest ' | sed -n 's/^\([^ ]*\)\.test .*/\1/p'
