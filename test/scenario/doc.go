// Package scenario plays the files in cases/ through the engine: for the operator, for the plugin's wait and for preflight, and again
// with each change that must not matter. It has a clock of its own, needs no server, and reduces objects with the watches' own code.
//
//	go test ./test/scenario -run 'Scenarios/claims/no_volume' # a file, and a part of a scenario's name
//	go test ./test/scenario -update                           # after you change a message; then read the diff
//
// # A file
//
//	members: [StatefulSet/db]            # what the group lists
//	given: [statefulset db, pod a]       # the objects before the first step, here by two fixtures
//	scenarios:
//	  a missing image fails until it is pushed:
//	    steps:
//	      - {set: waiting a ErrImagePull manifest unknown, want: Failed ImagePullBackOff | web:2}
//	      - {after: 1m, set: running a 0s, want: InProgress}
//	  one step needs no list:
//	    set: {Pod/a: {spec: {schedulingGates: [name: quota]}}}
//	    want: InProgress SchedulingGated
//
// These keys go in a scenario, or at the top of a file for all its scenarios:
//
//   - members: Kind/name or namespace/Kind/name. The wants are about the first, or with "ofGroup: true" about the group.
//   - source, in place of members: a Flux or Argo CD object, or Release/NAME for Helm. The wants are about its group, in which the
//     sources that it lists are judged by their own members.
//   - group: the group's metadata. Its namespace, like that of every object, is "ns" by default.
//   - given: the objects at the start, written as for set.
//   - settle: the time between each step and the look at its result.
//   - failAfter, revision, tenancy: they stand for the flags.
//   - forbidden, pending: kinds that may not be read, and kinds that are still being listed.
//   - preflight: preflight must find the same warning in the members' manifests. The scenario must have only one step.
//   - except: for each variation that does change the verdicts, why. An exception that is not needed fails the test.
//
// At the top, "fixtures" adds to those of fixtures.yaml, and "golden: true" keeps all that the scenarios say in testdata/.
// In a scenario, "final: true" says that it fails even with --fail-after=never, and "stored" is the first member's entry as an earlier
// release left it.
//
// # A step
//
//   - after: the time since the last step.
//   - set: merge patches by Kind/name, where null deletes. Or a fixture's name with its arguments, of which the last takes the rest of
//     the line. Or a list of these.
//   - want: the verdict. "wait" is that of the plugin, if it differs.
//   - warning: the warning. Without this key there must be none. "waitWarning" is that of the plugin if it differs, and may be "none".
//   - reads: the kinds that the operator looks up, each of which costs a watch. "owned" stands for what a custom resource may own.
//
// A verdict reads "Status Reason, message", and a warning "Reason, message". The pattern "Failed CrashLoopBackOff | exit code 1 | !token"
// wants one that starts with its first part, has its second, and lacks its third.
//
// In place of steps, a scenario may name a "recording" of a real node, and the "phases" that it must go through:
// [InProgress, Failed 45-55s | exit code 5]. CONTRIBUTING.md says how to record one.
//
// # Objects
//
// Write only the fields that matter. Nothing is defaulted, and no controller runs. Any time may be "now" or "90s ago". A patch that has a
// spec raises the generation. A new kind needs a word in apiVersions, in shorthand_test.go. Those of x.test stand for unknown kinds.
//
// The operator reads the Pods of a ready workload only just after its status has changed, so give that "reported: now". A Pod is ready by
// its condition Ready, which the fixture "running" does not set. These are shorthands:
//
//   - labels, annotations, generation, created, deleted: those of the metadata.
//   - owner: an owner reference, as Kind/name.
//   - applied, reported, scaled, labelled: when the spec or data, the status, the scale, or only a label was last written.
//   - container: the one container, "app", of a Pod or a Pod template.
//   - app: the status of that container.
//   - conditions: as {Ready: False Reason a message since 5s ago}. Only the status is needed.
//   - about: an Event's object, and perhaps its container, as "Pod/a app".
//   - certificate: a TLS Secret's data, as {host, expires}.
//
// # Variations
//
// Each scenario is played again with changes that must not matter:
//
//   - labels: another tool labels and annotates every object at every moment. The verdicts are the same.
//   - order: the members are reversed. The verdicts are the same.
//   - namespaces: another namespace has an object of each name. The verdicts are the same.
//   - restarts: the operator restarts before each walk. The verdicts are the same, within the grace period.
//   - late wait: a wait begins at a later step. There is no new Ready or Failed.
//   - events: all Events are dropped. There is no new Ready or Failed.
//   - lag: one watch is 1 s or 5 s behind the others. There is no Ready or Failed that the scenario never has.
//   - two writes: a source writes its conditions apart from the rest of its status. There is no new Ready or Failed.
//   - never: with --fail-after=never, only what is final fails.
//   - forbidden: the kinds in "reads" may not be read. There is no warning.
package scenario
