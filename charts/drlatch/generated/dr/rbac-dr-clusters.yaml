# Copied from config/rbac/dr/clusters.yaml by make generate. DO NOT EDIT.
# What the DRCluster and DRPolicy reconcilers need.
