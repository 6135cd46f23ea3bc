# A member with no namespace is in the group's own.
apiVersion: kpt.dev/v1alpha1
kind: ResourceGroup
metadata:
  name: db
spec:
  resources:
    - {group: "", kind: Secret, namespace: "", name: db}
    - {group: "", kind: Service, namespace: "", name: db}
    - {group: apps, kind: StatefulSet, namespace: "", name: db}
---
apiVersion: kpt.dev/v1alpha1
kind: ResourceGroup
metadata:
  name: shop
spec:
  resources:
    - {group: "", kind: ConfigMap, namespace: "", name: web}
    - {group: "", kind: Service, namespace: "", name: web}
    - {group: apps, kind: Deployment, namespace: "", name: web}
    - {group: batch, kind: Job, namespace: "", name: migrate}
  subgroups:
    - {namespace: "", name: db}
