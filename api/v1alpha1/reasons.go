package v1alpha1

// Reasons of a group. Reconciling, Stalled and Ready share one, which is about the worst member. Ready's message has at most 256 bytes:
// the count of ready members, the worst one with its cause, and how many more are not done. The reasons are listed worst first.
// In a tie, a likely cause goes before a likely symptom, and then the first in the spec.
const (
	// ReasonSubgroupCycle means that a subgroup lists this group, directly or through others. The group is Stalled.
	ReasonSubgroupCycle = "SubgroupCycle"
	// ReasonComponentFailed means that a member is Failed. The group is Stalled.
	ReasonComponentFailed = "ComponentFailed"
	// ReasonApplyUnfinished means that some member's actuation is Pending. An apply is running, or was interrupted and must be run again.
	ReasonApplyUnfinished = "ApplyUnfinished"
	// ReasonComponentNotApplied means that the applier has skipped a member, or has failed to apply or delete it.
	ReasonComponentNotApplied = "ComponentNotApplied"
	// ReasonComponentNotFound, ReasonComponentInProgress, ReasonComponentTerminating and ReasonComponentUnknown mean that the worst
	// member has that status.
	ReasonComponentNotFound    = "ComponentNotFound"
	ReasonComponentInProgress  = "ComponentInProgress"
	ReasonComponentTerminating = "ComponentTerminating"
	ReasonComponentUnknown     = "ComponentUnknown"
	// ReasonAllCurrent means that every member is done: Current, or NotFound after its applier has deleted it. An empty group has it too.
	ReasonAllCurrent = "AllCurrent"
)

// Reasons of a member that cannot be read.
const (
	// ReasonKindNotFound means that the API server does not serve the kind. A CRD is missing, or the reference is misspelt.
	ReasonKindNotFound = "KindNotFound"
	// ReasonInvalidReference means that the reference is malformed or ambiguous. The message says how to write it. Whatever has one
	// meaning is accepted: a kind in lower case or in the plural, the group `v1`, `core` or `apps/v1`, a namespace on a cluster-scoped
	// kind, and a member that is listed twice.
	ReasonInvalidReference = "InvalidReference"
	// ReasonNotWatchable means that the kind does not support list and watch.
	ReasonNotWatchable = "NotWatchable"
	// ReasonSyncing means that the kind, or the HealthRules, are still being listed.
	ReasonSyncing = "Syncing"
	// ReasonForbidden means that a permission to list and watch is missing. The message names it.
	ReasonForbidden = "Forbidden"
	// ReasonAPIUnavailable means that an aggregated API is down. See `kubectl get apiservices`.
	ReasonAPIUnavailable = "APIUnavailable"
	// ReasonWatchFailed is for any other error, such as a conversion webhook that is down or an API server that is overloaded.
	ReasonWatchFailed = "WatchFailed"
	// ReasonCrossNamespaceRef and ReasonNamespaceNotWatched mean that the group may not see the member's namespace.
	// A member that has not consented is NotFound, whether or not it exists.
	ReasonCrossNamespaceRef   = "CrossNamespaceRef"
	ReasonNamespaceNotWatched = "NamespaceNotWatched"
	// ReasonOverLimit means that the object is beyond a limit, which the message names.
	ReasonOverLimit = "OverLimit"
	// ReasonTooSlow means that the operator takes too long over the object, its source or its group. Please report it, with the log.
	ReasonTooSlow = "TooSlow"
)

// Reasons of a member's own status. A member may also have a reason from kstatus, such as LessAvailable, or from its own conditions.
// A subgroup's entry has the subgroup's reason. Text from a member is cut to 512 bytes, and loses its control characters.
const (
	// ReasonTerminating means that the object is being deleted. The message names its finalizers, the Pods that still use a claim or are
	// still stopping, and for a namespace the kinds that are left or the API that is down.
	ReasonTerminating = "Terminating"
	// ReasonGenerationNotObserved means that its controller has not seen the present spec, and ReasonNoStatus that it has written no status.
	ReasonGenerationNotObserved = "LatestGenerationNotObserved"
	ReasonNoStatus              = "NoStatus"
	// ReasonPhase is for a verdict from a phase, ReasonErrorReported from an error field, and ReasonNotReady from a boolean field or
	// a condition that has no reason.
	ReasonPhase         = "Phase"
	ReasonErrorReported = "ErrorReported"
	ReasonNotReady      = "NotReady"
	// ReasonUnreadableStatus means that the status has a structure that cannot be parsed.
	ReasonUnreadableStatus = "UnreadableStatus"
	// ReasonRuleMatched means that a rule has decided and the object gives no reason, and ReasonRuleError that a rule cannot be evaluated.
	ReasonRuleMatched = "RuleMatched"
	ReasonRuleError   = "RuleError"
	// ReasonSuspended and ReasonPaused mean that a Job, a Deployment or a custom resource waits for a person. A Rollout also says at which
	// step, and whether it must be promoted. On a Flux object, ReasonSuspended is a warning that it or its repository applies no changes.
	ReasonSuspended = "Suspended"
	ReasonPaused    = "Paused"
	// ReasonNoAddress means that a load balancer has no address, and ReasonClaimLost that a claim has lost its volume.
	ReasonNoAddress = "NoAddress"
	ReasonClaimLost = "ClaimLost"
	// ReasonActuationPending, ReasonActuationSkipped and ReasonActuationFailed mean that the object is healthy, but may not have the
	// spec that its applier intended.
	ReasonActuationPending = "ActuationPending"
	ReasonActuationSkipped = "ActuationSkipped"
	ReasonActuationFailed  = "ActuationFailed"
	// ReasonNotReported means that a subgroup's status is older than its spec, and ReasonStatusDisabled that it is turned off.
	ReasonNotReported    = "NotReported"
	ReasonStatusDisabled = "StatusDisabled"
	// ReasonIgnoredNotReady is the warning of a member that is ignored, and is not Current.
	ReasonIgnoredNotReady = "IgnoredNotReady"
)

// Reasons of a Helm, Flux or Argo CD source.
const (
	// ReasonReleasePending means that Helm is at work or was killed, and ReasonReleaseFailed that its last operation has failed.
	// After Helm's default timeout of 5 minutes, the message of a pending release has the command that frees it.
	ReasonReleasePending = "ReleasePending"
	ReasonReleaseFailed  = "ReleaseFailed"
	// ReasonRolledBack warns that what runs is a rollback from a revision that failed, or onto one. A rollback during a wait fails that wait.
	ReasonRolledBack = "RolledBack"
	// ReasonTestFailed warns that `helm test` has failed. For a HelmRelease it is a failure.
	ReasonTestFailed = "TestFailed"
	// ReasonHookRunning means that a hook which is a Pod has not finished.
	ReasonHookRunning = "HookRunning"
	// ReasonSyncRunning and ReasonSyncFailed are about Argo CD's sync, and ReasonOutOfSync means that it has not synced yet.
	// If it will not do so by itself, that is only a warning, which names the objects.
	ReasonSyncRunning = "SyncRunning"
	ReasonSyncFailed  = "SyncFailed"
	ReasonOutOfSync   = "OutOfSync"
	// ReasonSourceFailed and ReasonDependencyFailed mean that Flux cannot start, because a repository, a chart or an object in
	// `dependsOn` has failed. The message has that object's cause. If nothing new is waiting, this is only a warning.
	ReasonSourceFailed     = "SourceFailed"
	ReasonDependencyFailed = "DependencyFailed"
	// ReasonNotApplied means that the change which was asked for is not what runs.
	ReasonNotApplied = "NotApplied"
	// ReasonSuperseded means that a later revision has been applied over that of `wait --revision`, and has changed what runs.
	ReasonSuperseded = "Superseded"
	// ReasonEmptyInventory means that the source lists no objects, often because its path is wrong.
	ReasonEmptyInventory = "EmptyInventory"
	// ReasonUnreadableInventory means that Helm's record is corrupt, or that an entry names no object. Deploy again.
	ReasonUnreadableInventory = "UnreadableInventory"
	// ReasonInventoryTooLarge means that the source is beyond a limit. Split the application.
	ReasonInventoryTooLarge = "InventoryTooLarge"
	// ReasonOtherCluster means that the source deploys to another cluster. Opt it out of generated groups.
	ReasonOtherCluster = "OtherCluster"
	// ReasonSourceNotFollowed means that the operator runs without that tool in `--auto-groups`, or cannot write the group's spec.
	ReasonSourceNotFollowed = "SourceNotFollowed"
)

// Reasons that only preflight gives.
const (
	// ReasonRefused means that the API server, a LimitRange or a quota would refuse an object or its Pods.
	ReasonRefused = "Refused"
	// ReasonNamespaceNotFound means that neither the cluster nor the files have the object's namespace.
	ReasonNamespaceNotFound = "NamespaceNotFound"
	// ReasonNoDryRun says what could not be tried, and why.
	ReasonNoDryRun = "NoDryRun"
	// ReasonFieldConflict means that another manager holds a field that Helm 4 applies, as `kubectl scale` does with the replicas.
	ReasonFieldConflict = "FieldConflict"
	// ReasonUnknownField warns that Helm's client-side apply would succeed, and lose a field that the kind does not have.
	ReasonUnknownField = "UnknownField"
	// ReasonHelmRefuses means that Helm itself would stop, as for a template that fails. Its own words may quote a value, so they
	// go only to standard error.
	ReasonHelmRefuses = "HelmRefuses"
)

// Reasons that their checks describe, and that other packages know too.
const (
	ReasonNotFound              = "NotFound"
	ReasonJobRunning            = "JobRunning"
	ReasonUnschedulable         = "Unschedulable"
	ReasonImagePullBackOff      = "ImagePullBackOff"
	ReasonCrashLoopBackOff      = "CrashLoopBackOff"
	ReasonContainerFailed       = "ContainerFailed"
	ReasonReplicaSetCreateError = "ReplicaSetCreateError"
	ReasonInvalidAnnotation     = "InvalidAnnotation"
	ReasonAutoscalerInactive    = "AutoscalerInactive"
	ReasonResizeNotStarted      = "ResizeNotStarted"
)
