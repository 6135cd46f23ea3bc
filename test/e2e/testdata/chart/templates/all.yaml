apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  {{- with .Values.maxUnavailable }}
  strategy: {rollingUpdate: {maxUnavailable: {{ . }} }}
  {{- end }}
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
        - name: app
          image: {{ .Values.image }}
          {{- with .Values.mode }}
          env: [{name: MODE, value: {{ . }} }]
          {{- end }}
          {{- if .Values.invalid }}
          imagePullPolicy: {{ .Values.password }}
          {{- end }}
---
apiVersion: v1
kind: Secret
metadata:
  name: login
  annotations:
    helm.sh/resource-policy: keep
stringData:
  password: {{ .Values.password }}
{{- with .Values.extra }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ . }}
{{- end }}
{{- range until (int .Values.fillers) }}
---
apiVersion: v1
kind: {{ index (list "ConfigMap" "Secret" "ServiceAccount") (mod . 3) }}
metadata:
  name: filler-{{ . }}
{{- end }}
{{- if or .Values.hook .Values.job }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  {{- with .Values.hook }}
  annotations:
    helm.sh/hook: {{ . }}
    helm.sh/hook-delete-policy: {{ $.Values.hookPolicy }}
  {{- end }}
spec:
  {{- if .Values.job }}
  ttlSecondsAfterFinished: 0
  {{- end }}
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: app
          image: {{ .Values.jobImage | default .Values.image }}
{{- end }}
{{- with .Values.worker }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: worker
spec:
  strategy: {rollingUpdate: {maxUnavailable: 1}}
  selector:
    matchLabels: {app: worker}
  template:
    metadata:
      labels: {app: worker}
    spec:
      containers:
        - name: app
          image: {{ . }}
          envFrom: [{configMapRef: {name: worker}}]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: worker
data:
  SETTING: {{ $.Values.workerSetting }}
{{- end }}
{{- if .Values.autoscaler }}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: web
spec:
  maxReplicas: 2
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
{{- end }}
{{- with .Values.role }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ . }}
{{- end }}
