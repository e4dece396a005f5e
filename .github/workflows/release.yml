name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  packages:
    runs-on: ubuntu-latest
    container: node:26-bookworm # Debian 12, with git
    steps:
      - uses: actions/checkout@v4
      - name: Check that the tag is the project's version
        run: grep -qF "project(iloo VERSION ${GITHUB_REF_NAME#v} " CMakeLists.txt
      - uses: mamba-org/setup-micromamba@v2
      - run: .github/toolchain
      - run: cmake/quickstart test
        env:
          ILOO_REQUIRE_TOOLS: "1"
      - run: cpack --config build/CPackConfig.cmake -B build
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            build/*.deb
            build/*.tar.gz

  publish:
    needs: packages
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          name: packages
      - run: sha256sum -- *.deb *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --repo "$GITHUB_REPOSITORY" --generate-notes -- *.deb *.tar.gz SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
