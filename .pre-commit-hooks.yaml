- id: mcpgate
  name: mcpgate
  description: Seal the waiting receipts into the commit, and verify what is staged.
  entry: mcpgate hooks pre-commit
  language: golang
  # Receipts belong in every commit, and a deleted file matches no pattern.
  always_run: true
  pass_filenames: false
  require_serial: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
