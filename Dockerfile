# The operator's image, for linux/amd64 and linux/arm64. docs/install.md has the commands.
ARG GO_IMAGE=docker.io/library/golang:1.26-bookworm
ARG BUILD_IMAGE=docker.io/library/node:24-bookworm
ARG NODE_IMAGE=docker.io/library/node:24-bookworm-slim

# Go is used only if Pulumi's released binaries cannot be downloaded.
FROM --platform=$BUILDPLATFORM $GO_IMAGE AS go

# Go cross-compiles and the rest is JavaScript, so this stage needs no emulation.
FROM --platform=$BUILDPLATFORM $BUILD_IMAGE AS build
COPY --from=go /usr/local/go /usr/local/go
ENV PATH=/usr/local/go/bin:$PATH
WORKDIR /src
COPY . .
ARG TARGETARCH
ARG GLANCE_OPERATOR_PULUMI_MIRROR
RUN --mount=type=cache,id=glance-operator,target=/cache,sharing=locked \
    XDG_CACHE_HOME=/cache/$TARGETARCH GOARCH=$TARGETARCH \
    node tools/bootstrap/main.js tools/images/operator-root.js /out

FROM $NODE_IMAGE
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out /
USER 65532:65532
# tini reaps the Pulumi processes of a run that was killed.
ENTRYPOINT ["/usr/bin/tini", "--", "glance-operator"]
CMD ["run"]
