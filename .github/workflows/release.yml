# For a tag such as v0.2.0, which must equal the version in Cargo.toml, attaches binaries and wheels to a draft release.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { runner: macos-15, target: aarch64-apple-darwin }
          - { runner: macos-15-intel, target: x86_64-apple-darwin }
          - { runner: windows-latest, target: x86_64-pc-windows-msvc }
    runs-on: ${{ matrix.runner }}
    env:
      TARGET: ${{ matrix.target }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: rustup toolchain install 1.100 --profile minimal --no-self-update && rustup default 1.100
      - name: Install the version of dist that dist-workspace.toml names
        run: cargo install --locked cargo-dist --version 0.34.0
      - name: Build and run the binary
        run: |
          dist build --artifacts=local --tag="$GITHUB_REF_NAME" --target="$TARGET"
          "target/$TARGET/dist/aixq" index sample/classics.pgn -o binary.aixq
          "target/$TARGET/dist/aixq" search binary.aixq queen_sacrifice
          mkdir artifacts
          cp "target/distrib/aixq-$TARGET".* artifacts/
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out artifacts
          target: ${{ matrix.target }}
          manylinux: "2_28"
          rust-toolchain: "1.100"
      - name: Run the wheel
        run: |
          python -m pip install artifacts/*.whl
          python -c 'import aixq; assert aixq.index("sample/classics.pgn", "wheel.aixq").count("mate") > 0'
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: artifacts/*
          if-no-files-found: error

  publish:
    needs: [test, build]
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          path: artifacts
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" artifacts/* --repo "$GITHUB_REPOSITORY" --draft --verify-tag
        env:
          GH_TOKEN: ${{ github.token }}
