version: "2"
linters:
  default: standard
  enable: [errorlint, misspell, unconvert]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, gci]
  settings:
    gci:
      sections: [standard, default, prefix(github.com/nodenetwork)]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
