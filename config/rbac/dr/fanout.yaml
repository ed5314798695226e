# What the S3 fan-out needs.
