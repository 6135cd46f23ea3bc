golden: true
members: [Job/job]
given: {Job/job: {created: 1h ago, reported: 1s ago, status: {startTime: 1h ago}}}
fixtures:
  active: {Job/job: {status: {active: 1}}}
  exits:
    Pod/$1: {app: {state: {terminated: {exitCode: $2, finishedAt: $3 ago}}}}
  with-proxy:
    Pod/$1: {container: null, spec: {containers: [name: app, name: proxy]}}
  index:
    Pod/a: {annotations: {batch.kubernetes.io/job-completion-index: "0"}}
    Pod/b: {annotations: {batch.kubernetes.io/job-completion-index: "1"}}
  stopped:
    - [job-pod $1 Failed, exits $1 143 1s]
    - Pod/$1: {deleted: now, metadata: {deletionGracePeriodSeconds: 30}}
  both-exit:
    - [job-pod a Failed, with-proxy a]
    - Pod/a:
        status:
          containerStatuses:
            - {name: app, state: {terminated: {exitCode: $1, finishedAt: 6m ago}}}
            - {name: proxy, state: {terminated: {exitCode: $2, finishedAt: 5m ago}}}
  proxy-runs-on:
    - [active, job-pod a Running, with-proxy a]
    - Pod/a:
        status:
          containerStatuses:
            - {name: app, state: {terminated: {exitCode: $1, finishedAt: 1m ago}}}
            - {name: proxy, state: {running: {startedAt: 1h ago}}}
scenarios:
  an index decides:
    final: true
    set:
      - [failed-job job FailedIndexes, Job/job: {status: {failedIndexes: "0"}}]
      - [job-pod a Failed, exits a 42 5m, job-pod b Failed, exits b 1 1m, index]
    want: Failed FailedIndexes | index 0 | exit code 42
  a container that a policy names decides:
    final: true
    set:
      - failed-job job PodFailurePolicy Container proxy for pod ns/a failed with exit code 42 matching FailJob rule at index 0
      - [both-exit 1 42, job-pod b Failed, exits b 1 1m]
    want: Failed | exit code 42 in container proxy
  the first container to fail decides:
    final: true
    set: [failed-job job BackoffLimitExceeded, both-exit 3 1]
    want: Failed | exit code 3
  a Pod that was stopped for the failure does not:
    final: true
    set: [failed-job job BackoffLimitExceeded, job-pod a Failed, exits a 3 6m, stopped b]
    want: Failed | exit code 3
  a deadline stops the work:
    final: true
    set: [failed-job job DeadlineExceeded too late, stopped b]
    want: Failed DeadlineExceeded | app was still running
  a deadline has removed the Pod:
    final: true
    set:
      - failed-job job DeadlineExceeded too late
      - Event/created: {about: Job/job, type: Normal, reason: SuccessfulCreate, message: "Created pod: a"}
        Event/pull: {about: Pod/a, firstTimestamp: 2m ago, reason: Failed, message: 'Failed to pull image "shop:9": not found'}
        Event/back-off: {about: Pod/a, firstTimestamp: 1m ago, reason: Failed, message: "Error: ImagePullBackOff"}
    want: Failed DeadlineExceeded | shop:9 | not found
  a Job keeps the cause that its Pod had:
    final: true
    failAfter: never
    steps:
      - {set: [active, job-pod a Pending, waiting a ErrImagePull not found], want: InProgress | ImagePullBackOff | not found}
      - {after: 1s, set: [failed-job job DeadlineExceeded too late, Pod/a: null], want: Failed | ImagePullBackOff | not found}
      - {after: 1s, want: Failed | ImagePullBackOff | not found}
  a Job that its TTL removes keeps its failure and its cause:
    final: true
    steps:
      - set: [failed-job job BackoffLimitExceeded, Job/job: {spec: {ttlSecondsAfterFinished: 5}}, job-pod a Failed, exits a 6 1s]
        want: Failed | exit code 6
      - {after: 5s, set: {Pod/a: null}, want: Failed | exit code 6}
      - {set: {Job/job: null}, want: Failed | exit code 6}
      - {after: 1h, want: Failed | exit code 6}

  a sidecar outlives the work: {set: proxy-runs-on 0, want: InProgress | app has finished | proxy}
  a sidecar outlives a failure: {set: proxy-runs-on 3, want: Failed ContainerFailed | exit code 3 | proxy}
  a Job restarts its container in place:
    set: [active, job-pod a Running, crashing a 40s, Pod/a: {spec: {restartPolicy: OnFailure}}]
    want: InProgress CrashLoopBackOff
  which cannot mend its image:
    set: [active, job-pod a Pending, waiting a ErrImagePull manifest unknown, Pod/a: {spec: {restartPolicy: OnFailure}}]
    want: Failed
  a Job's limit does not count the restarts of a sidecar:
    set:
      - [active, job-pod a Running]
      - Pod/a:
          spec: {initContainers: [{name: proxy, restartPolicy: Always}]}
          status:
            initContainerStatuses:
              - name: proxy
                restartCount: 40
                state: {waiting: {reason: CrashLoopBackOff, message: back-off 40s restarting}}
                lastState: {terminated: {exitCode: 1, startedAt: 12s ago, finishedAt: 10s ago}}
    want: Failed CrashLoopBackOff
  a Pod that could not start came before one that runs:
    set:
      - [job-pod a Failed, job-pod b Running, running b 59m]
      - Pod/a: {app: {state: {terminated: {reason: StartError, exitCode: 128, message: no command specified}}}}
        Pod/b: {created: 59m ago}
    want: InProgress
  a refusal came before the last Pod:
    set:
      - [job-pod a Failed, exits a 1 39m]
      - Pod/a: {created: 40m ago}
        Event/e: {about: Job/job, firstTimestamp: 50m ago, reason: FailedCreate, message: webhook denied the request}
    want: InProgress | !FailedCreate
  a CronJob that is being deleted is not held by the user of a claim with its name:
    members: [CronJob/data]
    set:
      - [job-pod a Running, CronJob/data: {deleted: 1m ago, container: {}}]
      - Pod/a: {spec: {nodeName: a1, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]}}
    want: Terminating | !Pod
