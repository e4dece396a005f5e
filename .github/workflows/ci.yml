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
    container: node:26-bookworm # Debian 12, with git and Node.js
    timeout-minutes: 40
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: .github/toolchain
      - run: git config --global --add safe.directory '*'
      - run: .ci/run
