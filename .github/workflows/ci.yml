name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    container:
      image: debian:12
      # The Slurm test makes namespaces, and the wheel's test makes a new root.
      options: --privileged
    steps:
      - name: Install git, which the checkout and the linters need
        run: |
          apt-get update
          apt-get install --yes --no-install-recommends ca-certificates git
          git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The runner has no GPU, so the CUDA code is compiled and its cases are skipped.
      - name: Install micromamba and the CUDA toolkit
        id: cuda
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          environment-name: cuda
          create-args: cuda-version=13.0 cuda-nvcc-impl cuda-cccl cuda-cudart-dev cuda-cudart-static cuda-nvtx-dev
      - run: .ci/run
        env:
          CUDA_HOME: ${{ steps.cuda.outputs.environment-path }}
