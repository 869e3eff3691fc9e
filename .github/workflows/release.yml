name: release
on:
  push:
    tags: ["v*"]
permissions: {}

jobs:
  release:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    environment: release
    permissions:
      attestations: write
      contents: write
      id-token: write # for the attestations, and for npm's trusted publishing
    env:
      TAG: ${{ github.ref_name }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      # No caches: another workflow could have written them.
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          check-latest: true
          cache: false
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      - run: go test ./...
      - uses: goreleaser/goreleaser-action@v6
        with:
          version: v2.11.2
          args: release --clean
        env:
          GITHUB_TOKEN: ${{ github.token }}

      - name: Attest each file
        uses: actions/attest-build-provenance@v3
        with:
          subject-checksums: build/dist/checksums.txt
      - name: Attest the list of checksums
        uses: actions/attest-build-provenance@v3
        with:
          subject-path: build/dist/checksums.txt

      - name: Publish the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          {
            gh release view "$TAG" --json body --jq .body
            printf '\nFor the Action:\n\n    version: %s\n    checksum: %s\n' "${TAG#v}" "$(sha256sum <build/dist/checksums.txt | cut -c 1-64)"
          } >build/notes.md
          gh release edit "$TAG" --notes-file build/notes.md --draft=false

      - name: Publish to npm, the binaries first
        run: |
          channel=latest
          if [[ $TAG == *-* ]]; then channel=next; fi
          for package in ./build/npm/mcpgate-{linux,darwin,win32}-*.tgz "./build/npm/mcpgate-${TAG#v}.tgz"; do
            npm publish "$package" --access public --provenance --tag "$channel"
          done
