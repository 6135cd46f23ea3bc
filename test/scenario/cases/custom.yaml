# Custom resources.
members: [Widget/a]
fixtures:
  stalled: {Widget/a: {conditions: {Stalled: true, Reconciling: null}}}
  trying: {Widget/a: {conditions: {Stalled: null, Reconciling: true}}}
scenarios:
  a failure gets the grace period:
    steps:
      - {set: stalled, want: InProgress}
      - {after: 31s, want: Failed}
  a run that has ended does not:
    members: [Backup/a]
    final: true
    set: {Backup/a: {created: 2s ago, status: {phase: Failed, completionTime: 1s ago}}}
    want: Failed
  a failure that each retry hides for a moment still fails:
    steps:
      - {set: stalled, want: InProgress}
      - {after: 20s, set: trying, want: InProgress}
      - {after: 1s, set: stalled, want: InProgress}
      - {after: 10s, want: Failed}
      - {set: trying, want: Failed}
      - {after: 5s, want: InProgress}
      - {set: stalled, want: InProgress}
  a cause is followed through kinds that we do not know:
    set:
      - broken-database
      - Widget/a: {status: {phase: Pending}}
        Gadget/middle: {owner: Widget/a}
        StatefulSet/db: {owner: Gadget/middle}
    want: InProgress ImagePullBackOff | StatefulSet/db | web:2
  what the controller says of a failure comes first:
    set: [broken-database, StatefulSet/db: {owner: Widget/a}, Widget/a: {conditions: {Stalled: True GaveUp no quorum since 1m ago}}]
    want: Failed GaveUp | no quorum; ImagePullBackOff | StatefulSet/db
  a rule that reads the time fails when that comes, and is not final:
    set:
      HealthRule/overdue: {spec: {group: x.test, failed: "now - timestamp(status.began) > duration('5m')", current: "false"}}
      Widget/a: {reported: now, status: {began: 4m ago}}
    want: InProgress
    steps: [{after: 61s, want: Failed RuleMatched}]
