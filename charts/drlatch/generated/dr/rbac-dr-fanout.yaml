# Copied from config/rbac/dr/fanout.yaml by make generate. DO NOT EDIT.
# What the S3 fan-out needs.
