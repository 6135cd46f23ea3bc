# The default install, less the ResourceGroup CRD: for a cluster where kpt or
# Config Sync has installed its own. docs/adopting.md says when to prefer this.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../default
patches:
  - patch: |
      $patch: delete
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata:
        name: resourcegroups.kpt.dev
