# What a kubelet would report, as KWOK stages. kubelets.go fills in the parts in double angle brackets;
# KWOK fills in those in double braces, for each pod.
#
# The failures are worded as on a real host, and a test in tests/real compares the two.
#
# Every patch names the pod's UID, so that a late one cannot hit a successor of the same name.

<<- define "stage" >>
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: << . >>}
spec:
  resourceRef: {apiGroup: v1, kind: Pod}
  selector:
    matchExpressions:
      - {key: '.metadata.annotations["kubelet.test/dead"]', operator: DoesNotExist}
<<- end >>

<<- define "live" >>
      - {key: .metadata.deletionTimestamp, operator: DoesNotExist}
<<- end >>

<<- define "status" >>
  steps:
    - patch:
        subresource: status
        type: strategic
        template: |
          metadata: {uid: {{ .metadata.uid | Quote }}}
          status:
<<- end >>

<<- define "unready" >>
            conditions:
              - {type: Initialized, status: "True"}
              - {type: ContainersReady, status: "False", reason: ContainersNotReady}
              - type: Ready
                status: "False"
                reason: ContainersNotReady
                message: "containers with unready status: [{{ (index .spec.containers 0).name }}]"
                lastTransitionTime: {{ Now | Quote }}
<<- end >>

<<- define "first container" >>
            containerStatuses:
              - name: {{ (index .spec.containers 0).name | Quote }}
                image: {{ (index .spec.containers 0).image | Quote }}
                ready: false
                started: false
<<- end >>

<<- define "pull error" ->>
{{ $image := (index .spec.containers 0).image }}{{ $missing := eq $image "<< .MissingImage >>" }}
<<- "" >>{{ if $missing }}rpc error: code = NotFound desc = {{ end }}
<<- "" >>failed to pull and unpack image "{{ $image }}": failed to resolve reference "{{ $image }}": {{ if $missing }}{{ $image }}: not found
<<- "" >>{{ else }}pulling from host registry.test failed with status code [manifests throttled]: 429 Too Many Requests{{ end }}
<<- end >>

<<- define "exit" >>{terminated: {reason: Error, exitCode: 1, startedAt: {{ Now | Quote }}, finishedAt: {{ Now | Quote }}}}<< end >>

<<- define "running" >>
            containerStatuses:
            {{ range .spec.containers }}
              - name: {{ .name | Quote }}
                image: {{ .image | Quote }}
                started: true
                ready: << . >>
                state: {running: {startedAt: {{ or $.status.startTime Now | Quote }}}}
            {{ end }}
<<- end >>

<<- template "stage" "start" >><< template "live" >>
      - {key: .status.phase, operator: In, values: [Pending]}
      - {key: '.spec.containers[0].image', operator: NotIn, values: ["<< .MissingImage >>", "<< .ThrottledImage >>", "<< .InvalidImage >>"]}
<<- template "status" >><< template "unready" >><< template "running" false >>
            phase: Running
            startTime: {{ Now | Quote }}
            podIP: {{ PodIPWith .spec.nodeName (or .spec.hostNetwork false) .metadata.uid .metadata.name .metadata.namespace | Quote }}
---
<<- template "stage" "turn-ready" >><< template "live" >>
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.status.conditions[] | select(.type == "Ready") | .status', operator: NotIn, values: ["True"]}
      - {key: '.spec.containers[0].image', operator: NotIn, values: ["<< .CrashingImage >>", "<< .NeverReadyImage >>"]}
      - {key: '.metadata.annotations["<< .Unready >>"]', operator: NotIn, values: ["true"]}
      - {key: '.metadata.ownerReferences[0].kind', operator: NotIn, values: [Job]}
<<- if .Probed >>
      - {key: '.metadata.annotations["<< .Passed >>"]', operator: Exists}
<<- end >>
  delay:
    durationMilliseconds: << .Options.ReadyAfter.Milliseconds >>
    durationFrom: {expressionFrom: '.metadata.annotations["<< .ReadyAfter >>"]'}
<<- template "status" >><< template "running" true >>
            conditions:
              - {type: ContainersReady, status: "True", reason: null}
              - {type: Ready, status: "True", reason: null, message: null, lastTransitionTime: {{ Now | Quote }}}
---
<<- template "stage" "turn-unready" >><< template "live" >>
      - {key: '.status.conditions[] | select(.type == "Ready") | .status', operator: In, values: ["True"]}
      - {key: '.metadata.annotations["<< .Unready >>"]', operator: In, values: ["true"]}
<<- template "status" >><< template "unready" >><< template "running" false >>
---
<<- template "stage" "fail-to-pull" >><< template "live" >>
      - {key: '.spec.containers[0].image', operator: In, values: ["<< .MissingImage >>", "<< .ThrottledImage >>"]}
      - {key: .status.containerStatuses, operator: DoesNotExist}
<<- template "status" >><< template "unready" >><< template "first container" >>
                state:
                  waiting:
                    reason: ErrImagePull
                    message: '<< template "pull error" . >>'
---
<<- template "stage" "back-off-pulling" >><< template "live" >>
      - {key: '.status.containerStatuses[0].state.waiting.reason', operator: In, values: [ErrImagePull]}
  delay: {durationMilliseconds: 1000}
<<- template "status" >><< template "first container" >>
                state:
                  waiting:
                    reason: ImagePullBackOff
                    message: 'Back-off pulling image "{{ (index .spec.containers 0).image }}": ErrImagePull: << template "pull error" . >>'
---
<<- template "stage" "reject-image-name" >><< template "live" >>
      - {key: '.spec.containers[0].image', operator: In, values: ["<< .InvalidImage >>"]}
      - {key: .status.containerStatuses, operator: DoesNotExist}
<<- template "status" >><< template "unready" >><< template "first container" >>
                state:
                  waiting:
                    reason: InvalidImageName
                    message: 'Failed to apply default image tag "<< .InvalidImage >>": couldn''t parse image name "<< .InvalidImage >>": invalid reference format: repository name (NODE) must be lowercase'
---
<<- template "stage" "crash" >><< template "live" >>
      - {key: '.spec.containers[0].image', operator: In, values: ["<< .CrashingImage >>"]}
      - {key: '.status.containerStatuses[0].state.running', operator: Exists}
<<- template "status" >><< template "first container" >>
                restartCount: 2
                lastState: << template "exit" >>
                state: << template "exit" >>
---
# A container that has exited stays terminated for a part of each back-off.
<<- template "stage" "back-off-restarting" >><< template "live" >>
      - {key: '.status.containerStatuses[0].state.terminated.reason', operator: In, values: [Error]}
  delay: {durationMilliseconds: 1000}
<<- template "status" >><< template "first container" >>
                restartCount: 2
                lastState: << template "exit" >>
                state:
                  waiting:
                    reason: CrashLoopBackOff
                    message: back-off 20s restarting failed container={{ (index .spec.containers 0).name }} pod={{ .metadata.name }}_{{ .metadata.namespace }}({{ .metadata.uid }})
---
# A probe's words are in an event only.
<<- template "stage" "fail-probe" >><< template "live" >>
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.spec.containers[0].image', operator: In, values: ["<< .NeverReadyImage >>"]}
      - {key: '.metadata.annotations["kubelet.test/probe-failed"]', operator: DoesNotExist}
  steps:
    - apply:
        template: |
          apiVersion: v1
          kind: Event
          metadata: {name: {{ .metadata.uid | Quote }}, namespace: {{ .metadata.namespace | Quote }}}
          involvedObject:
            kind: Pod
            namespace: {{ .metadata.namespace | Quote }}
            name: {{ .metadata.name | Quote }}
            uid: {{ .metadata.uid | Quote }}
            fieldPath: {{ printf "spec.containers{%s}" (index .spec.containers 0).name | Quote }}
          type: Warning
          reason: Unhealthy
          message: "Readiness probe failed: << .ProbeWords >>\n"
          lastTimestamp: {{ Now | Quote }}
    - patch:
        type: merge
        template: 'metadata: {uid: {{ .metadata.uid | Quote }}, annotations: {kubelet.test/probe-failed: "true"}}'
---
apiVersion: kwok.x-k8s.io/v1alpha1
kind: ClusterLogs
metadata: {name: every-container}
spec:
  logs:
    - {logsFile: << printf "%q" .LogFile >>, previousLogsFile: << printf "%q" .LogFile >>}
---
<<- template "stage" "complete-job" >><< template "live" >>
      - {key: .status.phase, operator: In, values: [Running]}
      - {key: '.spec.containers[0].image', operator: NotIn, values: ["<< .CrashingImage >>", "<< .NeverReadyImage >>"]}
      - {key: '.metadata.ownerReferences[0].kind', operator: In, values: [Job]}
<<- template "status" >><< template "first container" >>
                state: {terminated: {reason: Completed, exitCode: 0, finishedAt: {{ Now | Quote }}}}
            phase: Succeeded
---
<<- template "stage" "stop" >>
      - {key: .metadata.deletionTimestamp, operator: Exists}
      - {key: .status.phase, operator: NotIn, values: [Succeeded, Failed]}
  delay: {durationMilliseconds: << if .Options.StopAtOnce >>0<< else >>250<< end >>}
<<- template "status" >>
            phase: Succeeded
            conditions:
              - {type: Ready, status: "False", reason: PodCompleted, lastTransitionTime: {{ Now | Quote }}}
    - delete: true
---
# Hosts made by AddHosts are Ready from the start. This is for those made through the client.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: register-host}
spec:
  resourceRef: {apiGroup: v1, kind: Node}
  selector:
    matchExpressions:
      - {key: .status.conditions, operator: DoesNotExist}
<<- template "status" >>
            conditions:
              - {type: Ready, status: "True", reason: KubeletReady}
---
# A cloud's part: an address, from a range reserved for documentation, for each load balancer.
apiVersion: kwok.x-k8s.io/v1alpha1
kind: Stage
metadata: {name: provide-load-balancer}
spec:
  resourceRef: {apiGroup: v1, kind: Service}
  selector:
    matchExpressions:
      - {key: .spec.type, operator: In, values: [LoadBalancer]}
      - {key: .status.loadBalancer.ingress, operator: DoesNotExist}
  steps:
    - patch:
        subresource: status
        type: merge
        template: 'status: {loadBalancer: {ingress: [{ip: 203.0.113.10}]}}'
