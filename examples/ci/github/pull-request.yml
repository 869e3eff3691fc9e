# Copy to .github/workflows/, and make the job a required check.
name: mcpgate

on:
  pull_request:
    # Adding the approval label starts the one run that accepts what the change loosens.
    types: [opened, reopened, synchronize, labeled]
  merge_group:
  push:
    branches: [main] # protected branches only: a push counts as approved

permissions: {}

jobs:
  mcpgate:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: read
      pull-requests: write # the comment
      security-events: write # code scanning
      actions: read # code scanning, in a private repository
    steps:
      - uses: actions/checkout@v5

      - uses: OWNER/mcpgate@COMMIT # your clone, at a commit that you have reviewed
        id: gate
        with:
          approval-label: mcpgate-approved
          token: ${{ github.token }}

      - name: Upload to code scanning
        if: ${{ !cancelled() && steps.gate.outputs.sarif-file && github.event_name != 'merge_group' }}
        # A private repository may lack code scanning. The step above is the gate.
        continue-on-error: true
        uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ${{ steps.gate.outputs.sarif-file }}
          category: mcpgate
