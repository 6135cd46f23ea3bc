apiVersion: v1
kind: ConfigMap
metadata:
  name: web
data:
  PGHOST: db
  PGUSER: postgres
---
apiVersion: v1
kind: Service
metadata:
  name: web
spec:
  selector: {app: web}
  ports:
    - port: 80
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: nginx:1.29
          envFrom:
            - configMapRef: {name: web}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: postgres:17
          command: [sh, -c, "until pg_isready; do sleep 2; done"]
          envFrom:
            - configMapRef: {name: web}
