version: "2"

run:
  timeout: 20m

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/drlatch/drlatch]

linters:
  default: standard
  enable:
  - asasalint
  - bidichk
  - bodyclose
  - copyloopvar
  - depguard
  - durationcheck
  - errname
  - errorlint
  - forbidigo
  - gocheckcompilerdirectives
  - gocognit
  - gocritic
  - gosec
  - importas
  - intrange
  - lll
  - loggercheck
  - makezero
  - misspell
  - modernize
  - nilerr
  - nilnesserr
  - noctx
  - nlreturn
  - nolintlint
  - nosprintfhostport
  - reassign
  - revive
  - unconvert
  - unparam
  - usestdlibvars
  - wastedassign
  - wsl_v5

  settings:
    # Imports point one way: cmd, cli, webhooks and controllers, the rest of internal, api.
    depguard:
      rules:
        api:
          files: ["**/api/**", "!$test"]
          deny:
          - {pkg: github.com/drlatch/drlatch/internal, desc: api is the bottom layer}
        below-the-components:
          files: ["**/api/**", "**/internal/**", "!**/internal/cli/**", "!$test"]
          deny:
          - {pkg: github.com/drlatch/drlatch/controllers, desc: shared code does not know its callers}
          - {pkg: github.com/drlatch/drlatch/webhooks, desc: shared code does not know its callers}
        below-the-command-line:
          files: ["$all", "!**/cmd/drlatch/**", "!**/internal/cli/**", "!**/test/**", "!$test"]
          deny:
          - {pkg: github.com/drlatch/drlatch/internal/cli, desc: only cmd imports the command line}
        controllers:
          files: ["**/controllers/**", "!$test"]
          deny:
          - {pkg: github.com/drlatch/drlatch/webhooks, desc: each component runs alone}
        webhooks:
          files: ["**/webhooks/**", "!$test"]
          deny:
          - {pkg: github.com/drlatch/drlatch/controllers, desc: each component runs alone}
          - {pkg: github.com/drlatch/drlatch/internal/objectstore, desc: admission never calls S3}
        pure:
          files:
          - "**/internal/clusterplan/**"
          - "**/internal/conditions/**"
          - "**/internal/feature/**"
          - "**/internal/peerclass/**"
          - "**/internal/plan/**"
          - "**/internal/ramenconfig/**"
          - "**/internal/record/**"
          - "**/internal/rules/**"
          - "**/internal/tiers/**"
          - "**/internal/usage/**"
          - "!$test"
          deny:
          - {pkg: os, desc: &pure decisions do no I/O and hold no client}
          - {pkg: net/http, desc: *pure}
          - {pkg: k8s.io/client-go, desc: *pure}
          - {pkg: sigs.k8s.io/controller-runtime, desc: *pure}
          - {pkg: github.com/minio, desc: *pure}
          - {pkg: github.com/drlatch/drlatch/internal/background, desc: *pure}
          - {pkg: github.com/drlatch/drlatch/internal/hub, desc: *pure}
          - {pkg: github.com/drlatch/drlatch/internal/kube, desc: *pure}
          - {pkg: github.com/drlatch/drlatch/internal/objectstore, desc: *pure}
          - {pkg: github.com/drlatch/drlatch/internal/ocm, desc: *pure}
          - {pkg: github.com/drlatch/drlatch/internal/secrets, desc: *pure}
        product:
          files: ["$all", "!**/test/**", "!$test"]
          deny:
          - {pkg: github.com/drlatch/drlatch/test, desc: stand-ins never ship}
    errcheck:
      # What prints to a terminal has nowhere to report that it could not.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      forbid:
      - {pattern: ^context\.TODO$, msg: pass the caller's context}
      - {pattern: ^(fmt\.Print(|f|ln)|print|println)$, msg: write to the command's streams or the logger}
    gocognit:
      min-complexity: 25
    gocritic:
      enabled-checks: [initClause, ruleguard]
      settings:
        ruleguard:
          failOn: all
          rules: ${base-path}/hack/lint/rules.go
    importas:
      alias:
      - {pkg: github.com/ramendr/ramen/api/v1alpha1, alias: ramen}
    lll:
      line-length: 140
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
      - name: context-as-argument
        arguments: [{allowTypesBefore: "*testing.T,*testing.B,testing.TB"}]
      - name: dot-imports
      - name: error-return
      - name: exported
      - name: indent-error-flow
      - name: package-comments
      - name: receiver-naming
      - name: superfluous-else
      - name: unreachable-code
      - name: unused-parameter
      - name: var-naming

  exclusions:
    generated: strict
    presets: [std-error-handling]
    rules:
    # Tests run programs, read files by name and seed their randomness, on purpose.
    - path: (^test/|_test\.go$)
      linters: [gosec]
