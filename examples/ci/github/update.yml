# Copy to .github/workflows/. Each week it moves the servers to the newest versions that the
# manifest allows, and keeps one pull request open whose description is the report.
#
# Allow Actions to create pull requests in the repository's settings. One that the workflow's own
# token opens starts no checks: close and reopen it, or add the secret UPDATE_TOKEN, a token that
# can write contents and pull requests.
name: mcpgate update

on:
  schedule:
    - cron: "43 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: mcpgate-update

defaults:
  run:
    shell: bash

jobs:
  # Locking starts releases that nobody has reviewed, so this job has no token that can write.
  lock:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    permissions:
      contents: read
    outputs:
      changed: ${{ steps.update.outputs.changed }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - name: Install mcpgate
        env:
          SOURCE: https://github.com/OWNER/mcpgate # your clone
          COMMIT: COMMIT # one that you have reviewed
          GOTOOLCHAIN: auto
        run: |
          git clone --quiet "$SOURCE" "$RUNNER_TEMP/mcpgate"
          git -C "$RUNNER_TEMP/mcpgate" checkout --quiet "$COMMIT"
          GOBIN="$RUNNER_TEMP/bin" go install -C "$RUNNER_TEMP/mcpgate" ./cmd/mcpgate
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"

      # Add astral-sh/setup-uv for PyPI servers, and under env: the variables that servers need to start.
      - name: Update
        id: update
        run: |
          mcpgate lock --update
          mcpgate up
          git add --all
          git diff --cached --quiet && exit
          mkdir "$RUNNER_TEMP/update"
          git diff --cached --binary > "$RUNNER_TEMP/update/change.patch"
          # Findings belong in the pull request, so they do not stop it from being opened.
          mcpgate audit --base HEAD --format markdown > "$RUNNER_TEMP/update/report.md" || [ $? != 2 ]
          echo changed=true >> "$GITHUB_OUTPUT"

      - if: steps.update.outputs.changed
        uses: actions/upload-artifact@v4
        with:
          name: update
          path: ${{ runner.temp }}/update

  propose:
    needs: lock
    if: needs.lock.outputs.changed
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v5
        with:
          token: ${{ secrets.UPDATE_TOKEN || github.token }}

      - uses: actions/download-artifact@v4
        with:
          name: update
          path: ${{ runner.temp }}/update

      - name: Open the pull request
        env:
          GH_TOKEN: ${{ secrets.UPDATE_TOKEN || github.token }}
          BRANCH: mcpgate/update
        run: |
          git switch --quiet --create "$BRANCH"
          git apply --index "$RUNNER_TEMP/update/change.patch"
          git -c user.name='github-actions[bot]' -c user.email='41898282+github-actions[bot]@users.noreply.github.com' \
            commit --quiet --message='Update MCP servers'
          git push --quiet --force origin "$BRANCH"

          # A description holds 65,536 characters. Whole lines keep a server's text inside its code span.
          body="$RUNNER_TEMP/body.md"
          LC_ALL=C awk '(size += length + 1) > 60000 { print "\n\nThe rest did not fit: see the summary of the check."; exit } 1' \
            "$RUNNER_TEMP/update/report.md" > "$body"
          if [ -n "$(gh pr list --head "$BRANCH" --json number,isCrossRepository --jq '.[] | select(.isCrossRepository | not) | .number')" ]; then
            gh pr edit "$BRANCH" --body-file "$body"
          else
            gh pr create --head "$BRANCH" --base "$GITHUB_REF_NAME" --title 'Update MCP servers' --body-file "$body"
          fi
