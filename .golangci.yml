version: "2"

run:
  timeout: 15m

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gocritic
    - intrange
    - lll
    - misspell
    - nilerr
    - nolintlint
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
  settings:
    # The layers of docs/architecture.md. An import passes unless the longest prefix that matches it is denied.
    depguard:
      rules:
        parts:
          list-mode: lax
          files: ["**/internal/part/**", "**/pkg/diag/**"]
          allow:
            - github.com/parbake/parbake/internal/part/
            - github.com/parbake/parbake/pkg/diag
          deny:
            - {pkg: github.com/parbake/parbake/, desc: a part imports only other parts}
        model:
          list-mode: lax
          files: ["**/pkg/**", "!**/pkg/project/**", "!$test"]
          deny:
            - {pkg: github.com/parbake/parbake/internal/workflow, desc: the model imports only itself and parts}
            - {pkg: github.com/parbake/parbake/pkg/project, desc: the model imports only itself and parts}
        offline:
          list-mode: lax
          files: ["**/pkg/**", "**/internal/part/**", "!$test"]
          allow:
            - golang.org/x/net/http/httpproxy # it only matches names against NO_PROXY
          deny:
            - {pkg: net/http, desc: only a workflow uses the network}
            - {pkg: golang.org/x/net, desc: only a workflow uses the network}
            - {pkg: github.com/ProtonMail/go-crypto, desc: only the workflow that downloads needs OpenPGP}
        commands:
          list-mode: lax
          files: ["**/cmd/parbake/**", "!$test"]
          deny:
            - {pkg: github.com/parbake/parbake/pkg/secrets, desc: pkg/project holds the rules for secrets}
        butane:
          list-mode: lax
          files: ["**/pkg/**", "**/internal/**", "**/cmd/**", "!**/pkg/compile/internal/butane/**", "!**/e2e/internal/mistake/**"]
          deny:
            - {pkg: github.com/coreos/butane, desc: one package imports Butane}
        product:
          list-mode: lax
          files: ["!$test", "!**/e2e/**", "!**/verifytest/**"]
          allow:
            - github.com/parbake/parbake/internal/part/
            - github.com/parbake/parbake/internal/workflow/
          deny:
            - {pkg: github.com/parbake/parbake/internal/, desc: a package under internal is a part or a workflow}
    lll:
      line-length: 120
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      test: {begin: false}
      tb: {begin: false}
  exclusions:
    presets: [std-error-handling]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt]
