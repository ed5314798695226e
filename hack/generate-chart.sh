#!/bin/sh
# Copies into the chart the manifests that it shares with the overlays, since a chart cannot read outside itself.
# They land in a folder per component, where templates/shared.yaml finds them.
set -eu

out=charts/drlatch/generated
rm -rf "$out"

copy() {
	mkdir -p "$out/$1"
	target=$out/$1
	shift
	for file in "$@"; do
		[ "${file##*/}" = kustomization.yaml ] && continue
		{
			echo "# Copied from $file by make generate. DO NOT EDIT."
			cat "$file"
		} >"$target/$(echo "${file#config/}" | tr / -)"
	done
}

copy common config/rbac/metrics/*.yaml config/manager/serviceaccount.yaml config/manager/disruptionbudget.yaml \
	config/manager/metrics-service.yaml
copy webhooks config/rbac/webhooks/*.yaml config/webhook/*.yaml config/certmanager/*.yaml
copy dr config/rbac/dr/*.yaml
copy quota config/rbac/quota/*.yaml
copy monitoring config/prometheus/*.yaml

# Kustomize generates this ConfigMap for the overlay.
{
	cat <<-END
		# Generated from config/prometheus/dashboard.json by make generate. DO NOT EDIT.
		apiVersion: v1
		kind: ConfigMap
		metadata:
		  name: drlatch-dashboard
		  namespace: drlatch-system
		  labels: {app.kubernetes.io/name: drlatch, grafana_dashboard: "1"}
		data:
		  drlatch.json: |
	END
	sed 's/^/    /' config/prometheus/dashboard.json
} >"$out/monitoring/prometheus-dashboard.yaml"
