golden: true
preflight: true
members: [Service/front, ReplicaSet/web]
given:
  - server web
  - ReplicaSet/web: {container: {ports: [{name: http, containerPort: 8080}]}}
    Service/front: {spec: {selector: {app: web}, ports: [port: 8080]}}
fixtures:
  target: {Service/front: {spec: {ports: [{port: 80, targetPort: $1}]}}}
  zero: {ReplicaSet/web: {spec: {replicas: 0}, status: null}}
  deny: {NetworkPolicy/deny: {spec: {podSelector: {}}}}
  admit: {NetworkPolicy/in: {spec: {podSelector: {}, ingress: [ports: [port: $1]]}}}
scenarios:
  right: {set: target http, want: Current, reads: []}
  no selector: {set: [target https, Service/front: {spec: {selector: null}}], want: Current, reads: []}
  another application's Pods:
    set: {Service/front: {spec: {selector: {app: other}}}, Pod/p: {labels: {app: other}}}
    want: Current
    reads: [Pod]
  selects nothing:
    set: {Service/front: {spec: {selector: {app: wbe}}}}
    want: Current
    warning: NoPodsSelected | app=wbe | app=web
    reads: [Pod]

  wrong name: {set: target https, want: Current, warning: TargetPortNotFound | https | 8080 (http), reads: [Pod]}
  wrong number: {set: target 8008, want: Current, warning: TargetPortNotFound | 8008 | 8080, reads: [Pod]}
  an injected sidecar's port:
    preflight: false
    set: [target 15090, Pod/p: {labels: {app: web}, container: {ports: [containerPort: 15090]}}]
    want: Current
    reads: [Pod]
  no port is declared: {set: [target 80, ReplicaSet/web: {container: {ports: null}}], want: Current, reads: []}
  a probe's port: {set: [target 81, ReplicaSet/web: {container: {readinessProbe: {tcpSocket: {port: 81}}}}], want: Current, reads: []}
  a flag's port: {set: [target 9090, ReplicaSet/web: {container: {args: ["--metrics=:9090"]}}], want: Current, reads: []}
  a port on localhost: {set: [target 9090, ReplicaSet/web: {container: {args: ["--metrics=localhost:9090"]}}], want: Current}
  another host's port:
    set: [target 3100, ReplicaSet/web: {container: {env: [{name: LOGS, value: "mongo:3100"}]}}]
    want: Current
    warning: TargetPortNotFound | 3100
  whatever that host's first letter:
    set: [target 3100, ReplicaSet/web: {container: {env: [{name: LOGS, value: "loki:3100"}]}}]
    want: Current
    warning: TargetPortNotFound | 3100
  one port more: {set: {Service/front: {spec: {ports: [port: 8080, port: 9090]}}}, want: Current, reads: []}
  wrong protocol:
    set: {Service/front: {spec: {ports: [{port: 8080, protocol: UDP}]}}}
    want: Current
    warning: ProtocolMismatch | UDP | TCP
    reads: [Pod]
  both protocols: {set: {Service/front: {spec: {ports: [{port: 8080, protocol: UDP}, port: 8080]}}}, want: Current, reads: []}

  catches a worker:
    members: [Service/front, ReplicaSet/web, ReplicaSet/worker]
    set: server worker
    want: Current
    warning: MixedBackends | ReplicaSet/web | ReplicaSet/worker
    reads: []
  a port by name catches no worker:
    members: [Service/front, ReplicaSet/web, ReplicaSet/worker]
    set: [server worker, target http]
    want: Current
    reads: []

  scaled to zero: {set: zero, want: Current, warning: ScaledToZero | ReplicaSet/web, reads: [HorizontalPodAutoscaler, Pod]}
  scaled to zero by KEDA:
    members: [Service/front, ReplicaSet/web, ScaledObject/web]
    set: [zero, ScaledObject/web: {spec: {scaleTargetRef: {kind: ReplicaSet, name: web}}}]
    want: Current
    reads: [owned]
  a placeholder at zero: {set: [zero, target 80, ReplicaSet/web: {container: {ports: null}}], want: Current, reads: []}

  a policy admits another port:
    members: [Service/front, ReplicaSet/web, NetworkPolicy/in]
    set: admit 80
    want: Current
    warning: BlockedByPolicy | in | 8080
    reads: [NetworkPolicy]
  a policy admits a range:
    members: [Service/front, ReplicaSet/web, NetworkPolicy/in]
    set: {NetworkPolicy/in: {spec: {podSelector: {}, ingress: [ports: [{port: 8000, endPort: 9000}]]}}}
    want: Current
    reads: []
  another policy admits it by name:
    members: [Service/front, ReplicaSet/web, NetworkPolicy/deny]
    set: [deny, admit http]
    want: Current
    reads: [NetworkPolicy]
  the namespace's own policy: {set: deny, want: Current, waitWarning: BlockedByPolicy | deny, reads: []}
