apiVersion: v1
kind: Service
metadata:
  name: resourcegroup-operator
  namespace: resourcegroup-system
  labels:
    app.kubernetes.io/name: resourcegroup-operator
spec:
  clusterIP: None
  # An operator that is not ready has the most to tell.
  publishNotReadyAddresses: true
  selector:
    app.kubernetes.io/name: resourcegroup-operator
  ports:
    - name: metrics
      port: 8080
      targetPort: metrics
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: resourcegroup-operator
  namespace: resourcegroup-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: resourcegroup-operator
  endpoints:
    - port: metrics
      # Keeps "namespace" as the group's, and not the operator's.
      honorLabels: true
