name: Wait until it works
description: Waits for a Helm release, manifests, a Flux or Argo CD object or a ResourceGroup, and puts the verdict in the job's summary.
inputs:
  targets:
    description: What to wait for, such as helm/shop, with spaces or line breaks between several
  files:
    description: Files or directories of manifests, one on each line
  kustomize:
    description: A directory with a kustomization
  namespace:
    description: The namespace, if it is not the kubeconfig's
  timeout:
    description: How long to wait
    default: 5m
  stable-for:
    description: How long all must stay ready
  strict:
    description: Whether a warning fails the step
    default: "false"
  tail:
    description: How many lines to show of the log of a container at fault, or 0 for none
    default: "10"
runs:
  using: composite
  steps:
    # Inputs reach the script only through the environment, so none is ever read as shell.
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/hack/action.sh"'
      env:
        INPUT_TARGETS: ${{ inputs.targets }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_KUSTOMIZE: ${{ inputs.kustomize }}
        INPUT_NAMESPACE: ${{ inputs.namespace }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_STABLE_FOR: ${{ inputs.stable-for }}
        INPUT_STRICT: ${{ inputs.strict }}
        INPUT_TAIL: ${{ inputs.tail }}
