package health

import "testing"

// expectOfWidgets takes the fields of a status.
func expectOfWidgets(t *testing.T, byStatus map[string]string) {
	t.Helper()
	cases := map[string]string{}
	for status, want := range byStatus {
		cases["x.test/v1 Widget status: {"+status+"}"] = want
	}
	expect(t, &Rules{}, Traits{}, cases)
}

func TestConventions(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"observedGeneration: '1'":   "InProgress (convention: generation)",
		"observedGeneration: '2'":   "Current",
		"observedGeneration: 5f7d9": "Current",
		"conditions: [{type: Ready, status: 'True', observedGeneration: 1}]":                   "InProgress (convention: generation)",
		"conditions: [Ready=True, Reconciling=True]":                                           "InProgress (convention: kstatus conditions)",
		"conditions: [Ready=True, Degraded=True]":                                              "Failed (convention: failure condition)",
		"conditions: [Ready=True, LastBackupFailed=True]":                                      "Current",
		"conditions: [InvalidSpec=True]":                                                       "Failed InvalidSpec",
		"conditions: [NoErrors=True, Degraded=False]":                                          "Current",
		"phase: CREATE_FAILED, message: no room":                                               "Failed phase is CREATE_FAILED: no room",
		"health: {status: Degraded}":                                                           "Failed (convention: failed phase)",
		"conditions: [Ready=True, Synced=False/Waiting]":                                       "InProgress (convention: main condition)",
		"conditions: [Ready=False/TLSError]":                                                   "Failed TLSError",
		"conditions: [Ready=False/Creating]":                                                   "InProgress Creating",
		"conditions: [Succeeded=Unknown/Running]":                                              "InProgress",
		"conditions: [Accepted=False/NoMatch]":                                                 "Failed",
		"conditions: [Ready=False, Ready=True]":                                                "Current",
		"phase: Scaling, conditions: [Ready=True]":                                             "Current (convention: ready)",
		"conditions: [PodsReady=False]":                                                        "InProgress (convention: other conditions)",
		"conditions: [Upgrading=True]":                                                         "InProgress Upgrading",
		"conditions: [Progressing=True/NewReplicaSetAvailable]":                                "Current",
		"conditions: [UpToDate=False/ApplyError]":                                              "Failed",
		"error: {message: no volume}":                                                          "Failed no volume",
		"state: NotReady":                                                                      "InProgress (convention: phase)",
		"updateStatus: expanding":                                                              "InProgress",
		"phase: Running, backupState: Failed":                                                  "Current",
		"lastState: Failed":                                                                    "Current",
		"state: Paused":                                                                        "Current",
		"ready: false":                                                                         "InProgress (convention: flag)",
		"replicas: '3', readyReplicas: '2'":                                                    "InProgress Ready: 2/3",
		"replicas: 3, unavailableReplicas: 3":                                                  "InProgress Available: 0/3",
		"parents: [{conditions: [Accepted=True]}, {conditions: [ResolvedRefs=False]}]":         "Failed (convention: nested status)",
		"ancestors: [{conditions: [{type: Accepted, status: 'True', observedGeneration: 1}]}]": "InProgress LatestGenerationNotObserved",
		"statuses: {east: {state: Rejected}}":                                                  "Failed",
		"history: [{conditions: [Failed=True]}]":                                               "Current",
		"conditions: {Ready: true}":                                                            "Unknown UnreadableStatus",
	})
}

func TestNoStatusDependsOnTheCRD(t *testing.T) {
	traits := func(version string) Traits {
		return TraitsOf(parse(t, "apiextensions.k8s.io/v1 CustomResourceDefinition spec: {versions: [{name: v1, "+version+"}]}"), "v1")
	}
	column := traits(`additionalPrinterColumns: [{jsonPath: ".status.conditions[?(@.type == 'Ready')].status"}]`)
	expect(t, &Rules{}, column, map[string]string{
		"x.test/v1 Widget": "InProgress NoStatus", "x.test/v1 Widget status: {conditions: [Synced=True]}": "InProgress NoStatus",
	})
	expect(t, &Rules{}, traits("subresources: {status: {}}"), map[string]string{"x.test/v1 Widget": "InProgress", "x.test/v1 Widget status: {a: 1}": "Current"})
	expect(t, &Rules{}, traits("served: true"), map[string]string{"x.test/v1 Widget": "Current"})
}

func TestCRDSaysWhereTheStateIs(t *testing.T) {
	traits := func(version string) Traits {
		return TraitsOf(parse(t, "apiextensions.k8s.io/v1 CustomResourceDefinition spec: {versions: [{name: v1, "+version+"}]}"), "v1")
	}
	withStatus := func(field string) Traits {
		return traits("schema: {openAPIV3Schema: {properties: {status: {properties: {" + field + ": {}}}}}}")
	}
	expect(t, &Rules{}, traits("additionalPrinterColumns: [{name: Status, type: string, jsonPath: .status.cluster.mode}]"), map[string]string{
		"x.test/v1 Widget": "InProgress NoStatus",
		"x.test/v1 Widget status: {cluster: {mode: Broken}}":  "Failed cluster.mode is Broken",
		"x.test/v1 Widget status: {cluster: {mode: Primary}}": "Current",
	})
	listed := traits("additionalPrinterColumns: [{name: Phase, type: string, jsonPath: .status.phase}], " +
		"schema: {openAPIV3Schema: {properties: {status: {properties: {phase: {enum: [Running, Bootstrap, Stopped]}}}}}}")
	expect(t, &Rules{}, listed, map[string]string{"x.test/v1 Widget status: {phase: Bootstrap}": "InProgress", "x.test/v1 Widget status: {phase: Stopped}": "Current"})
	expect(t, &Rules{}, withStatus("readyReplicas"), map[string]string{"x.test/v1 Widget status: {replicas: 2}": "InProgress Ready: 0/2"})
	expect(t, &Rules{}, withStatus("completionTime"), map[string]string{"x.test/v1 Widget status: {phase: Running}": "InProgress (convention: run)"})
	expect(t, &Rules{}, traits("schema: {openAPIV3Schema: {properties: {spec: {}}}}"), map[string]string{"x.test/v1 Job": "Current"})
}

func TestConditionAboutThePresentSpecDecides(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"observedGeneration: -1, conditions: [Ready=False/BuildFailed@2]":              "Failed BuildFailed",
		"observedGeneration: 1, conditions: [Ready=False/WaitingForSource@2]":          "InProgress WaitingForSource",
		"observedGeneration: 1, conditions: [Ready=True@2]":                            "Current",
		"observedGeneration: 1, conditions: [Ready=False/BuildFailed@1]":               "InProgress LatestGenerationNotObserved",
		"observedGeneration: 1, phase: Failed, conditions: [Accepted=True@2]":          "InProgress LatestGenerationNotObserved",
		"conditions: [Ready=True@1, Synced=False/ReconcileError@2]":                    "Failed ReconcileError",
		"conditions: [Valid=True@1]":                                                   "InProgress LatestGenerationNotObserved",
		"conditions: [Reconciling=True/ProgressingWithRetry, Ready=False/ApplyFailed]": "Failed ApplyFailed",
	})
}

func TestMostSpecificConditionExplains(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"conditions: [Ready=False/NotReady, DatabaseReady=False/NoSuchSecret]":               "InProgress NoSuchSecret",
		"conditions: [Ready=False/DoesNotExist, DatabaseReady=False/Creating]":               "InProgress DoesNotExist",
		"conditions: [Ready=False/Creating, DatabaseReady=False/LoginFailed]":                "InProgress LoginFailed",
		"conditions: [Reconciling=True/Progressing, Ready=False/SourceNotReady]":             "InProgress SourceNotReady",
		"conditions: [Ready=False/Creating, LastBackupSucceeded=False/DiskFailure]":          "InProgress Creating",
		"phase: Failed, conditions: [{type: Valid, status: 'False', message: no such zone}]": "Failed phase is Failed: no such zone",
	})
}

func TestRolloutIsNotDone(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"replicas: 3, upToDateReplicas: 1, conditions: [Available=True]":                 "InProgress Updated: 1/3",
		"desiredNumberScheduled: 3, updatedNumberScheduled: 2, conditions: [Ready=True]": "InProgress Updated: 2/3",
		"replicas: 3, readyReplicas: 2, conditions: [Ready=True]":                        "Current",
		"replicas: 3, readyReplicas: 3, updatedReplicas: 1, expectedUpdatedReplicas: 1":  "Current",
		"replicas: 3, updatedReplicas: 3":                                                "InProgress Ready: 0/3",
		"replicas: 5, readyReplicas: 2, allocatedReplicas: 3":                            "Current",
		"instances: 3, readyInstances: 2":                                                "InProgress Ready: 2/3",
		"ready: 1/2":                                                                     "InProgress Ready: 1/2",
		"racks: {a: {members: 3, readyMembers: 1}}":                                      "InProgress Ready: 1/3",
		"conditions: [Ready=True, RollingOut=True]":                                      "InProgress (convention: rollout)",
		"conditions: [Ready=True, BackupInProgress=True, Progressing=True]":              "Current",
		"phase: Upgrading, conditions: [Ready=True]":                                     "InProgress (convention: rollout)",
		"currentVersion: '1', desiredVersion: '2'":                                       "InProgress desiredVersion is 2",
	})
}

func TestRunIsDoneOnlyOnceItHasSucceeded(t *testing.T) {
	expect(t, &Rules{}, Traits{}, map[string]string{
		"x.test/v1 Backup":                                                              "InProgress JobRunning",
		"x.test/v1 Backup status: {phase: running}":                                     "InProgress phase is running",
		"x.test/v1 Backup status: {phase: ReadyToStart}":                                "InProgress",
		"x.test/v1 Backup status: {phase: Completed}":                                   "Current",
		"x.test/v1 Backup status: {phase: Cancelled}":                                   "Failed",
		"x.test/v1 Backup status: {conditions: [Ready=True]}":                           "Current",
		"x.test/v1 ScheduledBackup status: {phase: running}":                            "Current",
		"x.test/v1 RestoreSession status: {phase: Running}":                             "InProgress",
		"x.test/v1 Backup status: {conditions: [Ready=True, Progressing=True/Started]}": "InProgress",
		"x.test/v1 Widget status: {conditions: [Running=False, Completed=True]}":        "Current",
		"x.test/v1 Backup status: {phase: Active}":                                      "InProgress",
		"x.test/v1 Backup status: {endTime: t, phase: Killed}":                          "Failed",
		"x.test/v1 Backup status: {endTime: t, failed: true}":                           "Failed",
		"x.test/v1 Backup status: {endTime: t, failed: 1}":                              "Failed",
		"x.test/v1 Backup status: {endTime: t, failed: 1, succeeded: 1}":                "Current",
		"x.test/v1 Backup status: {endTime: t, conditions: [Complete=False/JobFailed]}": "Failed",
		"x.test/v1 Backup status: {endTime: t, conditions: [Cancelled=True]}":           "Failed",
		"x.test/v1 Workflow": "Current",
		"x.test/v1 Analysis status: {state: Completed, pass: false}":                  "Failed pass is false",
		"x.test/v1 TrainingJob status: {conditions: [Created=True, Running=True]}":    "InProgress JobRunning",
		"x.test/v1 TrainingJob status: {conditions: [Running=False, Succeeded=True]}": "Current",
		"x.test/v1 Restore status: {conditions: [Ready=True, Completed=True/Failed]}": "Failed",
		"x.test/v1 Widget status: {conditions: [Succeeded=False/TaskMissing]}":        "Failed",
		"x.test/v1 Widget status: {conditions: [Succeeded=False/Running]}":            "InProgress",
	})
}

func TestErrorsOutsideConditions(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"validationErrors: [no such zone]":                                  "Failed no such zone",
		"errors: [], failures: 3, error: none":                              "Current",
		"created: false, byPod: [{errors: [{code: c, message: m}]}]":        "Failed c: m",
		"findings: [{level: ERROR, type: {code: E1}}]":                      "Failed E1",
		"findings: [{level: WARNING, type: {code: W1}}]":                    "Current",
		"applied: false, message: no role":                                  "InProgress applied is false: no role",
		"summary: {ready: false, conditions: [RightsGranted=False/Failed]}": "Failed RightsGranted",
		"conditions: [PendingProposal=True]":                                "InProgress PendingProposal",
		"conditions: [{type: x.Terminal, status: 'True'}]":                  "Failed",
		"conditions: [Ready=True, ReconcileError=True]":                     "Failed",
		"phase: Running, conditions: [PodsHealthy=False/NoPods]":            "InProgress NoPods",
		"conditions: [Active=False/FlavorNotFound]":                         "InProgress FlavorNotFound",
		"store: {health: HEALTH_ERR}, conditions: [Ready=True]":             "Failed",
		"provisioning: {state: inspecting}":                                 "InProgress",
		"backupReady: false":                                                "Current",
		"compliant: NonCompliant":                                           "Failed",
		"atProvider: {}, conditions: [Synced=True]":                         "InProgress NoStatus",
	})
}

func TestHistoryIsNotThePresent(t *testing.T) {
	at := func(conditionType, hour string) string {
		return "{type: " + conditionType + ", status: 'True', lastTransitionTime: '2026-01-01T" + hour + ":00:00Z'}"
	}
	expectOfWidgets(t, map[string]string{
		"retriesStatus: [{conditions: [Succeeded=False]}]":                                 "Current",
		"backups: [{phase: Failed}]":                                                       "Current",
		"state: ready, conditions: [" + at("error", "01") + ", " + at("ready", "02") + "]": "Current",
		"conditions: [" + at("SyncFailed", "01") + ", " + at("Ready", "02") + "]":          "Current",
		"lastOperation: {state: Failed}":                                                   "Failed",
	})
}

func TestWaitingAndWhatWasAskedForAreNoFailures(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"conditions: [Ready=False/WaitingForFailedNodes]":                                   "InProgress",
		"conditions: [Ready=False/FailureDomainPending]":                                    "InProgress",
		"conditions: [Degraded=True/Initializing]":                                          "InProgress",
		"conditions: [{type: Ready, status: 'False', reason: ProbeFailed, severity: Info}]": "InProgress",
		"conditions: [PodsScheduled=True, BackupsReady=False/Disabled]":                     "Current",
	})
	const stopped = "status: {printableStatus: Stopped, conditions: [Ready=False/NoInstance]}"
	expect(t, &Rules{}, Traits{}, map[string]string{
		"x.test/v1 Widget spec: {runStrategy: Halted}, " + stopped:                                  "Current (convention: stopped)",
		"x.test/v1 Widget spec: {runStrategy: Always}, " + stopped:                                  "InProgress NoInstance",
		"x.test/v1 Widget spec: {stopped: true}, status: {conditions: [Ready=False, Stopped=True]}": "Current (convention: stopped)",
		"x.test/v1 Widget status: {lifecycleState: SUSPENDED, managerStatus: MISSING}":              "Current",
		"x.test/v1 Widget spec: {running: true}, status: {phase: Stopped}":                          "InProgress",
		"x.test/v1 Widget spec: {replicas: 0}, status: {conditions: [Available=False]}":             "Current",
		"x.test/v1 Widget spec: {replicas: 0}, status: {conditions: [Ready=False/Failed]}":          "Failed",
		"x.test/v1 Widget spec: {paused: true}, status: {conditions: [Ready=False/Paused]}":         "InProgress",
		"x.test/v1 Widget spec: {phase: failure}, status: {phase: failure}":                         "Current",
		"x.test/v1 Backup spec: {suspend: true}, status: {phase: Suspended}":                        "InProgress",
	})
}

func TestConditionsThatAgreeOutweighAGuess(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"quorumStatus: unavailable, conditions: [AllReplicasReady=True, ClusterAvailable=True]":  "Current",
		"quorumStatus: unavailable, conditions: [AllReplicasReady=False, ClusterAvailable=True]": "InProgress",
		"quorumStatus: unavailable":                           "InProgress quorumStatus is unavailable",
		"phase: Enforcing":                                    "Current",
		"phase: Humming":                                      "InProgress",
		"phase: Humming, conditions: [Available=True]":        "Current",
		"phase: Upgrading, conditions: [Available=True]":      "InProgress",
		"phase: Migrating, conditions: [Available=True]":      "InProgress",
		"upgradeStatus: Failed, conditions: [Available=True]": "Failed",
		"phase: Deleted":                                      "InProgress phase is Deleted",
	})
}

func TestWhatWaitsForAPersonSaysSo(t *testing.T) {
	expectOfWidgets(t, map[string]string{
		"phase: Paused, conditions: [Ready=False/NotYet]":       "InProgress Paused it is paused",
		"conditions: [Ready=False/NotYet, Suspended=True]":      "InProgress Suspended",
		"conditions: [Ready=False/NotYet, Paused=False/Paused]": "InProgress NotYet",
		"conditions: [Ready=False/NotYet, BackupPaused=True]":   "InProgress NotYet",
		"conditions: [Ready=False/Healthy]":                     "InProgress NotReady",
	})
}

func TestOnlyAnUnlistedWordOrASecondaryFieldIsAGuess(t *testing.T) {
	for status, want := range map[string]bool{
		"phase: Humming": true, "phase: Blue": true, "quorumStatus: unavailable": true,
		"phase: Failed": false, "phase: Running": false, "phase: Blue, conditions: [Ready=True]": false, "size: 3": false,
	} {
		if verdict, _ := (Judge{}).Verdict(parse(t, "x.test/v1 Widget status: {"+status+"}")); verdict.IsGuess != want {
			t.Errorf("%s: got %v, want %v", status, verdict.IsGuess, want)
		}
	}
}
