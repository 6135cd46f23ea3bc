package workload

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/resourcegroup-operator/resourcegroup-operator/internal/engine/fields"
)

func init() {
	template := func(root fields.Map) fields.Map {
		return root.Child("spec").Child("jobTemplate").Child("spec").Child("template")
	}
	kinds["CronJob.batch"] = kind{lifetime: Scheduled, template: template, read: readCronJob}
}

func readCronJob(b *base, obj *unstructured.Unstructured) Workload {
	spec, status := fields.SpecAndStatus(obj.Object)
	b.spec.IsIdle = spec.Text("suspend") == "true"
	b.spec.WaitsForBrokenPods = spec.Text("concurrencyPolicy") == "Forbid"
	b.progress.IsFinished = !status.Time("lastScheduleTime").After(status.Time("lastSuccessfulTime"))
	return b
}
