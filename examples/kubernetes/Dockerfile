# An image that holds tensorprep and its libraries. From the top of the repository:
#   docker build --file examples/kubernetes/Dockerfile --tag tensorprep .
# For a GPU, BUILD_IMAGE must have the CUDA toolkit, and RUN_IMAGE must be the same distribution without it.
ARG BUILD_IMAGE=debian:12
ARG RUN_IMAGE=debian:12-slim

FROM $BUILD_IMAGE AS build
# 1 leaves out PLY, whose libraries are most of the image.
ARG TENSORPREP_SMALL=
ARG CMAKE_OPTIONS=
COPY . /source
RUN TENSORPREP_BUILD=/build /source/scripts/package.sh $CMAKE_OPTIONS

FROM $RUN_IMAGE
COPY --from=build /build/packages/*.deb /tmp/
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends /tmp/*.deb \
    && rm -rf /tmp/*.deb /var/lib/apt/lists/*
USER 1000:1000
ENTRYPOINT ["tensorprep"]
