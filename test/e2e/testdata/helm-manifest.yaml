---
# Source: shop/templates/empty.yaml
---
# Source: shop/templates/config.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: web
  labels:
    app.kubernetes.io/managed-by: Helm
---
# Source: shop/templates/service.yaml
apiVersion: v1
kind: Service
metadata:
  name: web
---
# Source: shop/templates/hook.yaml
apiVersion: batch/v1
kind: Job
metadata:
  generateName: upgrade-
  annotations:
    helm.sh/hook: pre-upgrade
