#!/bin/sh
# Lists the packages that have tests, less those whose tests can start an API server.
set -eu

tests=$(go list -test -f '{{if eq .Name "main"}}{{.ImportPath}}{{range .Deps}} {{.}}{{end}} {{end}}' ./...)
echo "$tests" | grep -v -e '/test/sandbox ' -e '/pkg/envtest ' | sed -n 's/^\([^ ]*\)\.test .*/\1/p'
