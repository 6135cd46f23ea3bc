package health

// conventions are the ways in which controllers report an object's health. Each returns the zero Verdict if it does not apply.
// They are tried in order. Clear failures come before Ready, and weaker signals count only if there is no Ready.
var conventions = []struct {
	name, doc string
	judge     func(subject) Verdict
}{
	{
		name: "kstatus conditions", judge: subject.stalledOrReconciling,
		doc: "`Stalled=True` gives Failed, and `Reconciling=True` gives InProgress.",
	},
	{
		name: "failure condition", judge: subject.failureCondition,
		doc: "A condition with a bad type is true, such as `Degraded=True`. That gives Failed, unless the reason says that it is " +
			"still starting. With `Ready=True`, a secondary failure such as `BackupFailed` is ignored, and so is a `SyncFailed` " +
			"that is older than Ready.",
	},
	{
		name: "failed phase", judge: subject.failedPhase,
		doc: "The main phase is bad, such as `phase: CreateFailed`. That gives Failed.",
	},
	{
		name: "stopped", judge: subject.stopped,
		doc: "The spec asks for it to be stopped, as with `suspend: true`, `runStrategy: Halted` or `replicas: 0`, and the status " +
			"agrees. That gives Current, though Ready is false. One that is stopped while its spec asks it to run is InProgress.",
	},
	{
		name: "main condition", judge: subject.mainCondition,
		doc: "Ready, Available, Healthy, Succeeded, Synced, Reconciled, Accepted, Admitted, Programmed, ResolvedRefs or Valid is not " +
			"true. That gives InProgress, or Failed if the reason is bad, the severity is Error, or the condition is a final " +
			"decision such as `Accepted=False`.",
	},
	{
		name: "run", judge: subject.run,
		doc: "The kind runs to completion, as a Backup or a TaskRun does, by its name or by a completion time in its schema. It is " +
			"InProgress until it completes, unless it has a schedule.",
	},
	{
		name: "rollout", judge: subject.rollout,
		doc: "A change is under way: `RollingOut=True`, `phase: Upgrading`, or a `currentVersion` that is not the `desiredVersion`. " +
			"That gives InProgress.",
	},
	{
		name: "replicas", judge: subject.replicas,
		doc: "A field such as `updatedReplicas` is below what is desired. That gives InProgress. Without `Ready=True`, so do too few " +
			"ready or available replicas.",
	},
	{
		name: "ready", judge: subject.ready,
		doc: "Ready is true. That gives Current, so the conventions below count only where there is no Ready.",
	},
	{
		name: "other conditions", judge: subject.otherConditions,
		doc: "A condition with a good type is false, such as `PodsHealthy=False`, or one with a busy type is true. That gives " +
			"InProgress, or Failed if the reason is bad. One that is false because its feature is disabled is ignored.",
	},
	{
		name: "error field", judge: subject.errorField,
		doc: "A field such as `errorMessage` is set, or a list has an item of level ERROR, and the main phase is not good. That " +
			"gives Failed.",
	},
	{
		name: "phase", judge: subject.phase,
		doc: "The main phase is busy, or another is busy or bad and the main one is not good. An unknown value is busy if the CRD's " +
			"schema lists a good one for that field. If a condition says ready or available and none disagrees, a mere ending in " +
			"-ing does not count, nor does another phase that is not about a rollout.",
	},
	{
		name: "nested status", judge: subject.nested,
		doc: "A part of the status, such as a listener or a rack, has conditions that report a problem. If nothing says that the " +
			"whole is healthy, the part's error fields, phase, replicas and flags count too.",
	},
	{
		name: "flag", judge: subject.flag,
		doc: "A boolean such as `ready` is false, which gives InProgress, or one such as `failed` is true, which gives Failed.",
	},
	{
		name: "no status", judge: subject.unreported,
		doc: "The CRD has a printer column for a condition or a state that is not written yet. That gives InProgress. If it only has " +
			"a status subresource, or the column is for another condition than Ready, that lasts for the object's first 10 s.",
	},
}

// byConvention returns the zero Verdict if none applies.
func (s subject) byConvention() (verdict Verdict, name string) {
	for _, c := range conventions {
		if verdict := c.judge(s); verdict.Status != "" {
			return verdict, c.name
		}
	}
	return Verdict{}, ""
}
