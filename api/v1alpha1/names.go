package v1alpha1

// Labels and annotations on a group.
const (
	// LabelInventoryID marks a group that an applier maintains.
	LabelInventoryID = "cli-utils.sigs.k8s.io/inventory-id"
	// LabelManagedBy, set to ManagedByConfigSync, leaves a group to Config Sync's controller.
	LabelManagedBy      = "app.kubernetes.io/managed-by"
	ManagedByConfigSync = "configmanagement.gke.io"
	// AnnotationIgnoreMembers lists members to leave out of the roll-up, whether or not they exist.
	AnnotationIgnoreMembers = "rgstatus.dev/ignore-members"
	// AnnotationIgnoreWarnings, on a member or a group, lists the reasons of warnings that are not wanted.
	AnnotationIgnoreWarnings = "rgstatus.dev/ignore-warnings"
	// AnnotationStatus, set to StatusDisabled, turns a group's status off.
	AnnotationStatus = "configsync.gke.io/status"
	StatusDisabled   = "disabled"
)

// Labels and annotations for the groups that the operator generates.
const (
	// LabelSource marks a generated group. Its value is helm, flux or argocd.
	LabelSource = "rgstatus.dev/source"
	// AnnotationSourceObject is the KIND/NAME of a generated group's source, which is in the group's namespace.
	AnnotationSourceObject = "rgstatus.dev/source-object"
	// AnnotationAutoGroup, set to "false" on a source or a namespace, opts it out of generated groups. It may also be a label.
	AnnotationAutoGroup = "rgstatus.dev/auto-group"
)

// LabelDeployID is on a Helm release's record. By it, `helm-rg` tells its own revision from another deploy's.
const LabelDeployID = "rgstatus.dev/deploy-id"

// AnnotationRevision is on an Event. Its value is the group's revision at that time.
const AnnotationRevision = "rgstatus.dev/revision"

// Annotations on a group or on a member. The member's value wins. Each takes a duration.
const (
	// AnnotationFailAfter is how long a hopeless cause must last before a workload is Failed, or "never".
	AnnotationFailAfter = "rgstatus.dev/fail-after"
	// AnnotationMinUptime is how long a container with no readiness probe must run before it counts as ready.
	AnnotationMinUptime = "rgstatus.dev/min-uptime"
)

// Annotations on a member.
const (
	// AnnotationIgnore, set to "true", leaves a member out of the roll-up.
	AnnotationIgnore = "rgstatus.dev/ignore"
	// AnnotationAllowGroupsFrom lists the namespaces, or "*", whose groups may see a member. On a Namespace it covers all its objects.
	AnnotationAllowGroupsFrom = "rgstatus.dev/allow-groups-from"
	// AnnotationOwningInventory names the inventory that applied a member.
	AnnotationOwningInventory = "config.k8s.io/owning-inventory"
	// AnnotationSourceToken is the commit that Config Sync applied a member from.
	AnnotationSourceToken = "configmanagement.gke.io/token"
	// AnnotationMutation, set to MutationIgnore, tells appliers not to update a member.
	AnnotationMutation = "client.lifecycle.config.k8s.io/mutation"
	MutationIgnore     = "ignore"
)

// Condition types.
const (
	// ConditionReconciling is true on a group or entry that is neither ready nor failed.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true on a group or entry that has failed.
	ConditionStalled = "Stalled"
	// ConditionReady is true on a group whose members are all done.
	ConditionReady = "Ready"
	// ConditionTruncated is on a group whose entries were truncated to fit the size limit.
	ConditionTruncated = "Truncated"
	// ConditionCustomHealth is on a group with members that the default rules did not judge.
	ConditionCustomHealth = "CustomHealth"
	// ConditionExpires is on the entry of a complete Job. Its message is the time at which its TTL ends.
	ConditionExpires = "Expires"
	// ConditionFailureExpires is the same for a Job that has failed.
	ConditionFailureExpires = "FailureExpires"
	// ConditionFailing is on the entry of a member whose controller reports a failure. Its time is when that began, and its message identifies the attempt.
	ConditionFailing = "Failing"
	// ConditionCause has what is wrong with the workloads of a custom resource, so that it outlives their Pods.
	ConditionCause = "Cause"
	// ConditionSkipped is on the entry of a member that its tool lists, but does not create.
	ConditionSkipped = "Skipped"
	// ConditionWarning is on an entry, and on its group, when something is wrong that does not affect Ready.
	ConditionWarning = "Warning"
	// ConditionFailAfter and ConditionMinUptime are on a group whose operator has that flag set. The message is its value.
	ConditionFailAfter = "FailAfter"
	ConditionMinUptime = "MinUptime"
	// ConditionIgnored is on the entry of a member that is left out of the roll-up.
	ConditionIgnored = "Ignored"
	// ConditionOwnershipOverlap is on an entry whose member the group's inventory does not own.
	ConditionOwnershipOverlap = "OwnershipOverlap"
)

// Reasons of a group's conditions.
const (
	ReasonAllCurrent           = "AllCurrent"
	ReasonComponentFailed      = "ComponentFailed"
	ReasonComponentInProgress  = "ComponentInProgress"
	ReasonComponentNotFound    = "ComponentNotFound"
	ReasonComponentTerminating = "ComponentTerminating"
	ReasonComponentUnknown     = "ComponentUnknown"
	ReasonComponentNotApplied  = "ComponentNotApplied"
	ReasonSubgroupCycle        = "SubgroupCycle"
	ReasonApplyUnfinished      = "ApplyUnfinished"
	ReasonSizeLimit            = "SizeLimit"
	ReasonPlainKstatus         = "PlainKstatus"
	ReasonHealthRule           = "HealthRule"
	ReasonFlag                 = "Flag"
)

// Reasons of an entry whose member is absent or cannot be seen.
const (
	ReasonNotFound            = "NotFound"
	ReasonKindNotFound        = "KindNotFound"
	ReasonInvalidReference    = "InvalidReference"
	ReasonNotWatchable        = "NotWatchable"
	ReasonSyncing             = "Syncing"
	ReasonForbidden           = "Forbidden"
	ReasonAPIUnavailable      = "APIUnavailable"
	ReasonWatchFailed         = "WatchFailed"
	ReasonCrossNamespaceRef   = "CrossNamespaceRef"
	ReasonNamespaceNotWatched = "NamespaceNotWatched"
	ReasonOverLimit           = "OverLimit"
	ReasonTooSlow             = "TooSlow"
)

// Reasons of an entry that follow from its applier, its owner, or a subgroup's own status.
const (
	ReasonActuationPending = "ActuationPending"
	ReasonActuationSkipped = "ActuationSkipped"
	ReasonActuationFailed  = "ActuationFailed"
	ReasonAnnotated        = "Annotated"
	ReasonOverlap          = "Overlap"
	ReasonOwnerUnknown     = "Unknown"
	ReasonNotReported      = "NotReported"
	ReasonStatusDisabled   = "StatusDisabled"
)

// Reasons of an entry that follow from its member's health. Reasons that
// kstatus or the member's own controller gives are passed on as well.
const (
	ReasonTerminating           = "Terminating"
	ReasonNotReady              = "NotReady"
	ReasonUnreadableStatus      = "UnreadableStatus"
	ReasonGenerationNotObserved = "LatestGenerationNotObserved"
	ReasonNoStatus              = "NoStatus"
	ReasonPhase                 = "Phase"
	ReasonErrorReported         = "ErrorReported"
	ReasonRuleMatched           = "RuleMatched"
	ReasonRuleError             = "RuleError"
	ReasonJobRunning            = "JobRunning"
	ReasonSuspended             = "Suspended"
	ReasonTTLAfterFinished      = "TTLAfterFinished"
	ReasonPaused                = "Paused"
	ReasonNoAddress             = "NoAddress"
	ReasonClaimLost             = "ClaimLost"
	ReasonUnschedulable         = "Unschedulable"
	ReasonImagePullBackOff      = "ImagePullBackOff"
	ReasonCrashLoopBackOff      = "CrashLoopBackOff"
	ReasonContainerFailed       = "ContainerFailed"
	ReasonReplicaSetCreateError = "ReplicaSetCreateError"
)

// Reasons of a Helm release, or of a Flux or Argo CD object whose inventory is followed.
const (
	ReasonReleasePending      = "ReleasePending"
	ReasonReleaseFailed       = "ReleaseFailed"
	ReasonRolledBack          = "RolledBack"
	ReasonSyncRunning         = "SyncRunning"
	ReasonSyncFailed          = "SyncFailed"
	ReasonNotApplied          = "NotApplied"
	ReasonOutOfSync           = "OutOfSync"
	ReasonEmptyInventory      = "EmptyInventory"
	ReasonUnreadableInventory = "UnreadableInventory"
	ReasonInventoryTooLarge   = "InventoryTooLarge"
	ReasonOtherCluster        = "OtherCluster"
	ReasonSourceNotFollowed   = "SourceNotFollowed"
	ReasonSourceFailed        = "SourceFailed"
	ReasonDependencyFailed    = "DependencyFailed"
	ReasonTestFailed          = "TestFailed"
	ReasonSuperseded          = "Superseded"
	ReasonHookRunning         = "HookRunning"
	ReasonNotCreated          = "NotCreated"
)

// Reasons of the condition Failing.
const (
	ReasonMayHeal = "MayHeal"
	ReasonFinal   = "Final"
)

// Reasons that only preflight gives.
const (
	ReasonRefused           = "Refused"
	ReasonNamespaceNotFound = "NamespaceNotFound"
	ReasonNoDryRun          = "NoDryRun"
	ReasonFieldConflict     = "FieldConflict"
	ReasonUnknownField      = "UnknownField"
	ReasonHelmRefuses       = "HelmRefuses"
)

// Reasons of a warning. Most are known only to their check.
const (
	ReasonIgnoredNotReady    = "IgnoredNotReady"
	ReasonInvalidAnnotation  = "InvalidAnnotation"
	ReasonAutoscalerInactive = "AutoscalerInactive"
	ReasonResizeNotStarted   = "ResizeNotStarted"
)
