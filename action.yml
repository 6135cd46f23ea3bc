name: Wait until it works
description: Runs Helm, or waits for a Helm release, manifests, a Flux or Argo CD object or a ResourceGroup, and puts the verdict in the job's summary.
inputs:
  command:
    description: wait, helm to deploy and watch, or preflight to check a release, files or a kustomization before they are applied
    default: wait
  args:
    description: Helm's arguments for helm or preflight, such as upgrade --install shop ./chart. Quotes group words, and nothing else is read as shell
  offline:
    description: Whether preflight is to use no cluster
  targets:
    description: What to wait for, such as helm/shop, with spaces or line breaks between several
  files:
    description: Files or directories of manifests, one on each line
  kustomize:
    description: A directory with a kustomization
  namespace:
    description: The namespace, if it is not the kubeconfig's
  timeout:
    description: How long to wait, if not 5m
  revision:
    description: The commit, tag, digest or chart version that Flux or Argo CD must have tried
  stable-for:
    description: How long all must stay ready
  strict:
    description: Whether a warning fails the step
    default: "false"
  tail:
    description: How many lines to show of the log of a container at fault. By default, the summary has none
outputs:
  exit-code:
    description: 0 if it passed, 1 if it failed, 2 at the timeout, 3 if it could not tell, and 4 if a rollback has failed too
    value: ${{ steps.run.outputs.exit-code }}
  result:
    description: The same as a word, which is Passed, Failed, TimedOut, Unknown, UndoFailed or Interrupted
    value: ${{ steps.run.outputs.result }}
  verdict:
    description: The Markdown of the job's summary, for a comment on a pull request
    value: ${{ steps.run.outputs.verdict }}
runs:
  using: composite
  steps:
    - id: find
      shell: bash
      run: command -v kubectl-rg || command -v go || echo "needs-go=true" >>"$GITHUB_OUTPUT"
    # The plugin is built with the Go that go.mod asks for, which any recent Go fetches.
    - if: steps.find.outputs.needs-go == 'true'
      uses: actions/setup-go@v5
      with:
        go-version: "1.26.x"
        cache: false
    # Inputs reach the script only through the environment, so none is ever read as shell.
    - id: run
      shell: bash
      run: 'exec "$GITHUB_ACTION_PATH/hack/action.sh"'
      env:
        INPUT_COMMAND: ${{ inputs.command }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_OFFLINE: ${{ inputs.offline }}
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_KUSTOMIZE: ${{ inputs.kustomize }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_REVISION: ${{ inputs.revision }}
        INPUT_STABLE_FOR: ${{ inputs.stable-for }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_TAIL: ${{ inputs.tail }}
