package v1alpha1

// The comments in this file and in reasons.go are the manual's reference. Run `make generate` after you change one.

// Annotations that you may set.
const (
	// AnnotationFailAfter, on a member or a group, is how long a hopeless cause must last before a member is Failed, or "never".
	AnnotationFailAfter = "rgstatus.dev/fail-after"
	// AnnotationMinUptime, on a member or a group, is how long a container with no readiness probe must run before it counts as ready.
	AnnotationMinUptime = "rgstatus.dev/min-uptime"
	// AnnotationIgnore, set to "true" on a member, leaves it out of the group's conditions. It keeps its entry.
	AnnotationIgnore = "rgstatus.dev/ignore"
	// AnnotationIgnoreMembers, on a group, does the same for the members that it lists with commas, whether or not they exist.
	// Each is `KIND/NAME` or `NAMESPACE/KIND/NAME`. If two kinds have the same name, write `KIND.GROUP`.
	AnnotationIgnoreMembers = "rgstatus.dev/ignore-members"
	// AnnotationIgnoreWarnings, on a member or a group, lists with commas the reasons of warnings that are not wanted.
	AnnotationIgnoreWarnings = "rgstatus.dev/ignore-warnings"
	// AnnotationAllowGroupsFrom lists with commas the namespaces, or `*`, whose groups may see an object. On a Namespace it covers
	// all that is in it.
	AnnotationAllowGroupsFrom = "rgstatus.dev/allow-groups-from"
	// AnnotationAutoGroup, set to "false" on a source or a namespace, opts it out of generated groups. It may also be a label.
	AnnotationAutoGroup = "rgstatus.dev/auto-group"
)

// Labels and annotations that we set.
const (
	// LabelSource is the label of a generated group, with the value helm, flux or argocd. The operator owns such a group's spec,
	// and may delete it.
	LabelSource = "rgstatus.dev/source"
	// AnnotationSourceObject is the `KIND/NAME` of a generated group's source, which is in the group's namespace.
	AnnotationSourceObject = "rgstatus.dev/source-object"
	// LabelDeployID is a label on a Helm revision. By it, `helm-rg` tells its own revision from another deploy's.
	LabelDeployID = "rgstatus.dev/deploy-id"
	// AnnotationRevision is on an Event. Its value is the group's revision at that time.
	AnnotationRevision = "rgstatus.dev/revision"
)

// Labels and annotations of kpt and Config Sync.
const (
	// LabelInventoryID is the label of a group that an applier maintains. Status writes are held back during its applies.
	LabelInventoryID = "cli-utils.sigs.k8s.io/inventory-id"
	// LabelManagedBy, a label set to ManagedByConfigSync, leaves a group to Config Sync's controller, unless you pass `--adopt-config-sync`.
	LabelManagedBy      = "app.kubernetes.io/managed-by"
	ManagedByConfigSync = "configmanagement.gke.io"
	// AnnotationStatus, set to StatusDisabled on a group, clears its status once, and its members are no longer watched.
	// Without an inventory id, `observedGeneration` stays current.
	AnnotationStatus = "configsync.gke.io/status"
	StatusDisabled   = "disabled"
	// AnnotationOwningInventory names the inventory that applied a member. It is compared with the group's id.
	AnnotationOwningInventory = "config.k8s.io/owning-inventory"
	// AnnotationSourceToken is the commit that Config Sync applied a member from. Its first 7 characters are the entry's `sourceHash`.
	AnnotationSourceToken = "configmanagement.gke.io/token"
	// AnnotationMutation, set to MutationIgnore, tells appliers not to update a member. Its entry then has the live status whatever
	// the actuation, and a Skipped Apply counts as successful.
	AnnotationMutation = "client.lifecycle.config.k8s.io/mutation"
	MutationIgnore     = "ignore"
)

// Conditions.
const (
	// ConditionReconciling is true on a group or an entry that is neither done nor failed, and ConditionStalled on one that has failed.
	// An entry that is not Current has one of the two, whose time is when the entry's status last changed.
	ConditionReconciling = "Reconciling"
	ConditionStalled     = "Stalled"
	// ConditionReady is true on a group whose members are all done. It is Unknown if all are done but some that cannot be read.
	// A group has these three first, in this order, because Config Sync's printer columns read them by position.
	// Conditions of other controllers come last, unchanged.
	ConditionReady = "Ready"
	// ConditionWarning is on an entry, its group and that group's parents, when something is wrong that does not affect Ready.
	ConditionWarning = "Warning"
	// ConditionTruncated, with the reason ReasonSizeLimit, is on a group whose entries were shortened or dropped to fit etcd.
	ConditionTruncated = "Truncated"
	// ConditionCustomHealth is on a group with members that the default rules did not judge. Its reason is ReasonPlainKstatus,
	// or ReasonHealthRule with the kinds as the message. The plugin reads it.
	ConditionCustomHealth = "CustomHealth"
	// ConditionFailAfter and ConditionMinUptime, with the reason ReasonFlag, are on a group whose operator has that flag set.
	// The message is its value. The plugin reads them.
	ConditionFailAfter = "FailAfter"
	ConditionMinUptime = "MinUptime"
	// ConditionIgnored, with the reason ReasonAnnotated, is on the entry of a member that is left out of the group's conditions.
	ConditionIgnored = "Ignored"
	// ConditionFailing is on the entry of a member with a failure, which began at the condition's time. With the reason ReasonMayHeal
	// the member is Failed after the grace period, and with ReasonFinal at once. The message identifies the attempt, so that a retry
	// does not restart the period.
	ConditionFailing = "Failing"
	// ConditionCause has what is wrong with the workloads of a custom resource, so that it outlives their Pods.
	ConditionCause = "Cause"
	// ConditionExpires, with the reason ReasonTTLAfterFinished, is on the entry of a complete Job. Its message is when the TTL ends,
	// so that the verdict outlives the Job.
	ConditionExpires = "Expires"
	// ConditionFailureExpires is the same for a Job that has failed. While that Job cannot be read, Stalled is Unknown and keeps the cause.
	ConditionFailureExpires = "FailureExpires"
	// ConditionSkipped, with the reason ReasonNotCreated, is on the entry of a member that Flux lists but does not create.
	// It is false for a member that did exist, and has been deleted.
	ConditionSkipped = "Skipped"
	// ConditionOwnershipOverlap is on an entry whose member the group's inventory does not own, which does not affect Ready.
	// It is true with the reason ReasonOverlap if another inventory does, and Unknown with the reason ReasonOwnerUnknown if none does.
	ConditionOwnershipOverlap = "OwnershipOverlap"

	ReasonSizeLimit        = "SizeLimit"
	ReasonPlainKstatus     = "PlainKstatus"
	ReasonHealthRule       = "HealthRule"
	ReasonFlag             = "Flag"
	ReasonAnnotated        = "Annotated"
	ReasonMayHeal          = "MayHeal"
	ReasonFinal            = "Final"
	ReasonTTLAfterFinished = "TTLAfterFinished"
	ReasonNotCreated       = "NotCreated"
	ReasonOverlap          = "Overlap"
	ReasonOwnerUnknown     = "Unknown"
)
