# The operator's image, for linux/amd64 and linux/arm64. docs/install.md has the commands.
FROM --platform=$BUILDPLATFORM golang:1.26-bookworm AS go

# Go cross-compiles and the rest is JavaScript, so this stage needs no emulation.
FROM --platform=$BUILDPLATFORM node:24-bookworm AS build
COPY --from=go /usr/local/go /usr/local/go
ENV PATH=/usr/local/go/bin:$PATH
WORKDIR /src
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,id=glance-operator-$TARGETARCH,target=/root/.cache,sharing=locked \
    GOARCH=$TARGETARCH node tools/bootstrap/main.js tools/images/operator-root.js /out

FROM node:24-bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /out /
USER 65532:65532
# tini reaps the Pulumi processes of a run that was killed.
ENTRYPOINT ["/usr/bin/tini", "--", "glance-operator"]
CMD ["run"]
