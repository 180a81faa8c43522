version: "2"
run:
  build-tags: [peers, live]
linters:
  default: standard
  enable: [bodyclose, errorlint, gocognit, gocritic, lll, misspell, nilerr, nolintlint, unconvert, unparam, usestdlibvars]
  settings:
    gocognit: {min-complexity: 20}
    lll: {line-length: 140}
  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests are mostly tables of cases, which read best a case to a line.
      - {path: _test\.go, linters: [lll]}
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
formatters:
  enable: [gofmt]
