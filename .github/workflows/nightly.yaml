name: Nightly

on:
  schedule:
    - cron: 17 3 * * *
  workflow_dispatch:

permissions:
  contents: read

jobs:
  end-to-end:
    runs-on: ubuntu-24.04
    timeout-minutes: 150
    env:
      # Else Go would repeat a cached result and start no server.
      GOFLAGS: -count=1
    steps:
      - uses: actions/checkout@v5
      - uses: ./.github/actions/setup
      - run: make test
      - run: make race
      - run: make bench
      - run: make dist
