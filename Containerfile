# The build context is a folder that holds the static binary; `make image` makes one.
# The builder's own trust roots come along, for S3 endpoints with public certificates.
FROM scratch

ARG VERSION=dev
LABEL org.opencontainers.image.title=drlatch \
      org.opencontainers.image.version=$VERSION \
      org.opencontainers.image.licenses=Apache-2.0

COPY ca-certificates.crt /etc/ssl/certs/
COPY --chmod=0555 drlatch /drlatch
USER 65532:65532
ENTRYPOINT ["/drlatch"]
