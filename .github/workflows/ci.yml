name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - run: make test
        env:
          GOFLAGS: -race

  # These install Debian packages as root, and the boot tests make namespaces and mounts.
  debian:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        target: [lint, e2e]
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: golang:1.26-bookworm
      options: --privileged --init
    env:
      PARBAKE_CACHE: /var/cache/parbake-e2e
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the boot tests build the last release
      - run: git config --system --add safe.directory '*'
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: make ${{ matrix.target }}

  dist:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # the version comes from the tags
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
      - run: make dist
      - uses: actions/upload-artifact@v4
        with:
          name: dist
          path: dist/
