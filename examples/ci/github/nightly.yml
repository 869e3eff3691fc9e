# Copy to .github/workflows/. It fails on what changes without a commit: a new advisory, a
# withdrawn release, an expired waiver, or a server that no longer says what was locked.
name: mcpgate nightly

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  live:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false # a confined server can read the checkout

      # The runner has npm and docker. Add astral-sh/setup-uv for PyPI servers.
      - uses: OWNER/mcpgate@COMMIT # your clone, at a commit that you have reviewed
        with:
          live: true
        # A server gets only the variables that it declares.
        # env:
        #   NOTES_TOKEN: ${{ secrets.NOTES_TOKEN }}
