name: Test and package

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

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
        include:
          - os: ubuntu-latest
            tests: ""
          # The other suites need Linux.
          - os: macos-latest
            tests: --test portable --test transient
          - os: windows-latest
            tests: ""
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95.0 --profile minimal && rustup default 1.95.0
      - if: runner.os == 'Linux'
        run: |
          sudo apt-get update
          sudo apt-get install -y iproute2 less postgresql-client python3-pytest strace
      - run: cargo test --locked --no-fail-fast ${{ matrix.tests }}
      - name: Show both attempts in the log, and capture only the last
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          $script = 'echo attempt %RETRY_ATTEMPT%& if %RETRY_ATTEMPT% lss 2 exit 1'
          target/debug/retry -d 0 -c $script
          $held = target/debug/retry -d 0 -c $script
          if ("$held" -ne 'attempt 2') { throw "captured: $held" }
      - run: scripts/release
      - uses: actions/upload-artifact@v4
        with:
          name: retry-${{ runner.os }}
          path: |
            target/dist/*.tar.gz
            target/dist/*.zip
          if-no-files-found: error
