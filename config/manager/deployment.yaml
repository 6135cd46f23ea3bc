apiVersion: apps/v1
kind: Deployment
metadata:
  name: resourcegroup-operator
  namespace: resourcegroup-system
  labels:
    app.kubernetes.io/name: resourcegroup-operator
    app.kubernetes.io/instance: main
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: resourcegroup-operator
      app.kubernetes.io/instance: main
  template:
    metadata:
      labels:
        app.kubernetes.io/name: resourcegroup-operator
        app.kubernetes.io/instance: main
    spec:
      serviceAccountName: resourcegroup-operator
      terminationGracePeriodSeconds: 15
      securityContext:
        runAsNonRoot: true
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: operator
          image: resourcegroup-operator:dev
          imagePullPolicy: IfNotPresent
          args:
            - --leader-elect
          ports:
            - name: metrics
              containerPort: 8080
            - name: probes
              containerPort: 8081
          # Work that is stuck harms only its own groups. So restart only after 11 minutes, when the kubelet adds no back-off.
          livenessProbe:
            httpGet:
              path: /healthz
              port: probes
            initialDelaySeconds: 15
            periodSeconds: 20
            failureThreshold: 33
          readinessProbe:
            httpGet:
              path: /readyz
              port: probes
            periodSeconds: 5
          # docs/operating.md gives the sizing. Raise GOMEMLIMIT together with the limit.
          env:
            - name: GOMEMLIMIT
              value: 400MiB
          resources:
            requests:
              cpu: 100m
              memory: 96Mi
            limits:
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
