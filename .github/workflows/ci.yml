name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26.x"
          cache-dependency-path: "**/go.sum"
      - run: .ci/run
  action:
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - id: preflight
        uses: ./
        with:
          command: preflight
          offline: true
          kustomize: config/default
      - run: test "$RESULT $EXIT_CODE" = "Passed 0"
        env:
          RESULT: ${{ steps.preflight.outputs.result }}
          EXIT_CODE: ${{ steps.preflight.outputs.exit-code }}
