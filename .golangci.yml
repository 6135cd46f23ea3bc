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
    - lll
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
        engine:
          list-mode: strict
          files: ["**/api/**", "**/internal/engine/**", "!$test"]
          allow:
            - $gostd
            - github.com/agnivade/levenshtein
            - github.com/go-logr/logr
            - github.com/google/cel-go
            - github.com/google/uuid # Only to parse.
            - go.yaml.in/yaml/v3
            - k8s.io/api/
            - k8s.io/apimachinery/
            - k8s.io/component-helpers/
            - k8s.io/pod-security-admission/
            - sigs.k8s.io/cli-utils/pkg/kstatus/status
            - sigs.k8s.io/yaml
            - github.com/resourcegroup-operator/resourcegroup-operator/api/
            - github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/
          deny:
            - {pkg: context, desc: the engine never waits}
            - {pkg: math/rand, desc: pass random numbers in}
            - {pkg: net/http, desc: the engine makes no request}
            - {pkg: os, desc: the engine reads no file}
        not-the-operator:
          files: ["**/internal/watch/**", "**/internal/client/**", "**/internal/cli/**", "**/handler/**", "**/resourcemap/**"]
          deny:
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/operator/, desc: the plugin uses this code too}
        not-the-plugin:
          files: ["**/internal/watch/**", "**/internal/operator/**", "**/handler/**", "**/resourcemap/**", "**/controllers/**"]
          deny:
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/, desc: the operator uses this code too}
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/client/, desc: the operator uses this code too}
        below-the-plugin:
          files: ["**/internal/client/**", "**/readiness/**"]
          deny:
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/internal/cli/, desc: other tools use this code too}
        below-the-programs:
          files: ["**/internal/**", "!$test"]
          deny:
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/controllers, desc: it is the top layer}
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/readiness, desc: it is a top layer}
            - {pkg: github.com/resourcegroup-operator/resourcegroup-operator/test/, desc: it is for tests}
    forbidigo:
      forbid:
        - {pattern: '^time\.(Now|Since|Until|Sleep|After|AfterFunc|Tick|NewTimer|NewTicker)$', msg: pass the time in to the engine}
    errcheck:
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    lll:
      line-length: 140
      tab-width: 4
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      - linters: [forbidigo]
        path-except: ^(api|internal/engine)/
      - linters: [lll]
        path-except: ^internal/(engine|watch)/
      - linters: [lll]
        path: _test\.go$
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
