# `kubectl delete -k` on this would delete the CRD, and with it every kpt
# inventory in the cluster. Remove the operator with `make undeploy`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../crd
  - ../manager
  - ../rbac
