# The hub's CRDs. Apply them only where drlatch replaces Ramen's hub operator.
# No overlay includes them: deleting a CRD deletes every object of its kind.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
- drlatch.io_drrecords.yaml
- ramendr.openshift.io_drclusters.yaml
- ramendr.openshift.io_drplacementcontrols.yaml
- ramendr.openshift.io_drpolicies.yaml
