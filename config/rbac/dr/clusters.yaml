# What the DRCluster and DRPolicy reconcilers need.
