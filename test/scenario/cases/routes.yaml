golden: true
preflight: true
members: [Ingress/it, Service/front, Secret/tls]
given:
  Service/front: {spec: {ports: [{name: main, port: 80}]}}
  Secret/tls: {}
fixtures:
  backend: {Ingress/it: {spec: {defaultBackend: {service: {name: $1, port: {$2: $3}}}}}}
  secured: {Ingress/it: {spec: {tls: [{secretName: $1, hosts: [shop.example.com]}]}}}
  accepted: {HTTPRoute/it: {status: {parents: [{parentRef: {name: old}, conditions: [{type: Accepted, status: "True"}]}]}}}
scenarios:
  right: {set: backend front name main, want: Current, reads: []}
  an annotation: {set: backend redirect name use-annotation, want: Current, reads: []}
  no Service: {set: backend fornt number 80, want: Current, warning: BackendNotFound | fornt | front, reads: [Service]}
  no such port: {set: backend front number 81, want: Current, warning: BackendNotFound | 81 | 80, reads: []}
  no class:
    set: {Ingress/it: {spec: {ingressClassName: ngnix}}, IngressClass/nginx: {}}
    want: Current
    warning: IngressClassNotFound | ngnix | nginx
    reads: [IngressClass]
  served all the same:
    preflight: false
    set: {Ingress/it: {spec: {ingressClassName: gce}, status: {loadBalancer: {ingress: [ip: 192.0.2.1]}}}}
    want: Current
    reads: []
  no Secret: {set: secured other, want: Current, warning: TLSSecretNotFound | other, reads: [Secret]}
  a certificate for a wildcard:
    set: [secured tls, Secret/tls: {certificate: {host: "*.example.com", expires: "2027-01-01T00:00:00Z"}}]
    want: Current
    reads: []
  a certificate for another host:
    set: [secured tls, Secret/tls: {certificate: {host: old.example.com, expires: "2027-01-01T00:00:00Z"}}]
    want: Current
    waitWarning: CertificateMismatch | shop.example.com | old.example.com
    reads: []
  an expired certificate:
    set: [secured tls, Secret/tls: {certificate: {host: shop.example.com, expires: 24h ago}}]
    want: Current
    waitWarning: CertificateExpired | 2025-12-31
    reads: []
  a route with no Service:
    members: [HTTPRoute/it]
    set: [accepted, HTTPRoute/it: {spec: {rules: [backendRefs: [{name: back, port: 80}]]}}]
    want: Current
    warning: BackendNotFound | back
    reads: [Service, owned]
  a route to another kind:
    members: [HTTPRoute/it]
    set: [accepted, HTTPRoute/it: {spec: {rules: [backendRefs: [{name: back, kind: Bucket, group: x.test}]]}}]
    want: Current
    reads: [owned]
  a route with no Gateway:
    members: [HTTPRoute/it]
    set: [accepted, HTTPRoute/it: {spec: {parentRefs: [name: edge]}}]
    want: Current
    warning: GatewayNotFound | edge
    reads: [Gateway, owned]
