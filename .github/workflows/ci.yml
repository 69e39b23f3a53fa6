name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    runs-on: ubuntu-latest
    # Debian 12 has the Kokkos and the validation layer that the tests are written against.
    container:
      image: rust:1.95-bookworm
      # The MPI test makes a network namespace.
      options: --privileged
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory '*'
      - run: bash .ci/run

  cross-check:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    strategy:
      fail-fast: false
      matrix:
        system: [windows, macos, wasm]
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal --component clippy && rustup default 1.95
      - run: scripts/cross-check ${{ matrix.system }}

  # What depends on the system: streamed traces, isolated tests and the command.
  native:
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        runner: [windows-latest, macos-latest]
    defaults:
      run:
        shell: bash
    steps:
      # The tests compare files byte for byte.
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo test --locked --package wakeline-tests --no-default-features --test files --test isolation
      - run: cargo test --locked --package wakeline-cli --test cli traces
      - run: cargo test --locked --package wakeline-cli --test check
