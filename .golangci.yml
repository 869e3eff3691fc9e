version: "2"
run:
  build-tags: [e2e, packaging]
linters:
  default: standard
  enable: [bodyclose, errorlint, misspell, modernize, nilerr, revive, unconvert, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: indent-error-flow
        - name: context-as-argument
        - name: var-naming
    staticcheck:
      # ST1005 forbids closing punctuation, but errors here end in a hint, which can be a question.
      checks: [all, -ST1000, -ST1005]
  exclusions:
    rules:
      # A failed close matters after a write, and writers check it without defer.
      - linters: [errcheck]
        source: 'defer .*Close\(\)'
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/mcpgate/mcpgate]
