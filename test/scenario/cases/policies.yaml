# NetworkPolicies that keep a workload from what it names.
golden: true
preflight: true
members: [ReplicaSet/shop, ReplicaSet/web, Service/basket, NetworkPolicy/rules]
given:
  - [server web, server shop]
  - ReplicaSet/web: {container: {ports: [{name: http, containerPort: 8080}]}}
    ReplicaSet/shop: {container: {env: [{name: BASKET_URL, value: "http://basket/v1"}]}, spec: {template: {metadata: {labels: {app: shop}}}}}
    Service/basket: {spec: {selector: {app: web}, ports: [{port: 80, targetPort: http}]}}
fixtures:
  admits: {NetworkPolicy/rules: {spec: {podSelector: {matchLabels: {app: web}}, ingress: [from: [podSelector: {matchLabels: {app: $1}}]]}}}
  leaves: {NetworkPolicy/rules: {spec: {podSelector: {matchLabels: {app: shop}}, policyTypes: [Egress]}}}
  # It may reach a port of the Pods of its namespace, and port 53 of another namespace by a protocol.
  reaches:
    - leaves
    - NetworkPolicy/rules:
        spec:
          egress:
            - {to: [podSelector: {}], ports: [port: $1]}
            - {to: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $2}}], ports: [{port: 53, protocol: $3}]}
scenarios:
  the client is admitted: {set: admits shop, want: Current, reads: []}
  only another is: {set: admits admin, want: Current, warning: BlockedByPolicy | BASKET_URL | basket | rules | 8080}
  a policy that is no member admits it:
    set: [admits admin, NetworkPolicy/all: {spec: {podSelector: {}, ingress: [{}]}}]
    want: Current
  a namespace is admitted by a label that is not known:
    set: [admits admin, NetworkPolicy/rules: {spec: {ingress: [from: [namespaceSelector: {matchLabels: {team: shop}}]]}}]
    want: Current
  only another namespace is:
    set:
      - admits admin
      - NetworkPolicy/rules: {spec: {ingress: [from: [namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: edge}}]]}}
    want: Current
    warning: BlockedByPolicy | BASKET_URL
  a block of addresses may have it:
    set: [admits admin, NetworkPolicy/rules: {spec: {ingress: [from: [ipBlock: {cidr: 10.0.0.0/8}]]}}]
    want: Current

  it may reach DNS and the Service: {set: reaches 8080 kube-system UDP, want: Current, reads: []}
  it may reach the Service's port, and not that of its Pods:
    set: reaches 80 kube-system UDP
    want: Current
    warning: BlockedByPolicy | BASKET_URL | 8080
  it may reach DNS only by TCP: {set: reaches 8080 kube-system TCP, want: Current, warning: BlockedByPolicy | DNS | UDP}
  or only where there is none: {set: reaches 8080 tools UDP, want: Current, warning: BlockedByPolicy | DNS}
  a script has the name:
    set: [leaves, ReplicaSet/shop: {container: {env: null, args: ["wget https://example.com/feed && serve"]}}]
    want: Current
    warning: BlockedByPolicy | DNS
  a policy for a label that a controller adds may allow it:
    set: [leaves, NetworkPolicy/run: {spec: {podSelector: {matchLabels: {job-name: shop}}, egress: [{}]}}]
    want: Current
  one that names no host needs none:
    set: [leaves, ReplicaSet/shop: {container: {env: [{name: BASKET_URL, value: "http://10.0.0.7/v1"}]}}]
    want: Current
    reads: []
