#!/bin/sh
# Writes our own CRD, and Ramen's from the types in its API module, under the folder given.
set -eu

out=$1
tmp=$(mktemp -d)
trap 'rm -rf "$tmp"' EXIT
group=ramendr.openshift.io

go tool controller-gen crd paths=./api/v1alpha1 output:crd:dir="$out"
go tool controller-gen crd:maxDescLen=0,generateEmbeddedObjectMeta=true \
	paths=github.com/ramendr/ramen/api/v1alpha1 output:crd:dir="$tmp"

mkdir -p "$out/managed"
for plural in drpolicies drplacementcontrols; do
	cp "$tmp/${group}_$plural.yaml" "$out/"
done
for plural in volumereplicationgroups drclusterconfigs maintenancemodes; do
	cp "$tmp/${group}_$plural.yaml" "$out/managed/"
done

# drlatch moves a cluster to another S3 profile safely, so the rule that forbids it goes:
# its message, the line before and the line after.
line=$(grep -n 'message: s3ProfileName is immutable' "$tmp/${group}_drclusters.yaml" | cut -d: -f1)
sed "$((${line:?upstream no longer has the rule} - 1)),$((line + 1))d" "$tmp/${group}_drclusters.yaml" >"$out/${group}_drclusters.yaml"
