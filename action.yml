name: mcpgate
description: Check that a repository's MCP servers, client configs, policy and ledger are what they claim to be
branding:
  icon: lock
  color: gray-dark

inputs:
  working-directory:
    description: Check the projects in and under this folder
    default: .
  exclude:
    description: Folders whose projects are not checked, one a line, from the top of the repository. * matches within one name
    default: ""
  approval-label:
    description: The label by which a reviewer approves a pull request that loosens the policy
    default: mcpgate-approved
  offline:
    description: Leave out the checks that ask a registry (true or false)
    default: "false"
  live:
    description: Also start each server, confined, and compare it with the lock (true or false). For a schedule, not for pull requests
    default: "false"
  token:
    description: A token with which to keep the report in one comment on the pull request. Without one, it is only in the summary
    default: ""
  version:
    description: A release to download, such as 1.2.3. Without one, mcpgate is built from the Action's own checkout
    default: ""
  checksum:
    description: The SHA-256 of that release's checksums.txt. It is required with version
    default: ""
  releases-url:
    description: Where releases are downloaded from, such as a mirror
    default: https://github.com/mcpgate/mcpgate/releases/download

outputs:
  result:
    description: passed, failed, or incomplete if a check could not run
    value: ${{ steps.verify.outputs.result }}
  errors:
    description: The number of errors
    value: ${{ steps.verify.outputs.errors }}
  warnings:
    description: The number of warnings
    value: ${{ steps.verify.outputs.warnings }}
  projects:
    description: The number of projects that were checked
    value: ${{ steps.verify.outputs.projects }}
  base:
    description: The commit that the change was compared with, if any
    value: ${{ steps.verify.outputs.base }}
  sarif-file:
    description: The path of the SARIF file
    value: ${{ steps.verify.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - if: inputs.version != '' || inputs.checksum != ''
      name: Download mcpgate
      shell: bash
      env:
        CHECKSUM: ${{ inputs.checksum }}
        RELEASES: ${{ inputs.releases-url }}
        VERSION: ${{ inputs.version }}
      run: bash "$GITHUB_ACTION_PATH/action/download.sh"

    # hashFiles() sees only the workspace, and a ref such as main can move, so the sources are hashed here.
    - if: inputs.version == ''
      id: source
      name: Identify the sources
      shell: bash
      run: |
        cd "$GITHUB_ACTION_PATH"
        key=$(find . -name .git -prune -o -type f -print0 | LC_ALL=C sort -z | xargs -0 git hash-object --no-filters -- | git hash-object --stdin)
        {
          echo "key=$key"
          echo "go=$(command -v go || true)"
        } >> "$GITHUB_OUTPUT"

    - if: inputs.version == ''
      id: cache
      uses: actions/cache/restore@v4
      with:
        path: ${{ runner.temp }}/mcpgate-bin
        key: mcpgate-${{ runner.os }}-${{ runner.arch }}-${{ steps.source.outputs.key }}

    # This changes the PATH of the job's later steps, so it is only for a runner with no Go at all.
    - if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true' && steps.source.outputs.go == ''
      uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false

    - if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      name: Build mcpgate
      shell: bash
      env:
        CGO_ENABLED: "0"
        GOARCH: ""
        GOFLAGS: ""
        GOOS: ""
        GOTOOLCHAIN: auto
        GOWORK: "off"
        SOURCES: ${{ steps.source.outputs.key }}
      # An Action's checkout has no history, so the version names the sources by their hash.
      run: |
        go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/mcpgate-bin/" \
          -ldflags "-s -w -X github.com/mcpgate/mcpgate/internal/cli.stamp=devel+sources.${SOURCES:0:12}" ./cmd/mcpgate

    # Saved now, since a job that fails saves nothing at its end.
    - if: inputs.version == '' && steps.cache.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ runner.temp }}/mcpgate-bin
        key: ${{ steps.cache.outputs.cache-primary-key }}

    - id: verify
      name: Verify and audit
      shell: bash
      env:
        DIRECTORY: ${{ inputs.working-directory }}
        EXCLUDE: ${{ inputs.exclude }}
        LABEL: ${{ inputs.approval-label }}
        LIVE: ${{ inputs.live }}
        MCPGATE_GITHUB_TOKEN: ${{ inputs.token }}
        OFFLINE: ${{ inputs.offline }}
      run: |
        "$RUNNER_TEMP/mcpgate-bin/mcpgate" github-action --directory="$DIRECTORY" --exclude="$EXCLUDE" --approval-label="$LABEL" --offline="$OFFLINE" --live="$LIVE"
