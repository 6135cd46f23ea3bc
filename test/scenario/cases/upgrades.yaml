# Entries as earlier releases have stored them. A wait has no such history, and so may give its own grace period.
members: [StatefulSet/db]
fixtures:
  rule:
    HealthRule/widgets: {spec: {group: x.test, failed: "status.?broken.orValue(false)", current: "false"}}
scenarios:
  a crash loop whose restarts had to be timed:
    stored:
      status: Failed
      conditions:
        - {type: Stalled, status: "True", reason: CrashLoopBackOff, lastTransitionTime: 8m ago}
        - {type: Failing, status: "True", reason: MayHeal, message: applied at 2025-12-29T12:00:00Z, lastTransitionTime: 10m ago}
    set: [statefulset db, StatefulSet/db: {applied: 72h ago}, pod a, crashing a 10s]
    want: Failed CrashLoopBackOff
    wait: InProgress
  a Pod that each kubelet rejects, between two tries:
    stored:
      status: Failed
      conditions:
        - {type: Stalled, status: "True", reason: SysctlForbidden, message: not allowed, lastTransitionTime: 9m ago}
        - {type: Failing, status: "True", reason: Final, message: applied at 2026-01-01T11:50:00Z, lastTransitionTime: 10m ago}
    set: [statefulset db, StatefulSet/db: {applied: 10m ago}]
    want: Failed SysctlForbidden
    wait: InProgress
  a crash that another member might excuse:
    members: [StatefulSet/db, Widget/other]
    stored: {status: Failed, conditions: [{type: Stalled, status: "True", reason: CrashLoopBackOff, lastTransitionTime: 8m ago}]}
    set: [statefulset db, pod a, crashing a 40s, Widget/other: {conditions: {Ready: false}}]
    want: Failed CrashLoopBackOff
    wait: InProgress
  a custom resource whose controller has just tried again:
    members: [Widget/a]
    stored:
      status: Failed
      conditions:
        - {type: Stalled, status: "True", reason: GaveUp, lastTransitionTime: 9m ago}
        - {type: Failing, status: "True", reason: MayHeal, message: generation 1;, lastTransitionTime: 10m ago}
    set: {Widget/a: {reported: now, conditions: {Stalled: True GaveUp}}}
    want: Failed GaveUp
    wait: InProgress
  a failure by a rule, from before such failures were dated:
    members: [Widget/a]
    stored: {status: Failed, conditions: [{type: Stalled, status: "True", reason: RuleMatched, lastTransitionTime: 5s ago}]}
    set: [rule, Widget/a: {reported: 5s ago, status: {broken: true}}]
    want: Failed
    wait: InProgress
