package settings

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const (
	nodeTerms = "POD.affinity.nodeAffinity.REQUIRED.nodeSelectorTerms"
	antiTerms = "POD.affinity.podAntiAffinity.REQUIRED"
	nearTerms = "POD.affinity.podAffinity.REQUIRED"
	scratch   = "POD.volumes = [{name: scratch, emptyDir: {}}]"
)

func expressions(list string) string { return nodeTerms + " = [{matchExpressions: [" + list + "]}]" }

// The API server rejects the pods of these templates.
var invalidPods = []problemCase{
	{"no container", edits("POD.containers = []"), "POD.containers: is required"},
	{"no spec", edits("template = {}"), "POD.containers: is required"},
	{"no image", edits("MAIN.image = null"), "MAIN.image: is required"},
	{"an image that ends in a newline", edits(`MAIN.image = "node:1\n"`), "MAIN.image: white space"},
	{"a container with no name", edits("MAIN.name = null"), "MAIN.name: is required"},
	{"a container in capitals", edits("MAIN.name = Node"), "MAIN.name: is not a valid container name"},
	{"an init container with a container's name", edits("POD.initContainers = [{name: node, image: x}]"), "POD.initContainers[0].name: is used twice"},
	{"a probe on an init container", edits("POD.initContainers = [{name: i, image: x, startupProbe: {exec: {command: [x]}}}]"), "POD.initContainers[0].startupProbe: make this a sidecar"},
	{"a pull policy in lower case", edits("MAIN.imagePullPolicy = always"), "MAIN.imagePullPolicy: use one of Always"},
	{"a number as an argument", edits("MAIN.args = [--port, 3001]"), "MAIN.args[1]: put it in quotes"},
	{"a command that is no list", edits("MAIN.command = run"), "MAIN.command: must be a list"},
	{"a quoted port", edits(`MAIN.ports = [{containerPort: "80"}]`), "MAIN.ports[0].containerPort: must be a whole number"},
	{"a port past 65535", edits("MAIN.ports = [{containerPort: 70000}]"), "MAIN.ports[0].containerPort: from 1 to 65535"},
	{"a port name of 16 characters", edits("MAIN.ports = [{name: prometheus-stats, containerPort: 1}]"), "MAIN.ports[0].name: no more than 15"},
	{"two ports of one name", edits("MAIN.ports = [{name: a, containerPort: 1}, {name: a, containerPort: 2}]"), "MAIN.ports[1].name: is used twice"},
	{"a protocol in lower case", edits("MAIN.ports = [{containerPort: 1, protocol: udp}]"), "MAIN.ports[0].protocol: use one of TCP"},
	{"one host port in two containers", edits("MAIN.ports = [{containerPort: 1, hostPort: 9}]", "POD.containers[1] = {name: b, image: x, ports: [{containerPort: 2, hostPort: 9}]}"), "POD.containers[1].ports[0].hostPort: is used twice"},
	{"a mapped port on the host's network", edits("POD.hostNetwork = true", "MAIN.ports = [{containerPort: 1, hostPort: 2}]"), "MAIN.ports[0].hostPort: must equal containerPort"},
	{"a variable with an equals sign", edits("MAIN.env = [{name: A=B}]"), "MAIN.env[0].name: is not a valid variable name"},
	{"a variable with two values", edits("MAIN.env = [{name: A, value: x, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]"), "MAIN.env[0]: both value and valueFrom"},
	{"a variable from nowhere", edits("MAIN.env = [{name: A, valueFrom: {}}]"), "MAIN.env[0].valueFrom: needs a source"},
	{"a variable from a field that is not offered", edits("MAIN.env = [{name: A, valueFrom: {fieldRef: {fieldPath: status.podIp}}}]"), "MAIN.env[0].valueFrom.fieldRef.fieldPath: status.podIP"},
	{"a secret reference with no key", edits("MAIN.env = [{name: A, valueFrom: {secretKeyRef: {name: s}}}]"), "MAIN.env[0].valueFrom.secretKeyRef.key: is required"},
	{"envFrom with only a prefix", edits("MAIN.envFrom = [{prefix: A}]"), "MAIN.envFrom[0]: needs a source"},
	{"a mount with no volume", edits(scratch, "MAIN.volumeMounts = [{name: scrach, mountPath: /x}]"), `MAIN.volumeMounts[0].name: did you mean "scratch"?`},
	{"two mounts at one path", edits(scratch, "MAIN.volumeMounts = [{name: scratch, mountPath: /x}, {name: scratch, mountPath: /x}]"), "MAIN.volumeMounts[1].mountPath: is used twice"},
	{"an absolute subPath", edits(scratch, "MAIN.volumeMounts = [{name: scratch, mountPath: /x, subPath: /y}]"), "MAIN.volumeMounts[0].subPath: leaves the volume"},
	{"a bidirectional mount without privilege", edits(scratch, "MAIN.volumeMounts = [{name: scratch, mountPath: /x, mountPropagation: Bidirectional}]"), "MAIN.volumeMounts[0].mountPropagation: privileged"},
	{"two volumes of one name", edits(scratch, "POD.volumes[1] = {name: scratch}"), "POD.volumes[1].name: is used twice"},
	{"a volume with two sources", edits(scratch, "POD.volumes[0].hostPath.path = /x"), "POD.volumes[0]: emptyDir and hostPath"},
	{"a secret volume with no name", edits("POD.volumes = [{name: x, secret: {}}]"), "POD.volumes[0].secret.secretName: is required"},
	{"a mode in the wrong base", edits("POD.volumes = [{name: x, configMap: {name: c, defaultMode: 755}}]"), "POD.volumes[0].configMap.defaultMode: is not a file mode"},
	{"memory in GB", edits("MAIN.resources.limits.memory = 2GB"), "MAIN.resources.limits.memory: write 2G or 2Gi"},
	{"a request above its limit", edits("MAIN.resources = {requests: {cpu: 1500m}, limits: {cpu: 1}}"), `MAIN.resources.requests.cpu: "1500m" is above its limit, 1`},
	{"a negative limit", edits(`MAIN.resources.limits.cpu = "-1"`), "MAIN.resources.limits.cpu: is negative"},
	{"a resource that does not exist", edits("MAIN.resources.limits.ram = 1Gi"), "MAIN.resources.limits.ram: use one of cpu, memory"},
	{"a GPU request with no limit", edits("MAIN.resources.requests = {nvidia.com/gpu: 1}"), `MAIN.resources.requests["nvidia.com/gpu"]: needs an equal limit`},
	{"a probe with no handler", edits("MAIN.readinessProbe = {periodSeconds: 1}"), "MAIN.readinessProbe: needs a handler"},
	{"a probe with two handlers", edits("MAIN.readinessProbe.exec.command = [x]"), "MAIN.readinessProbe: has exec and tcpSocket"},
	{"a probe with no port", edits("MAIN.livenessProbe.httpGet.path = /"), "MAIN.livenessProbe.httpGet.port: is required"},
	{"a probe with a quoted port of 0", edits(`MAIN.readinessProbe.tcpSocket.port = "0"`), "MAIN.readinessProbe.tcpSocket.port: 65535"},
	{"a liveness probe that must pass twice", edits("MAIN.livenessProbe = {grpc: {port: 1}, successThreshold: 2}"), "MAIN.livenessProbe.successThreshold: only on a readinessProbe"},
	{"a hook with no command", edits("MAIN.lifecycle.preStop.exec = {}"), "MAIN.lifecycle.preStop.exec.command: is required"},
	{"a negative user", edits("POD.securityContext.runAsUser = -1"), "POD.securityContext.runAsUser: is out of range"},
	{"privilege without escalation", edits("MAIN.securityContext = {privileged: true, allowPrivilegeEscalation: false}"), "MAIN.securityContext.allowPrivilegeEscalation: cannot be off"},
	{"a seccomp profile with no type", edits("POD.securityContext.seccompProfile = {}"), "POD.securityContext.seccompProfile.type: is required"},
	{"no name server", edits("POD.dnsPolicy = None"), "POD.dnsConfig.nameservers: is required"},
	{"a host alias to a name", edits("POD.hostAliases = [{ip: peer, hostnames: [x]}]"), "POD.hostAliases[0].ip: is not an IP address"},
	{"a service account in capitals", edits("POD.serviceAccountName = Node"), "POD.serviceAccountName: is not a valid name"},
	{"an ephemeral container", edits("POD.ephemeralContainers = [{name: x, image: x}]"), "POD.ephemeralContainers: is not allowed"},
	{"a label value with a colon", edits("template.metadata.labels.image = node:1"), "template.metadata.labels.image: is not a valid label value"},
	{"a node selector as a flag", edits("POD.nodeSelector.fast = true"), "POD.nodeSelector.fast: put it in quotes"},
	{"empty nodeSelectorTerms", edits(nodeTerms + " = []"), nodeTerms + ": no host matches"},
	{"In with no values", edits(expressions("{key: a, operator: In, values: []}")), nodeTerms + "[0].matchExpressions[0].values: at least one value"},
	{"Exists with values", edits(expressions("{key: a, operator: Exists, values: [x]}")), nodeTerms + "[0].matchExpressions[0].values: must be empty"},
	{"an operator that does not exist", edits(expressions("{key: a, operator: Equals, values: [x]}")), nodeTerms + "[0].matchExpressions[0].operator: use one of In"},
	{"matchFields on a label", edits(nodeTerms + " = [{matchFields: [{key: zone, operator: In, values: [a]}]}]"), nodeTerms + "[0].matchFields[0].key: metadata.name"},
	{"a weight of 0", edits("POD.affinity.nodeAffinity.PREFERRED = [{weight: 0, preference: {}}]"), "POD.affinity.nodeAffinity.PREFERRED[0].weight: from 1 to 100"},
	{"a weight of 101", edits("POD.affinity.podAffinity.PREFERRED = [{weight: 101, podAffinityTerm: {topologyKey: a}}]"), "POD.affinity.podAffinity.PREFERRED[0].weight: from 1 to 100"},
	{"a term with no topology key", edits(antiTerms + " = [{labelSelector: {}}]"), antiTerms + "[0].topologyKey: is required"},
	{"label keys with no selector", edits(antiTerms + " = [{topologyKey: a, matchLabelKeys: [b]}]"), antiTerms + "[0].matchLabelKeys: there is none"},
	{"a toleration of nothing", edits("POD.tolerations = [{effect: NoSchedule}]"), "POD.tolerations[0].key: is required"},
	{"a toleration of any value with a value", edits("POD.tolerations = [{key: a, operator: Exists, value: b}]"), "POD.tolerations[0].value: must be empty"},
	{"a timed toleration that evicts nothing", edits("POD.tolerations = [{key: a, tolerationSeconds: 5}]"), "POD.tolerations[0].tolerationSeconds: NoExecute"},
	{"a skew of 0", edits("POD.topologySpreadConstraints = [{maxSkew: 0, topologyKey: a, whenUnsatisfiable: DoNotSchedule}]"), "POD.topologySpreadConstraints[0].maxSkew: use 1 or more"},
	{"one constraint twice", edits("POD.topologySpreadConstraints = [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule}, {maxSkew: 2, topologyKey: a, whenUnsatisfiable: DoNotSchedule}]"), "POD.topologySpreadConstraints[1]: repeats"},
}

// These pods are valid on their own, but could not run as nodes.
var uselessPods = []problemCase{
	{"another role", edits("template.metadata.labels.role = relay"), "template.metadata.labels.role: is set by the component"},
	{"another network", edits("template.metadata.labels.network = other"), "template.metadata.labels.network: is set by the component"},
	{"another instance", edits("template.metadata.labels.instance = a"), "template.metadata.labels.instance: (in instance b)"},
	{"affinity as an annotation", edits("template.metadata.annotations = {scheduler.alpha.kubernetes.io/affinity: x}"), `template.metadata.annotations["scheduler.alpha.kubernetes.io/affinity"]: spec.affinity`},
	{"init containers as an annotation", edits("template.metadata.annotations = {pod.beta.kubernetes.io/init-containers: !unknown }"), `template.metadata.annotations["pod.beta.kubernetes.io/init-containers"]: spec.initContainers`},
	{"a pod that is never restarted", edits("POD.restartPolicy = Never"), "POD.restartPolicy: use one of Always"},
	{"a variable set twice", edits("MAIN.env = [{name: A}, {name: A}]"), "MAIN.env[1].name: is used twice"},
	{"a port listed twice", edits("MAIN.ports = [{name: a, containerPort: 1}, {name: b, containerPort: 1, protocol: TCP}]"), "MAIN.ports[1].containerPort: is used twice"},
	{"an address with two entries", edits("POD.hostAliases = [{ip: 10.0.0.1, hostnames: [a]}, {ip: 10.0.0.1, hostnames: [b]}]"), "POD.hostAliases[1].ip: is used twice"},
	{"a pull secret named twice", edits("POD.imagePullSecrets = [{name: a}, {name: a}]"), "POD.imagePullSecrets[1].name: is used twice"},
	{"a full name of 65 characters as the hostname", edits("POD.setHostnameAsFQDN = true", "namespace = "+strings.Repeat("n", 29)), "POD.setHostnameAsFQDN: has 65 characters"},
	{"a deadline", edits("POD.activeDeadlineSeconds = 5"), "POD.activeDeadlineSeconds: StatefulSet"},
	{"a null in a list", edits("MAIN.args = [a, null]"), "MAIN.args[1]: is null"},
	{"root where root is forbidden", edits("POD.securityContext.runAsNonRoot = true", "MAIN.securityContext.runAsUser = 0"), "MAIN.securityContext.runAsUser: would never start"},
	{"the constraint that spreadZones adds", edits("spreadZones = true", "POD.topologySpreadConstraints = [{maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: ScheduleAnyway}]"), "POD.topologySpreadConstraints[0]: a pod cannot have both"},
	{"an empty term", edits(nodeTerms + " = [{}]"), nodeTerms + ": no host can ever match"},
	{"two zones at once", edits(expressions("{key: z, operator: In, values: [a]}, {key: z, operator: In, values: [b]}")), nodeTerms + ": no host can ever match"},
	{"a label both wanted and unwanted", edits(expressions("{key: z, operator: Exists}, {key: z, operator: DoesNotExist}")), nodeTerms + ": no host can ever match"},
	{"an empty range", edits(expressions(`{key: n, operator: Gt, values: ["3"]}, {key: n, operator: Lt, values: ["4"]}`)), nodeTerms + ": no host can ever match"},
	{"a term against the node selector", edits("POD.nodeSelector.z = a", expressions("{key: z, operator: NotIn, values: [a]}")), nodeTerms + ": no host can ever match"},
	{"a bound that is no number", edits(expressions("{key: a, operator: Gt, values: [x]}")), nodeTerms + "[0].matchExpressions[0].values: one whole number"},
	{"a Windows pod on Linux hosts", edits("POD.os.name = windows", "POD.nodeSelector = {kubernetes.io/os: linux}"), "POD.os.name: contradicts the nodeSelector"},
	{"beside and away from the same pods", edits(nearTerms+" = [{topologyKey: z, labelSelector: {matchLabels: {app: db}}}]", antiTerms+" = [{topologyKey: z, labelSelector: {matchLabels: {app: db}}}]"), nearTerms + "[0]: no host can match"},
	{"beside a peer, on a host of its own", edits("spreadHostsRequired = true", "replicas = 2", nearTerms+" = [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {role: node, network: net}}}]"), nearTerms + "[0]: no host can match"},
}

// These come close to a fault, and are none.
var validPods = map[string][]string{
	"our own labels":               edits("template.metadata.labels = {role: node, network: net, empty: ''}"),
	"empty text for defaults":      edits("MAIN.imagePullPolicy = ''", "POD.restartPolicy = ''", "POD.dnsPolicy = ''", "POD.serviceAccountName = ''", "MAIN.ports = [{containerPort: 1, name: '', protocol: '', hostPort: 0}]"),
	"one port on two protocols":    edits("MAIN.ports = [{containerPort: 1, hostPort: 1}, {containerPort: 1, hostPort: 1, protocol: UDP}]"),
	"a host port in an init step":  edits("MAIN.ports = [{containerPort: 1, hostPort: 1}]", "POD.initContainers = [{name: i, image: x, ports: [{containerPort: 1, hostPort: 1}]}]"),
	"a sidecar with a probe":       edits("POD.initContainers = [{name: i, image: x, restartPolicy: Always, startupProbe: {grpc: {port: 1}}}]"),
	"a hook that sleeps":           edits("MAIN.lifecycle.preStop.sleep.seconds = 5"),
	"quantities in every spelling": edits(`MAIN.resources = {requests: {cpu: 0.5, memory: "1e9", ephemeral-storage: .5Gi}, limits: {cpu: 500m, memory: 1000000000, nvidia.com/gpu: "1"}}`),
	"variables of every kind":      edits(`MAIN.env = [{name: a.b-c}, {name: B, value: "", valueFrom: {fieldRef: {fieldPath: "metadata.labels['apps.kubernetes.io/pod-index']"}}}, {name: C, valueFrom: {resourceFieldRef: {resource: limits.cpu}}}]`),
	"one number for two protocols": edits("MAIN.ports = [{containerPort: 1}, {containerPort: 1, protocol: UDP}]"),
	"a hostname of 64 characters":  edits("POD.setHostnameAsFQDN = true", "namespace = "+strings.Repeat("n", 28)),
	"a volume with no source":      edits("POD.volumes = [{name: x}]", "MAIN.volumeMounts = [{name: x, mountPath: /a, subPath: a..b}, {name: x, mountPath: /b}]"),
	"a toleration of everything":   edits("POD.tolerations = [{operator: Exists}, {key: a, effect: NoExecute, tolerationSeconds: 0}]"),
	"one term that can hold":       edits(nodeTerms + " = [{}, {matchExpressions: [{key: z, operator: In, values: [a, b]}, {key: z, operator: NotIn, values: [a]}]}]"),
	"a range with a gap":           edits(expressions(`{key: n, operator: Gt, values: ["3"]}, {key: n, operator: Lt, values: ["6"]}, {key: n, operator: NotIn, values: ["4"]}`)),
	"any value but some":           edits(expressions(`{key: n, operator: Exists}, {key: n, operator: NotIn, values: ["1", "2"]}`)),
	"in a zone, not on a host":     edits("spreadHostsRequired = true", "replicas = 2", nearTerms+" = [{topologyKey: zone, labelSelector: {matchLabels: {role: node, network: net}}}]"),
	"a zone constraint of its own": edits("spreadZones = true", "POD.topologySpreadConstraints = [{maxSkew: 2, topologyKey: topology.kubernetes.io/zone, whenUnsatisfiable: DoNotSchedule}]"),
	"root in one container only":   edits("POD.securityContext.runAsNonRoot = true", "MAIN.securityContext = {runAsUser: 0, runAsNonRoot: false}"),
	"as kubectl prints it":         edits("template.metadata.creationTimestamp = null", "MAIN.resources = {}", "POD.securityContext = {}"),
}

func TestATemplateWhosePodIsInvalidIsRefused(t *testing.T) { assertEachIsRefused(t, invalidPods) }

func TestATemplateThatCannotRunAsANodeIsRefused(t *testing.T) { assertEachIsRefused(t, uselessPods) }

func TestValidTemplatesPassWithoutAWarning(t *testing.T) {
	for name, edits := range validPods {
		t.Run(name, func(t *testing.T) { assert.Empty(t, warningsOf(t, edits...)) })
	}
}

func TestDoubtfulInputsPassWithAWarning(t *testing.T) {
	const linux = "{key: os, operator: In, values: [linux]}"
	for _, c := range []problemCase{
		{"no readiness probe", edits("MAIN.readinessProbe = null"), "POD.containers: checks almost nothing"},
		{"a field newer than our libraries", edits("POD.quantumPolicy = {on: false}"), "POD.quantumPolicy: passed on unchecked"},
		{"a misspelled field", edits("POD.nodeSelecter = {a: b}"), `POD.nodeSelecter: did you mean "nodeSelector"?`},
		{"a newer kind of probe", edits("MAIN.livenessProbe.quic.port = 1"), "MAIN.livenessProbe.quic: passed on unchecked"},
		{"a probe on a port with no such name", edits("MAIN.readinessProbe.tcpSocket.port = p2p"), "MAIN.readinessProbe.tcpSocket.port: the probe cannot run"},
		{"a subdomain", edits("POD.subdomain = peers"), "POD.subdomain: has no effect"},
		{"a fixed host with a spread input", edits("POD.nodeName = host-1", "spreadHosts = true"), "POD.nodeName: bypasses the scheduler"},
		{"files that nobody mounts", edits("files.conf.data = {}"), "files.conf: no container mounts"},
		{"storage that nobody mounts", edits("instances.b.storage.data.size = 1Gi"), "instances.b.storage.data: no container mounts"},
		{"a dropped toleration", edits("POD.tolerations = [{key: a}, {key: b}]", "instances.b.POD.tolerations = [{key: b}]"), "instances.b.POD.tolerations: drops template.spec.tolerations[0]"},
		{"a dropped node affinity", edits(expressions(linux), "instances.b."+expressions("{key: z, operator: Exists}")), "instances.b." + nodeTerms + ": replaces the network's required node affinity"},
	} {
		t.Run(c.name, func(t *testing.T) { assertProblems(t, warningsOf(t, c.edits...), c.want) })
	}

	t.Run("but not an instance that repeats what it replaces", func(t *testing.T) {
		assert.Empty(t, warningsOf(t, "POD.tolerations = [{key: a}]", "instances.b.POD.tolerations = [{key: b}, {key: a}]",
			expressions(linux), "instances.b."+expressions("{key: z, operator: Exists}, "+linux)))
	})
}

func TestAFaultIsReportedOnceWhereItWasWritten(t *testing.T) {
	const sidecar = "POD.containers[1] = {name: side, image: x, env: [{name: A}, {name: B}]}"
	assertEachIsRefused(t, []problemCase{
		{"on the network, for a thousand instances", edits(manyInstances(1000), "MAIN.name = Node"), "MAIN.name: letter or a digit"},
		{"on the network, in a container that an instance patches", edits("MAIN.imagePullPolicy = x", "instances.a.MAIN = {name: node, args: [y]}"), "MAIN.imagePullPolicy: is not allowed"},
		{"at the instance's own index", edits(sidecar, "instances.b.MAIN = {name: side, env: [{name: B, valueFrom: {}}]}"), "instances.b.MAIN.env[0].valueFrom: needs a source"},
		{"in a container that an instance adds", edits("instances.b.MAIN = {name: extra}"), "instances.b.MAIN.image: use that container's name"},
		{"in a patch with no name", edits("instances.b.MAIN = {image: x}"), "instances.b.MAIN.name: is required"},
		{"in a patch that names a container twice", edits("instances.b.POD.containers = [{name: node}, {name: node, image: x}]"), "instances.b.POD.containers[1].name: is used twice"},
		{"in a probe that replaces", edits("instances.b.MAIN = {name: node, readinessProbe: {tcpSocket: {}}}"), "instances.b.MAIN.readinessProbe.tcpSocket.port: is required"},
		{"in a list that replaces", edits("POD.tolerations = [{key: a}]", "instances.b.POD.tolerations = [{}]"), "instances.b.POD.tolerations[0].key: is required"},
		{"in the network's image", edits("image = a b"), "image: white space"},
		{"in an instance's image", edits("image = x", "instances.b.image = ''"), "instances.b.image: is required"},
		{"with the instances that it concerns", edits("instances = {a: {storage: {data: {size: 1Gi}}}, b: {}, c: {}}", "MAIN.volumeMounts = [{name: data, mountPath: /d}]"), "MAIN.volumeMounts[0].name: (in instances b, c)"},
	})
}
