name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-latest, ubuntu-24.04-arm, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && mkdir dist
      - if: runner.os == 'Linux'
        run: |
          cp "$(packaging/debian.sh)" dist
          tar -czf "dist/stateguard-Linux-$RUNNER_ARCH.tar.gz" LICENSE -C "$(dirname "$(packaging/static.sh)")" stateguard
      - if: runner.os == 'macOS'
        run: |
          cargo build --locked --release
          tar -czf "dist/stateguard-macOS-$RUNNER_ARCH.tar.gz" LICENSE -C target/release stateguard
      - if: runner.os == 'Windows'
        run: |
          cargo build --locked --release
          7z a "dist/stateguard-Windows-$RUNNER_ARCH.zip" LICENSE ./target/release/stateguard.exe
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: dist

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum stateguard* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --draft --generate-notes stateguard* SHA256SUMS
