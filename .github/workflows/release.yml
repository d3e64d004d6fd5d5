# A tag such as v0.1.0 builds an installer for each system, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest one, since a package needs libraries as new as those it was built on.
          - { os: ubuntu-22.04, installer: deb/*.deb }
          - { os: macos-latest, installer: dmg/*.dmg }
          - { os: windows-latest, installer: nsis/*.exe }
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 22
      - run: rustup update stable --no-self-update
      - run: npm ci
      - if: runner.os == 'Windows'
        run: cargo test --locked -p patchbay --test windows
      - run: npm run package
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: target/release/bundle/${{ matrix.installer }}
          if-no-files-found: error

  release:
    needs: package
    # One system's failure does not hold back the others' installers.
    if: ${{ !cancelled() && github.ref_type == 'tag' }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          path: installers
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" installers/* --draft --generate-notes
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
