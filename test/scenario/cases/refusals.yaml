# Why the API server refuses a workload's Pods.
golden: true
members: [Deployment/web]
given: rolling-update
fixtures:
  refused:
    ReplicaSet/new: {conditions: {ReplicaFailure: True FailedCreate $1}}
  over-quota: >-
    refused pods "web-x" is forbidden: exceeded quota: small,
    requested: requests.cpu=$1, used: requests.cpu=1500m, limited: requests.cpu=2
  webhook-is-down: >-
    refused Internal error occurred: failed calling webhook "pods.example.com": failed to call webhook:
    Post "https://guard.policy.svc:443/?timeout=1s": context deadline exceeded
  webhook:
    ValidatingWebhookConfiguration/policies: {webhooks: [{name: pods.example.com, clientConfig: {service: {namespace: policy, name: guard}}}]}
  guard:
    policy/Service/guard: {}
    policy/EndpointSlice/guard: {labels: {kubernetes.io/service-name: guard}, endpoints: [conditions: {ready: false}]}
scenarios:
  a surge that never fits: {set: [over-quota 1500m, old-pod], want: InProgress | small | 1500m | surge | !used}
  a Pod that never fits: {set: [over-quota 3, old-pod], want: InProgress | small | cpu=3 | cpu=2 | !surge}
  a first rollout: {set: over-quota 1, want: InProgress | small | !surge}
  a LimitRange:
    set: ["refused maximum cpu usage per Container is 1, but limit is 2", LimitRange/caps: {}]
    want: InProgress | LimitRange caps | is 1 | is 2
  a webhook with no Pod: {set: [webhook-is-down, webhook, guard], want: InProgress | policies | policy/guard | no ready endpoint}
  a webhook with no Service: {set: [webhook-is-down, webhook], want: InProgress | policy/guard does not exist}
  a webhook that does not answer:
    set: [webhook-is-down, webhook, guard, policy/EndpointSlice/guard: {endpoints: [conditions: {ready: true}]}]
    want: InProgress | policies | deadline exceeded | !endpoint
  a webhook that nobody has set up: {set: webhook-is-down, want: InProgress | deadline exceeded | !does not exist}
  a webhook that denies:
    set: ['refused admission webhook "pods.example.com" denied the request: no team label', webhook]
    want: InProgress | policies | no team label
