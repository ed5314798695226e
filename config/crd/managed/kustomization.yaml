# A managed cluster's CRDs, for trying the guard on a cluster without Ramen.
# Where Ramen's dr-cluster operator runs, it brings its own.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- ramendr.openshift.io_drclusterconfigs.yaml
- ramendr.openshift.io_maintenancemodes.yaml
- ramendr.openshift.io_volumereplicationgroups.yaml
