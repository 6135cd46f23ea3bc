apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - operator.yaml
  - leader-election.yaml
  - flowschema.yaml
  - crds.yaml
  - metrics-auth.yaml
  - users.yaml
configurations:
  - kustomizeconfig.yaml
