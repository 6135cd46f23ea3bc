package main

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"k8s.io/client-go/util/cert"

	"github.com/resourcegroup-operator/resourcegroup-operator/test/localcluster"
)

// checkCase is one fault that an application has many times over. In each manifest, "#" stands for the number of the copy.
type checkCase struct {
	// reason is what the first member of each copy must get, or the walk has not run the check.
	reason string
	// members are listed by the group, and others are only in the cluster.
	members, others []string
}

func object(apiVersion, kind, fields string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, metadata: {name: app-#, uid: %[2]s-#, generation: 1}, %s}", apiVersion, kind, fields)
}

func owned(apiVersion, kind, owner, fields string) string {
	return fmt.Sprintf(`{apiVersion: %s, kind: %s, metadata: {name: app-#, uid: %[2]s-#, labels: {app: app-#, part-of: shop}, creationTimestamp: "2026-01-01T00:00:00Z",
		ownerReferences: [{apiVersion: apps/v1, kind: %s, uid: %[3]s-#, controller: true}]}, %s}`, apiVersion, kind, owner, fields)
}

func podSpec(container string) string {
	return "spec: {containers: [{name: app, image: app, ports: [{containerPort: 80}], " + container + "}]}"
}

func appDeployment(spec, container, status string) string {
	return object("apps/v1", "Deployment", "spec: {"+spec+"template: {metadata: {labels: {app: app-#, part-of: shop}}, "+podSpec(container)+"}}, status: "+status)
}

func appService(selector, port string) string {
	return object("v1", "Service", "spec: {selector: {part-of: shop, "+selector+"}, ports: [{port: 80, "+port+"}]}")
}

func appPolicy() string {
	return object("networking.k8s.io/v1", "NetworkPolicy", "spec: {podSelector: {matchLabels: {part-of: shop, app: app-#}}, ingress: [{ports: [{port: 81}]}]}")
}

// walkedAt is the time of each walk. The times in the manifests are shortly before it.
func walkedAt() time.Time { return time.Date(2026, 1, 1, 0, 9, 0, 0, time.UTC) }

func checkCases() []checkCase { return slices.Concat(wiringCases(), stateCases(), causeCases()) }

func ready(container string) string {
	return appDeployment("", container, localcluster.Available(1, 1))
}

// pods adds the ReplicaSet and the Pod of a Deployment to some manifests.
func pods(container, status string, more ...string) []string {
	return append(more, owned("apps/v1", "ReplicaSet", "Deployment", "spec: {replicas: 1}"), owned("v1", "Pod", "ReplicaSet", podSpec(container)+", status: "+status))
}

func wiringCases() []checkCase {
	web, front, pod := ready(""), appService("app: app-#", ""), owned("v1", "Pod", "ReplicaSet", podSpec("")+", status: "+podReady)
	ingress := func(spec string) string { return object("networking.k8s.io/v1", "Ingress", "spec: {"+spec+"}") }
	autoscaler := func(target string) string {
		return object("autoscaling/v2", "HorizontalPodAutoscaler", "spec: {scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: "+target+
			"}, metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization}}}]}")
	}
	binding := func(fields string) string { return object("rbac.authorization.k8s.io/v1", "RoleBinding", fields) }
	worker := `{apiVersion: apps/v1, kind: Deployment, metadata: {name: worker-#, generation: 1}, status: ` + localcluster.Available(1, 1) +
		`, spec: {template: {metadata: {labels: {app: app-#, part-of: shop}}, spec: {containers: [{name: a, image: worker}]}}}}`
	certificate, _, _ := cert.GenerateSelfSignedCertKey("other.test", nil, nil) // Without one, the case fails.
	secret := object("v1", "Secret", "type: kubernetes.io/tls, data: {tls.crt: "+base64.StdEncoding.EncodeToString(certificate)+"}")
	return []checkCase{
		{"BlockedByPolicy", []string{front, web, appPolicy()}, nil},
		{"NoPodsSelected", []string{appService("app: ap-#", ""), web}, []string{pod}},
		{"TargetPortNotFound", []string{appService("app: app-#", "targetPort: http"), web}, []string{pod}},
		{"ProtocolMismatch", []string{appService("app: app-#", "protocol: UDP"), web}, []string{pod}},
		{"MixedBackends", []string{front, web, worker}, nil},
		{"ScaledToZero", []string{front, appDeployment("replicas: 0, ", "", localcluster.Available(1, 0))}, []string{autoscaler("other-#")}},
		{"BackendNotFound", []string{ingress("defaultBackend: {service: {name: ap-#}}"), front, web}, nil},
		{"IngressClassNotFound", []string{ingress("ingressClassName: class-#")}, nil},
		{"TLSSecretNotFound", []string{ingress("tls: [{secretName: ap-#}]"), object("v1", "Secret", "")}, nil},
		{"CertificateMismatch", []string{ingress("tls: [{secretName: app-#, hosts: [app-#.test]}]")}, []string{secret}},
		{"AddressNotFound", []string{ready("env: [{name: DB_URL, value: 'http://ap-#'}]"), front}, nil},
		{"ReferenceNotFound", []string{ready("env: [{name: A, valueFrom: {configMapKeyRef: {name: app-#, key: kye}}}]"), object("v1", "ConfigMap", "data: {key: a}")}, nil},
		{"TargetNotFound", []string{autoscaler("ap-#"), web}, nil},
		{"TargetNotFound", []string{object("policy/v1", "PodDisruptionBudget", "spec: {selector: {matchLabels: {part-of: shop, app: ap-0000}}}, status: {observedGeneration: 1}"), web}, []string{pod}},
		{"RequestMissing", []string{autoscaler("app-#"), web}, nil},
		{"RoleNotFound", []string{binding("roleRef: {kind: Role, name: ap-#}"), object("rbac.authorization.k8s.io/v1", "Role", "")}, nil},
		{"SubjectNotFound", []string{binding("subjects: [{kind: ServiceAccount, namespace: shop, name: ap-#}]"), object("v1", "ServiceAccount", "")}, nil},
	}
}

func stateCases() []checkCase {
	const (
		reads    = "envFrom: [{configMapRef: {name: app-#}}]"
		changed  = `{apiVersion: v1, kind: ConfigMap, metadata: {name: app-#, managedFields: [{time: "2026-01-01T00:05:00Z", fieldsV1: {"f:data": {"f:a": {}}}}]}}`
		enforces = `{apiVersion: v1, kind: Namespace, metadata: {name: shop, labels: {pod-security.kubernetes.io/enforce: restricted}}}`
		crashed  = `"restartCount": 3, "lastState": {"terminated": {"exitCode": 1, "startedAt": "2026-01-01T00:00:00Z", "finishedAt": "2026-01-01T00:05:00Z"}}, "state"`
	)
	cronJob := object("batch/v1", "CronJob", `status: {lastScheduleTime: "2026-01-01T00:00:00Z"}`+", spec: {jobTemplate: {spec: {template: {"+podSpec("")+"}}}}")
	run := func(status string) string { return owned("batch/v1", "Job", "CronJob", "status: "+status) }
	unable := func(condition, reason string) string {
		return `status: {observedGeneration: 1, conditions: [{type: ` + condition + `, status: "False", reason: ` + reason + `, lastTransitionTime: "2026-01-01T00:00:00Z"}]}`
	}
	return []checkCase{
		{"LastRunFailed", []string{cronJob}, []string{run(localcluster.JobFailed)}},
		{"RunStuck", []string{cronJob}, []string{run("{active: 1}"), owned("v1", "Pod", "Job", podSpec("")+", status: "+podWithoutImage)}},
		{"ConfigChanged", []string{ready(reads)}, pods(reads, podReady, changed)},
		{"RepeatedCrashes", []string{ready("")}, pods("", strings.Replace(podReady, `"state"`, crashed, 1))},
		{"PodSecurityViolation", []string{ready("")}, []string{enforces}},
		{"OutdatedPods", []string{object("apps/v1", "StatefulSet",
			"spec: {replicas: 1, updateStrategy: {type: OnDelete}, template: {}}, status: {observedGeneration: 1, replicas: 1, readyReplicas: 1, availableReplicas: 1}")}, nil},
		{"ResizeNotStarted", []string{object("v1", "PersistentVolumeClaim", "spec: {resources: {requests: {storage: 8Gi}}}, status: {phase: Bound, capacity: {storage: 3Gi}}")}, nil},
		{"AutoscalerInactive", []string{object("autoscaling/v2", "HorizontalPodAutoscaler",
			"spec: {scaleTargetRef: {name: app-#}}, "+unable("ScalingActive", "FailedGetResourceMetric")), ready("")}, nil},
		{"BudgetNotComputed", []string{object("policy/v1", "PodDisruptionBudget", unable("DisruptionAllowed", "SyncFailed"))}, nil},
	}
}

func causeCases() []checkCase {
	unready := appDeployment("", "", localcluster.Unavailable(1))
	waiting := func(reason, message string) string {
		return fmt.Sprintf("{phase: Pending, containerStatuses: [{name: app, state: {waiting: {reason: %s, message: %q}}}]}", reason, message)
	}
	event := func(kind, reason, message string) string {
		return object("v1", "Event", fmt.Sprintf("type: Warning, involvedObject: {kind: %s, name: app-#, uid: %[1]s-#}, reason: %s, message: %q", kind, reason, message))
	}
	// A custom resource owns nothing unless its UID is a real one.
	asWidget := strings.NewReplacer("apps/v1", "bench.test/v1", "Widget-#", "00000000-0000-0000-0000-00000000#")
	const (
		crashes       = "{phase: Running, containerStatuses: [{name: app, restartCount: 3, lastState: {terminated: {exitCode: 1}}, state: {waiting: {reason: CrashLoopBackOff}}}]}"
		failsProbe    = `{phase: Running, containerStatuses: [{name: app, state: {running: {startedAt: "2026-01-01T00:00:00Z"}}}]}`
		unschedulable = `{phase: Pending, conditions: [{type: PodScheduled, status: "False", reason: Unschedulable, message: "0/3 nodes are available: 3 Insufficient cpu."}]}`
		overQuota     = `{observedGeneration: 1, conditions: [{type: ReplicaFailure, status: "True", reason: FailedCreate, message: "exceeded quota: q, requested: pods=1, limited: pods=1"}]}`
	)
	return []checkCase{
		{"ImagePullBackOff", []string{unready}, pods("", podWithoutImage)},
		{"CrashLoopBackOff", []string{unready, appService("app: app-#", "")}, pods("env: [{name: DB, value: app-#}]", crashes)},
		{"CreateContainerConfigError", []string{unready}, pods("", waiting("CreateContainerConfigError", `secret "ap-#" not found`), object("v1", "Secret", ""))},
		{"FailedMount", []string{unready}, pods("", waiting("ContainerCreating", ""), event("Pod", "FailedMount", `configmap "ap-#" not found`))},
		{"Unhealthy", []string{unready}, pods("readinessProbe: {tcpSocket: {port: 80}}", failsProbe, event("Pod", "Unhealthy", "Readiness probe failed: refused"))},
		{"Unschedulable", []string{unready}, pods("resources: {requests: {cpu: 64}}", unschedulable)},
		{"FailedCreate", []string{appDeployment("", "", overQuota)}, nil},
		{"FailedBinding", []string{object("v1", "PersistentVolumeClaim", "spec: {storageClassName: class-#}, status: {phase: Pending}")}, nil},
		{"BackoffLimitExceeded", []string{object("batch/v1", "Job", "status: "+localcluster.JobFailed)},
			[]string{owned("v1", "Pod", "Job", podSpec("")+", status: {phase: Failed, containerStatuses: [{name: app, state: {terminated: {exitCode: 3}}}]}")}},
		{"ImagePullBackOff", []string{asWidget.Replace(object("bench.test/v1", "Widget", `status: {conditions: [{type: Ready, status: "False"}]}`))},
			[]string{asWidget.Replace(owned("v1", "Pod", "Widget", podSpec("")+", status: "+podWithoutImage))}},
	}
}
