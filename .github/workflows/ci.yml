name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container:
      image: python:3.11-bookworm
      options: --privileged # bubblewrap needs namespaces
    steps:
      - uses: actions/checkout@v4
      # The real recordings can't be redistributed here; see docs/contributing.md.
      - name: Fetch the real recordings
        env:
          ADDRESS: ${{ secrets.TEST_DATA_URL }}
        run: |
          test -n "$ADDRESS" || { echo "Set the TEST_DATA_URL secret: no test may skip in CI."; exit 1; }
          mkdir /tmp/recordings
          curl --fail --silent --show-error --location "$ADDRESS" | tar -xz -C /tmp/recordings
      - run: bash .ci/run
        env:
          VOICEKIT_TEST_DATA: /tmp/recordings
