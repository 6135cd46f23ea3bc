apiVersion: v1
kind: ConfigMap
metadata:
  name: shop
  annotations:
    config.kubernetes.io/function: |
      exec:
        path: ./kubectl-rg
data:
  subgroups: db
