version: "2"
run:
  build-tags: [dist]
linters:
  enable:
    - bodyclose
    - containedctx
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The layers of docs/architecture.md.
    depguard:
      rules:
        pure:
          list-mode: strict
          files:
            - "**/api/**"
            - "**/resourcemap/**"
            - "**/internal/cause/**"
            - "**/internal/health/**"
            - "**/internal/kinds/**"
            - "**/internal/member/**"
            - "**/internal/observe/**"
            - "**/internal/pacing/**"
            - "**/internal/rollup/**"
            - "**/internal/text/**"
            - "**/internal/apigroup/**"
            - "**/internal/node/**"
            - "**/internal/instant/**"
            - "**/internal/warning/**"
            - "**/internal/document/**"
            - "**/internal/inventory/**"
            - "**/internal/autogroup/**"
            - "!$test"
          allow:
            - $gostd
            - github.com/google/cel-go
            - go.yaml.in/yaml/v3
            - k8s.io/api/
            - k8s.io/apimachinery/
            - sigs.k8s.io/cli-utils/pkg/kstatus/status
            - sigs.k8s.io/yaml
            - github.com/resourcegroup-operator/resourcegroup-operator/api
            - github.com/resourcegroup-operator/resourcegroup-operator/resourcemap
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/cause
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/health
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/kinds
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/member
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/observe
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/pacing
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/rollup
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/text
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/apigroup
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/node
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/instant
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/warning
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/document
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/inventory
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/autogroup
          deny:
            - {pkg: context, desc: a pure package never waits}
            - {pkg: math/rand, desc: pass the dice in}
            - {pkg: net/http, desc: a pure package makes no request}
            - {pkg: os, desc: a pure package reads no file}
        io:
          list-mode: lax
          files:
            - "**/handler/**"
            - "**/internal/clues/**"
            - "**/internal/discovery/**"
            - "**/internal/groups/**"
            - "**/internal/informer/**"
            - "**/internal/lease/**"
            - "**/internal/live/**"
            - "**/internal/metrics/**"
            - "**/internal/rules/**"
            - "**/internal/sources/**"
            - "**/internal/watches/**"
          deny:
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/controllers, desc: it is part of a program}
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/manifest, desc: it is part of a program}
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/plugin, desc: it is part of a program}
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/render, desc: it is part of a program}
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/report, desc: it is part of a program}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$', msg: a pure package is given the time}
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^(api|resourcemap|internal/(cause|health|kinds|member|observe|pacing|rollup|text|inventory|autogroup|document|warning|node|instant|apigroup))/
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
