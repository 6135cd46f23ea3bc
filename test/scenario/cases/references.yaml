# Warnings about bindings and claims.
golden: true
members: [RoleBinding/it]
fixtures:
  binds: {RoleBinding/it: {roleRef: {kind: $1, name: $2}, subjects: [{kind: ServiceAccount, namespace: $3, name: $4}]}}
  enlarged:
    PersistentVolumeClaim/data: {applied: now, spec: {resources: {requests: {storage: 8Gi}}}, status: {phase: Bound, capacity: {storage: 3Gi}}}
scenarios:
  no role: {preflight: true, set: binds Role lease ns default, want: Current, warning: RoleNotFound | lease, reads: [Role]}
  no account:
    preflight: true
    set: binds ClusterRole view ns runner
    want: Current
    warning: SubjectNotFound | runner
    reads: [ServiceAccount]
  another namespace's account: {preflight: true, set: binds ClusterRole view ci runner, want: Current, reads: []}
  no resize:
    members: [PersistentVolumeClaim/data]
    steps:
      - {set: enlarged, want: InProgress ResizeNotStarted}
      - {after: 10s, want: Current, warning: ResizeNotStarted | 8Gi | 3Gi, reads: []}
  a resize is under way:
    members: [PersistentVolumeClaim/data]
    set: [enlarged, PersistentVolumeClaim/data: {conditions: {Resizing: true}}]
    want: Current
