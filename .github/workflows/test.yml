name: Test

on:
  pull_request:
  push:
    branches: [main]
  workflow_call:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.100 --profile minimal --no-self-update && rustup default 1.100
      - uses: Swatinem/rust-cache@v2
      - run: cargo test --locked --no-fail-fast
      - name: Install the Python package
        run: python -m pip install --upgrade pip && python -m pip install --group dev pyarrow .
      - name: Test the Python package, except for Ray and Unix signals
        run: python -m pytest python/tests/test_{annotations,arrow,index,operations,remote,search}.py
