# Why a Pod fits no node. There are three small workers in two zones, a large tainted node with a GPU, and a control plane.
golden: true
members: [Deployment/web]
given:
  - [rolling-update, worker a1 a ssd, worker a2 a hdd, worker b1 b hdd]
  - Node/gpu:
      labels: {kubernetes.io/hostname: gpu, zone: c, pool: gpu}
      spec: {taints: [{key: dedicated, value: gpu, effect: NoSchedule}]}
      status: {allocatable: {pods: 110, cpu: 32, memory: 128Gi, nvidia.com/gpu: 1}}
    Node/cp:
      labels: {kubernetes.io/hostname: cp, role: control}
      spec: {taints: [{key: node-role.kubernetes.io/control-plane, effect: NoSchedule}]}
      status: {allocatable: {pods: 110, cpu: 64, memory: 8Gi}}
fixtures:
  worker:
    Node/$1: {labels: {kubernetes.io/hostname: $1, zone: $2, disk: $3}, status: {allocatable: {pods: 110, cpu: 2, memory: 8025620Ki}}}
  asks:
    Pod/web-new: {container: {resources: {requests: {$1: $2}}}}
  selects:
    - unschedulable 5 node(s) didn't match Pod's node affinity/selector.
    - Pod/web-new: {spec: {nodeSelector: {$1: $2}}}
  tolerates-all: {Pod/web-new: {spec: {tolerations: [operator: Exists]}}}
  too-large: [unschedulable 3 Insufficient cpu., asks cpu 100]
  replicas: {Deployment/web: {spec: {replicas: $1}}}
  apart:
    - [old-pod, unschedulable 3 node(s) didn't match pod anti-affinity rules.]
    - Pod/web-new:
        spec:
          affinity:
            podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: $1, labelSelector: {matchLabels: {app: web}}}]}
  spread:
    - unschedulable 3 node(s) didn't match pod topology spread constraints.
    - Pod/web-new: {spec: {topologySpreadConstraints: [{topologyKey: $1, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, nodeTaintsPolicy: $2}]}}
  same-port:
    - [old-pod, selects disk ssd, unschedulable 1 node(s) didn't have free ports for the requested pod ports.]
    - Pod/web-old: {container: {ports: [{containerPort: 80, hostPort: 8443}]}}
      Pod/web-new: {container: {ports: [{containerPort: 80, hostPort: 8443}]}}
  autoscaler:
    Event/$1: {about: Pod/web-new, type: Normal, reason: $1, firstTimestamp: $2 ago, message: $3}
scenarios:
  larger than any node: {set: too-large, want: InProgress Unschedulable | cpu 100 | has 2}
  only a tainted node is:
    set: [unschedulable 3 Insufficient memory., asks memory 16Gi]
    want: InProgress | memory 16Gi | 7.6Gi | dedicated=gpu
  only the control plane is: {set: [too-large, asks cpu 48], want: InProgress | cpu 48 | has 2 | !control-plane}
  a device behind a taint:
    set: [unschedulable 3 Insufficient nvidia.com/gpu., asks nvidia.com/gpu 1]
    want: InProgress | node gpu | dedicated=gpu:NoSchedule | tolerate
  a mistyped device:
    set: [unschedulable none, tolerates-all, asks nvidia.com/gpus 1]
    want: InProgress | nvidia.com/gpus 1 | have nvidia.com/gpu
  short of two resources:
    set: [too-large, asks example.com/fpga 1]
    want: InProgress | cpu 100 | example.com/fpga 1
  two that others have taken:
    set: ["unschedulable 3 Insufficient cpu, 3 Insufficient memory.", asks cpu 1, asks memory 4Gi]
    want: InProgress | cpu 1 | memory 4Gi
  each fits, but not both:
    set: [unschedulable none, tolerates-all, asks cpu 48, asks memory 64Gi]
    want: InProgress | cpu 48 and memory 64Gi
  others have taken it: {set: [too-large, asks cpu 1500m], want: InProgress | cpu 1500m | free | has 2}
  each node lacks another:
    set: [apart kubernetes.io/hostname, asks cpu 1, "unschedulable 1 node(s) didn't match pod anti-affinity rules, 2 Insufficient cpu."]
    want: InProgress | anti-affinity | cpu 1 | no one eligible node | !maxUnavailable
  cpu on one, Pods on the rest:
    set: ["unschedulable 1 Insufficient cpu, 2 Too many pods.", asks cpu 1]
    want: InProgress | cpu 1 and room for one more Pod
  cpu where its volume is:
    set: ["unschedulable 1 Insufficient cpu, 2 node(s) had volume node affinity conflict.", asks cpu 1]
    want: InProgress | its volumes | cpu 1
  too many Pods: {set: unschedulable 3 Too many pods., want: InProgress | 110}
  nodes that come and go do not change the message:
    steps:
      - {set: [too-large, asks cpu 1], want: &full "InProgress Unschedulable, needs cpu 1, and no eligible node has that much free; the largest has 2 in all"}
      - {set: [worker b2 b hdd, unschedulable 4 Insufficient cpu.], want: *full}

  a mistyped value: {set: selects disk sdd, want: "InProgress | disk=sdd | disk=hdd, ssd"}
  a mistyped key: {set: selects dsik ssd, want: InProgress | dsik=ssd | disk=ssd}
  two labels that never meet: {set: [selects disk ssd, selects zone b], want: InProgress | disk=ssd and zone=b | zone=a}
  a pool with no toleration: {set: selects pool gpu, want: "InProgress | dedicated=gpu:NoSchedule"}
  a mistyped toleration:
    set: [selects pool gpu, Pod/web-new: {spec: {tolerations: [{key: dedicated, value: gup}]}}]
    want: InProgress | dedicated=gpu | dedicated=gup
  a cordon: {set: [selects disk ssd, Node/a1: {spec: {unschedulable: true}}], want: InProgress | node a1 | cordoned}
  a node affinity:
    set:
      - unschedulable 5 node(s) didn't match Pod's node affinity/selector.
      - Pod/web-new:
          spec:
            affinity:
              nodeAffinity:
                requiredDuringSchedulingIgnoredDuringExecution:
                  nodeSelectorTerms: [matchExpressions: [{key: zone, operator: In, values: [d, e]}]]
    want: InProgress | zone in (d, e) | zone=a, b, c

  a host port: {set: [same-port, Pod/web-old: {owner: ReplicaSet/other}], want: InProgress | 8443 | Pod web-old}
  the port of its own old Pod: {set: same-port, want: InProgress | 8443 | maxUnavailable}
  more replicas than zones: {set: [replicas 3, apart zone], want: InProgress | zone | 3 replicas | have 2 | !maxUnavailable}
  apart from its own old Pods: {set: [replicas 2, apart zone], want: InProgress | anti-affinity | zone | maxUnavailable}
  old Pods that will make way:
    set: [replicas 2, apart zone, Deployment/web: {spec: {strategy: {rollingUpdate: {maxUnavailable: 1}}}}]
    want: InProgress | anti-affinity | !maxUnavailable
  a Pod that it must be beside:
    set:
      - unschedulable 3 node(s) didn't match pod affinity rules.
      - Pod/web-new:
          spec:
            affinity:
              podAffinity: {requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: zone, labelSelector: {matchLabels: {app: db}}}]}
    want: InProgress | app=db | zone
  a zone that it cannot use: {set: [replicas 3, spread zone Ignore], want: InProgress | zone | 3 replicas | 3 domains | in c}
  a spread that honours taints: {set: spread zone Honor, want: InProgress | 2 domains | !in c}
  a spread over no label:
    set: [spread topology.example.com/zone Ignore, unschedulable 3 node(s) didn't match pod topology spread constraints (missing required label).]
    want: InProgress | topology.example.com/zone | zone=a

  a reason that we do not know: {set: unschedulable 3 node(s) are out of favour., want: InProgress | out of favour}
  nodes that may not be read:
    forbidden: [Node]
    set: [selects disk sdd, asks cpu 100, "unschedulable 1 Insufficient cpu, 5 node(s) didn't match Pod's node affinity/selector."]
    want: InProgress | cpu 100 | disk=sdd | 0/5 nodes
  an autoscaler adds a node:
    set: [too-large, autoscaler NotTriggerScaleUp 2m no, "autoscaler TriggeredScaleUp 1m pod triggered scale-up: [{big 0->1 (max: 3)}]"]
    want: InProgress | is adding a node | cpu 100
  it did so long ago:
    set: [too-large, autoscaler TriggeredScaleUp 20m pod triggered scale-up]
    want: InProgress | cpu 100 | !autoscaler
  an autoscaler cannot:
    set: [too-large, "autoscaler NotTriggerScaleUp 1m pod didn't trigger scale-up: 2 max node group size reached, 1 Insufficient cpu"]
    want: InProgress | cannot add | Insufficient cpu, max node group
  Karpenter cannot:
    set:
      - [too-large, "autoscaler FailedScheduling 1m Failed to schedule pod, no instance type has enough resources"]
      - Event/FailedScheduling: {type: Warning}
    want: InProgress | cannot add
