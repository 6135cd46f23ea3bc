golden: true
preflight: true
members: [Service/front, ReplicaSet/web]
given:
  - server web
  - ReplicaSet/web: {container: {ports: [{name: http, containerPort: 8080}]}}
    Service/front: {spec: {selector: {app: web}, ports: [port: 8080]}}
fixtures:
  target: {Service/front: {spec: {ports: [{port: 80, targetPort: $1}]}}}
  also-tls: {Service/front: {spec: {ports: [{port: 80, targetPort: http}, {port: 443, targetPort: https}]}}}
  selects: {Service/front: {spec: {selector: {$1: $2}}}}
  budget: {PodDisruptionBudget/keep: {spec: {selector: {matchLabels: {app: $1}}}}}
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
  a label that an elected leader adds: {set: selects role primary, want: Current}
  any other that is not in the template:
    set: selects tier front
    want: Current
    warning: NoPodsSelected | tier=front
  a label that a controller adds to Pods that are still to come:
    set: [selects statefulset.kubernetes.io/pod-name web-2, ReplicaSet/web: {status: null}]
    want: Current
  a budget for a component that is off:
    members: [PodDisruptionBudget/keep, ReplicaSet/web]
    set: budget witness
    want: Current
  a budget with a typo:
    members: [PodDisruptionBudget/keep, ReplicaSet/web]
    set: budget wbe
    want: Current
    warning: TargetNotFound | app=wbe | app=web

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
  only a port for metrics is declared:
    set: [target 80, ReplicaSet/web: {container: {ports: [{name: http-envoy-prom, containerPort: 15090}]}}]
    want: Current
    reads: []
  another Service leads to the port that is declared:
    members: [Service/front, ReplicaSet/web, Service/main]
    set: [target 9090, Service/main: {spec: {selector: {app: web}, ports: [port: 8080]}}]
    want: Current
    reads: []
  a typo leaves the port of the probes with no Service:
    set:
      ReplicaSet/web: {container: {ports: [containerPort: 8080, containerPort: 9000], readinessProbe: {tcpSocket: {port: 8080}}}}
      Service/front: {spec: {ports: [{port: 80, targetPort: 8008}, port: 9000]}}
    want: Current
    warning: TargetPortNotFound | 8008 | 8080
  or a port with the name of the Service's own:
    set:
      ReplicaSet/web: {container: {ports: [containerPort: 8080, {name: amqp, containerPort: 5672}]}}
      Service/front: {spec: {ports: [port: 8080, {name: amqp, port: 1, targetPort: 5627}]}}
    want: Current
    warning: TargetPortNotFound | 5627 | 5672
  a named port for a feature that is off: {set: also-tls, want: Current, reads: []}
  which an Ingress uses:
    members: [Service/front, ReplicaSet/web, Ingress/in]
    set: [also-tls, Ingress/in: {spec: {defaultBackend: {service: {name: front, port: {number: 443}}}}}]
    want: Current
    warning: TargetPortNotFound | https
  or which is near one that is left out:
    set: [also-tls, ReplicaSet/web: {container: {ports: [{name: http, containerPort: 8080}, {name: htps, containerPort: 8443}]}}]
    want: Current
    warning: TargetPortNotFound | https | htps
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
