image: web:1
password: MARKER-7c1d2a
# hook is when a Job runs, such as pre-upgrade.
hook: ""
hookPolicy: before-hook-creation
# extra names one more ConfigMap, and fillers counts further ones.
extra: ""
fillers: 0
job: false
# invalid has the API server refuse the Deployment, and quote the password.
invalid: false
# role names a ClusterRole.
role: ""
# jobImage is the Job's, if that is not image.
jobImage: ""
# mode is a variable of the Deployment.
mode: ""
maxUnavailable: 0
autoscaler: false
# worker is the image of a second Deployment, which reads workerSetting from a ConfigMap.
worker: ""
workerSetting: old
