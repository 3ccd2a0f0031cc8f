name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the upgrade test runs the last release from the history
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - name: Let bubblewrap make user namespaces
        if: runner.os == 'Linux'
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: .ci/run
        if: runner.os == 'Linux'
      - name: Test on macOS, with the real Seatbelt sandbox
        if: runner.os == 'macOS'
        run: make test

  dependencies:
    name: Test with the ${{ matrix.versions }} dependencies
    strategy:
      fail-fast: false
      matrix:
        versions: [lowest, highest]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: actions/setup-node@v5
        with:
          node-version: "22"
      - name: Let bubblewrap make user namespaces
        run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install what the tests drive
        run: |
          make .venv/tools tests/agents/node_modules
          export PATH=$PWD/.venv/bin:$PATH
          scripts/install-test-programs
          scripts/install-system-test-programs
          scripts/install-voice-test-programs
      - run: scripts/test-dependencies ${{ matrix.versions }}
