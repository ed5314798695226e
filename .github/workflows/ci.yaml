name: ci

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
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0 # make compat builds the last release from the history.
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
    - uses: mamba-org/setup-micromamba@v2
    - name: make lint, test, compat and demo, with the tools that they need
      run: .ci/run
    - uses: actions/upload-artifact@v4
      if: failure()
      with:
        name: sandbox-logs
        path: /tmp/drlatch-logs-*
        if-no-files-found: ignore

  package:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
    - uses: actions/checkout@v4
      with:
        fetch-depth: 0 # The version comes from git describe.
    - uses: actions/setup-go@v5
      with:
        go-version-file: go.mod
    - run: make dist
    - run: make image
    - uses: actions/upload-artifact@v4
      with:
        name: dist
        path: dist/
