# docs/install.md says how a release is made. Everything is written under build/.
version: 2
project_name: mcpgate
dist: build/dist

before:
  hooks:
    - go run -tags packaging ./packaging build/share {{ .Version }} {{ .CommitTimestamp }}
    - node packaging/npm/pack.mjs build/npm build/share {{ .Version }}

builds:
  - main: ./cmd/mcpgate
    env: [CGO_ENABLED=0]
    # packaging/npm/pack.mjs lists these too.
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]
    # -trimpath makes a release reproducible. A snapshot goes without, to share the build cache with the tests.
    flags: ["-trimpath={{ not .IsSnapshot }}"]
    ldflags: ["-s -w -X github.com/mcpgate/mcpgate/internal/cli.stamp={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"
    hooks:
      post:
        - node packaging/npm/pack.mjs build/npm build/share {{ .Version }} {{ .Os }} {{ .Arch }} "{{ .Path }}"

archives:
  # action/download.sh asks for these names.
  - name_template: "mcpgate_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [tar.gz]
    format_overrides:
      - {goos: windows, formats: [zip]}
    files:
      - LICENSE
      - {src: build/share/NOTICES, strip_parent: true}
      - {src: build/share/man/*, dst: man, strip_parent: true}
      - {src: build/share/completions/*, dst: completions, strip_parent: true}

nfpms:
  - formats: [deb]
    # Debian would put a ~ in a prerelease's name, which GitHub changes, and then the checksum would not find it.
    file_name_template: "mcpgate_{{ .Version }}_{{ .Arch }}"
    description: Declare, lock and enforce what AI agents may use and do in a repository
    homepage: https://github.com/mcpgate/mcpgate
    maintainer: The mcpgate project
    license: Apache-2.0
    section: devel
    recommends: [git, ca-certificates]
    mtime: "{{ .CommitDate }}"
    contents:
      - {src: LICENSE, dst: /usr/share/doc/mcpgate/copyright}
      - {src: build/share/NOTICES, dst: /usr/share/doc/mcpgate/NOTICES}
      - {src: build/share/man/*, dst: /usr/share/man/man1/}
      - {src: build/share/completions/mcpgate.bash, dst: /usr/share/bash-completion/completions/mcpgate}
      - {src: build/share/completions/mcpgate.zsh, dst: /usr/share/zsh/vendor-completions/_mcpgate}
      - {src: build/share/completions/mcpgate.fish, dst: /usr/share/fish/vendor_completions.d/mcpgate.fish}

checksum:
  name_template: checksums.txt
  extra_files:
    - glob: build/npm/*-{{ .Version }}.tgz

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.g{{ .ShortCommit }}{{ if .IsGitDirty }}.dirty{{ end }}"

# The workflow publishes the draft once it has attested the files.
release:
  draft: true
  replace_existing_draft: true
  prerelease: auto
  extra_files:
    - glob: build/npm/*-{{ .Version }}.tgz
