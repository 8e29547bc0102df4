version: "2"
run:
  build-tags: [integration]
linters:
  default: standard
  enable: [lll, misspell, nilerr, unconvert, usestdlibvars, wastedassign]
  exclusions:
    rules:
      - path: _test\.go # scripts and fixtures keep their own lines
        linters: [lll]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
