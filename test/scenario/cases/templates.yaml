# Warnings about what a ready workload's template names.
golden: true
preflight: true
members: [ReplicaSet/web, Service/basket]
given: [server web, Service/basket: {spec: {ports: [port: 8080]}}]
fixtures:
  env: {ReplicaSet/web: {container: {env: [{name: $1, value: $2}]}}}
  enforced:
    ReplicaSet/web: {spec: {template: {spec: {hostPID: true}}}}
    Namespace/ns: {applied: $1 ago, labels: {pod-security.kubernetes.io/enforce: baseline}}
scenarios:
  the right address: {set: "env URL http://basket.ns.svc.cluster.local:8080/v1", want: Current, reads: []}
  a mistyped address:
    set: env BASKET http://me:SECRET@baskets.ns.svc:8080/SECRET
    want: Current
    warning: AddressNotFound | BASKET | baskets | basket? | !SECRET
    reads: [Service]
  a wrong port: {set: "env BASKET_ADDR basket:9191", want: Current, warning: AddressNotFound | 9191 | 8080, reads: []}
  an address in a flag:
    set: {ReplicaSet/web: {container: {args: [--db, "postgres://db:5432/shop"]}}}
    want: Current
    warning: AddressNotFound | --db | db
    reads: [Service]
  a near word: {set: env BASKET_HOST baskte, want: Current, warning: "AddressNotFound | baskte | basket?", reads: [Service]}
  any other word: {set: env SMTP_HOST mail, want: Current, reads: []}
  an image: {set: "env IMAGE baskets:12", want: Current, reads: []}
  a bucket: {set: "env BACKUP_URL s3://baskets/today", want: Current, reads: []}
  a domain: {set: "env PAY_URL https://example.com:8443", want: Current, reads: []}
  its own address: {set: "env LISTEN_ADDR web:8080", want: Current, reads: []}
  an address to be filled in: {set: "env DB_URL http://$(HOST):80", want: Current, reads: []}
  a StatefulSet's Pod: {set: "env SEED_HOST basket-0:9300", want: Current, reads: []}
  a Pod under a Service that is named like the namespace: {set: "env BROKER_URL tcp://kafka-0.ns:9092", want: Current, reads: []}
  an alias:
    set: ["env DB_ADDR db:1", ReplicaSet/web: {spec: {template: {spec: {hostAliases: [hostnames: [db]]}}}}]
    want: Current
    reads: []

  a Secret has gone:
    set: {ReplicaSet/web: {container: {envFrom: [secretRef: {name: login}]}}}
    want: Current
    warning: ReferenceNotFound | Secret login
    reads: [Secret]
  an optional Secret: {set: {ReplicaSet/web: {container: {envFrom: [secretRef: {name: login, optional: true}]}}}, want: Current, reads: []}
  an unused volume:
    set: {ReplicaSet/web: {spec: {template: {spec: {volumes: [{name: v, secret: {secretName: login}}]}}}}}
    want: Current
    reads: []
  a key has gone:
    set:
      ReplicaSet/web: {container: {env: [{name: A, valueFrom: {configMapKeyRef: {name: env, key: region}}}]}}
      ConfigMap/env: {data: {regoin: eu}}
    want: Current
    warning: ReferenceNotFound | region | regoin
    reads: [ConfigMap]
  its account has gone:
    set: {ReplicaSet/web: {spec: {template: {spec: {serviceAccountName: runner}}}}}
    want: Current
    warning: ReferenceNotFound | runner
    reads: [ServiceAccount]
  a new level of Pod Security:
    set: enforced 1h
    want: Current
    warning: PodSecurityViolation | baseline | host namespaces
    reads: []
  a version of it that is newer than we know:
    set: [enforced 1h, Namespace/ns: {labels: {pod-security.kubernetes.io/enforce-version: v1.99}}]
    want: Current
  what only an older version refuses:
    set:
      - enforced 1h
      - ReplicaSet/web: {container: {securityContext: {procMount: Unmasked}}, spec: {template: {spec: {hostPID: null, hostUsers: false}}}}
    want: Current
  a level that came before a mere annotation:
    preflight: false
    set: [enforced 1h, ReplicaSet/web: {labelled: now}]
    want: Current
    warning: PodSecurityViolation
  a level under which it got in anyway: {preflight: false, set: enforced 48h, want: Current, reads: []}
