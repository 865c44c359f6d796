package settings

import (
	"fmt"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

func manyInstances(count int) string {
	entries := make([]string, count)
	for i := range entries {
		entries[i] = fmt.Sprintf("i%d: {}", i)
	}
	return "instances = {" + strings.Join(entries, ", ") + "}"
}

func TestUnsetInputsTakeTheirDefaults(t *testing.T) {
	network, warnings, err := ParseNetwork("resource", treetest.Network(t, "network = null", "namespace = null", "rollout = null"))
	require.NoError(t, err)
	assert.Empty(t, warnings)
	template := treetest.Network(t).Get("template")
	assert.Equal(t, Network{
		Name: "resource",
		Instances: []Instance{
			{Name: "a", StatefulSet: "resource-a", Replicas: 1, Template: template},
			{Name: "b", StatefulSet: "resource-b", Replicas: 1, Template: template},
		},
		Policy: policy.Policy{
			Strategy: policy.Guarded, MaxUnavailable: 1, DisruptionBudget: true, TimeoutSeconds: 600, WaitForNewNodes: true, PlacementCheck: policy.Refuse,
		},
	}, network)
}

func TestNetworkSettingsAreRead(t *testing.T) {
	network := parse(t, "maxUnavailable = 2", "disruptionBudget = false", "placementCheck = off", "rebalance = true",
		"rollout = {strategy: kubernetes, timeoutSeconds: 30, minReadySeconds: 5, waitForNewNodes: false, ignoreUnhealthy: true}",
		`externallyManaged = [spec.replicas, 'spec["replicas"]', spec.template.metadata.annotations, metadata.labels.team]`)
	assert.Equal(t, policy.Policy{
		Strategy: policy.Kubernetes, MaxUnavailable: 2, TimeoutSeconds: 30, MinReadySeconds: 5, IgnoreUnhealthy: true, PlacementCheck: policy.NoCheck, Rebalance: true,
	}, network.Policy)
	assert.Equal(t, []string{"spec.replicas", "spec.template.metadata.annotations", "metadata.labels.team"}, network.ExternallyManaged)
}

func TestInstancesFollowTheRolloutOrderAndThenTheirNames(t *testing.T) {
	var names []string
	for _, instance := range parse(t, "instances = {d: {}, c: {}, b: {}, a: {}}", "rollout.order = [d, b]").Instances {
		names = append(names, instance.Name)
	}
	assert.Equal(t, []string{"d", "b", "a", "c"}, names)
}

func TestInputsAtTheLimitsPass(t *testing.T) {
	assert.Len(t, parse(t, "instances = {"+strings.Repeat("x", 48)+": {}}").Instances[0].StatefulSet, 52)
	assert.Equal(t, MaxNodes, parse(t, manyInstances(MaxInstances), "replicas = 10").NodeCount())
	parse(t, "files.conf.data.big = "+strings.Repeat("x", 1<<20))
}

func TestInputsThatMultiplyPastWhatMemoryHoldsAreRefused(t *testing.T) {
	large := strings.Repeat("x", 200<<10)
	overriding := strings.ReplaceAll(manyInstances(1000), "{}", "{files: {conf: {data: {own: x}}}}")
	assertEachIsRefused(t, []problemCase{
		{"a template for each instance", edits(manyInstances(1000), "MAIN.args = ["+large+"]"), "instances: the limit is 128"},
		{"files for each instance", edits(overriding, "files.conf.data.big = "+large), "instances: the limit is 128"},
		{"a Service for each node", edits("replicas = 500", "services.p2p = {perNode: true, annotations: {a: "+large+"}}"), "instances: the limit is 128"},
	})
	t.Run("but not files that all share", func(t *testing.T) { parse(t, manyInstances(1000), "files.conf.data.big = "+large) })
}

func TestBadNamesAndCountsAreRefused(t *testing.T) {
	long := strings.Repeat("x", 49)
	assertEachIsRefused(t, []problemCase{
		{"a StatefulSet name of 53 characters", edits("instances." + long + " = {}"), "instances." + long + ": has 53 characters"},
		{"a statefulSetName of 53 characters", edits("instances.a.statefulSetName = abcd" + long), "instances.a.statefulSetName: has 53 characters"},
		{"a network in capitals", edits("network = Main"), `network: "Main" is not a valid name`},
		{"an empty network", edits(`network = ""`), "network: is not a valid name"},
		{"a network that starts with a digit", edits("network = 1st"), "network: begin with a letter"},
		{"a secret network", edits("network = !secret net"), "network: names are public"},
		{"an instance with an underscore", edits("instances.relay_1 = {}"), "instances.relay_1: is not a valid name"},
		{"a namespace with a dot", edits("namespace = a.b"), "namespace: is not a valid namespace"},
		{"a statefulSetName with a dot", edits("instances.a.statefulSetName = a.b"), "instances.a.statefulSetName: is not a valid name"},
		{"two StatefulSets of one name", edits("instances.a.statefulSetName = net-b"), `instances.b: "net-b" is also that of instance a`},
		{"no instances", edits("instances = null"), "instances: is required"},
		{"an empty map of instances", edits("instances = {}"), "instances: at least one"},
		{"a list of instances", edits("instances = [a, b]"), "instances: must be a map, not a list"},
		{"a null instance", edits("instances.b = null"), "instances.b: write {}"},
		{"too many instances", edits(manyInstances(MaxInstances + 1)), "instances: has 1001 instances"},
		{"too many nodes", edits("replicas = 5000", "instances.a.replicas = 5001"), "instances: has 10001 nodes"},
		{"negative replicas", edits("replicas = -1"), "replicas: use 0 or more"},
		{"half a replica", edits("instances.a.replicas = 1.5"), "instances.a.replicas: must be a whole number, not 1.5"},
		{"replicas as text", edits(`replicas = "3"`), `replicas: must be a whole number, not "3"`},
		{"infinite replicas", edits("replicas = .inf"), "replicas: must be a whole number"},
		{"maxUnavailable 0", edits("maxUnavailable = 0"), "maxUnavailable: use 1 or more"},
		{"a timeout of 0", edits("rollout.timeoutSeconds = 0"), "rollout.timeoutSeconds: use 1 or more"},
		{"a flag as text", edits("spreadHosts = yes"), `spreadHosts: must be true or false, not "yes"`},
		{"a negative trial", edits("rollout.trialSeconds = -1"), "rollout.trialSeconds: "},
		{"a trial that Kubernetes would not hold", edits("rollout = {strategy: kubernetes, trialSeconds: 60}"), "rollout.trialSeconds: has no effect while"},
		{"a revert that Kubernetes would not make", edits("rollout = {strategy: kubernetes, onFailure: revert}"), "rollout.onFailure: has no effect while"},
		{"an isHealthy that Kubernetes would not ask", edits("rollout.strategy = kubernetes", "lifecycle.isHealthy.exec.command = [check]"), "lifecycle.isHealthy: has no effect while"},
		{"another answer to a failure", edits("rollout.onFailure = rollback"), "rollout.onFailure: use one of stop, revert"},
		{"another strategy", edits("rollout.strategy = OnDelete"), "rollout.strategy: use one of guarded, kubernetes"},
		{"another placementCheck", edits("placementCheck = ignore"), "placementCheck: use one of refuse, provision, warn, off"},
		{"an unknown instance in the order", edits("instances.relay = {}", "rollout.order = [a, relai]"), `rollout.order[1]: did you mean "relay"?`},
		{"an instance twice in the order", edits("rollout.order = [a, a]"), "rollout.order[1]: is used twice"},
		{"no template", edits("template = null"), "template: is required"},
	})
}

func TestAResourceNameThatCannotNameObjectsAsksForTheInput(t *testing.T) {
	_, _, err := ParseNetwork("myNetwork", treetest.Network(t, "network = null"))
	assert.ErrorContains(t, err, `network: must be set, because the resource's name "myNetwork" cannot name objects`)
}

func TestInputsThatWeDoNotHaveAreRefused(t *testing.T) {
	assertEachIsRefused(t, []problemCase{
		{"snake case", edits("spread_hosts = true"), `spread_hosts: did you mean "spreadHosts"?`},
		{"lower case", edits("spreadhosts = true"), `spreadhosts: did you mean "spreadHosts"?`},
		{"on an instance", edits("instances.a.spread_hosts_required = true"), `instances.a.spread_hosts_required: did you mean "spreadHostsRequired"?`},
		{"a network setting on an instance", edits("instances.a.namespace = x"), "instances.a.namespace: is not an input here"},
		{"an instance setting on the network", edits("statefulSetName = x"), "statefulSetName: is not an input here"},
		{"in rollout", edits("rollout.timeoutSecs = 1"), "rollout.timeoutSecs: timeoutSeconds"},
		{"in storage", edits("storage.data = {size: 1Gi, class: fast}"), "storage.data.class: storageClassName"},
		{"in files", edits("files.conf = {data: {}, secrets: true}"), `files.conf.secrets: did you mean "secret"?`},
		{"in services", edits("services.p2p = {spec: {ports: [{port: 1}]}, pernode: true}"), `services.p2p.pernode: did you mean "perNode"?`},
	})
}

func TestBadVolumesAreRefused(t *testing.T) {
	assertEachIsRefused(t, []problemCase{
		{"a size in GB", edits("storage.data.size = 10GB"), "storage.data.size: write 10G or 10Gi"},
		{"a size in GiB", edits("storage.data.size = 10 GiB"), "storage.data.size: write 10Gi"},
		{"a size in KB", edits("storage.data.size = 900KB"), "storage.data.size: write 900k or 900Ki"},
		{"a size in thousandths of a byte", edits("storage.data.size = 5000m"), "storage.data.size: is too small"},
		{"a size of nothing", edits("storage.data.size = 0Gi"), "storage.data.size: is too small"},
		{"a size that would take minutes to parse", edits(`storage.data.size = "1e-999999999"`), "storage.data.size: is not a Kubernetes quantity"},
		{"a size with no unit", edits("storage.data.size = 10"), "storage.data.size: must be text with a unit"},
		{"no size", edits("storage.data = {}"), "storage.data.size: is required"},
		{"no size for one instance", edits("storage.data = {}", "instances.a.storage.data.size = 1Gi"), "storage.data.size: (in instance b)"},
		{"a volume in capitals", edits("storage.Data.size = 1Gi"), "storage.Data: is not a valid name"},
		{"a class with a space", edits("storage.data = {size: 1Gi, storageClassName: a b}"), "storage.data.storageClassName: is not a valid"},
		{"a short access mode", edits("storage.data = {size: 1Gi, accessModes: [RWO]}"), "storage.data.accessModes[0]: use one of ReadWriteOnce"},
		{"no access mode", edits("storage.data = {size: 1Gi, accessModes: []}"), "storage.data.accessModes: is required"},
		{"ReadWriteOncePod in company", edits("storage.data = {size: 1Gi, accessModes: [ReadWriteOncePod, ReadOnlyMany]}"), "storage.data.accessModes: must stand alone"},
		{"a snapshot with no group", edits("storage.data = {size: 1Gi, dataSource: {kind: VolumeSnapshot, name: s}}"), "storage.data.dataSource.apiGroup: snapshot.storage.k8s.io"},
		{"two instances with the same claims", edits("instances = {a: {storage: {d-net: {size: 1Gi}}}, net-a: {storage: {d: {size: 1Gi}}}}"), `instances["net-a"]: share the claims d-net-net-a-N with instance a`},
		{"one name in storage and files", edits("storage.x.size = 1Gi", "files.x.data = {}"), "files.x: also the name of a volume in storage"},
		{"one name in files and the template", edits("files.x.data = {a: b}", "POD.volumes = [{name: x, emptyDir: {}}]"), "POD.volumes[0].name: also a volume in files"},
		{"a size with no unit", edits(`storage.x.size = "10"`), "storage.x.size: counts bytes: write 10Gi"},
		{"files with no data", edits("files.conf.secret = true"), "files.conf.data: is required"},
		{"a file in a folder", edits("files.conf.data = {a/b: x}"), `files.conf.data["a/b"]: is not a valid file name`},
		{"a number as content", edits("files.conf.data.port = 3001"), "files.conf.data.port: put it in quotes"},
		{"a mode in the wrong base", edits("files.conf = {data: {}, defaultMode: 644}"), "files.conf.defaultMode: 420 is 0o644"},
		{"secret content in a ConfigMap", edits("files.conf.data.key = !secret x"), "files.conf: set secret to true"},
		{"an instance that makes secret content public", edits("files.conf = {secret: true, data: {key: !secret x}}", "instances.b.files.conf.secret = false"), "instances.b.files.conf: set secret to true"},
		{"files over 1 MiB once merged", edits("files.conf.data.a = "+strings.Repeat("x", 1<<20), "instances.b.files.conf.data.b = x"), "instances.b.files.conf.data: comes to 1048577 bytes"},
	})
}

func TestBadServicesAreRefused(t *testing.T) {
	const p2p = "services.p2p.spec.ports = [{port: 3001}]"
	assertEachIsRefused(t, []problemCase{
		{"an unknown instance", edits(p2p, "services.p2p.instance = c"), `services.p2p.instance: "c" is not one of the instances (a, b)`},
		{"the headless Service's name", edits("services.nodes.spec.ports = [{port: 1}]"), `services.nodes: "net-nodes" with the headless Service`},
		{"a node's Service's name", edits(p2p, "services.p2p.perNode = true", `services["p2p-a-0"].spec.ports = [{port: 1}]`), `services["p2p-a-0"]: "net-p2p-a-0" with services.p2p`},
		{"a name that is too long with its node", edits("services." + strings.Repeat("x", 56) + " = {perNode: true, spec: {ports: [{port: 1}]}}"), "services." + strings.Repeat("x", 56) + ": has 64 characters"},
		{"too many", edits("replicas = 5000", p2p, "services.rpc = {perNode: true, spec: {ports: [{port: 1}]}}"), "services: more than 10000 Services"},
		{"no spec", edits("services.p2p = {}"), "services.p2p.spec: is required"},
		{"no ports", edits("services.p2p.spec = {}"), "services.p2p.spec.ports: is required"},
		{"an external name", edits(p2p, "services.p2p.spec.type = ExternalName"), "services.p2p.spec.type: use one of ClusterIP"},
		{"a second port with no name", edits("services.p2p.spec.ports = [{name: a, port: 1}, {port: 2}]"), "services.p2p.spec.ports[1].name: must name each"},
		{"one port twice", edits("services.p2p.spec.ports = [{name: a, port: 1}, {name: b, port: 1, protocol: TCP}]"), "services.p2p.spec.ports[1].port: is used twice"},
		{"a quoted target port that is too high", edits(`services.p2p.spec.ports = [{port: 1, targetPort: "70000"}]`), "services.p2p.spec.ports[0].targetPort: 65535"},
		{"a Service label that contradicts ours", edits(`services.p2p.spec.ports = [{port: 1}]`, `services.p2p.labels.network = other`), "services.p2p.labels.network: is set by the component"},
		{"a plain label of another value", edits(`labels.role = validator`), "labels.role: set prefixLabels to true"},
		{"a prefixed label of another value", edits(`prefixLabels = true`, `labels = {role: validator, nodenetwork/role: validator}`), `labels["nodenetwork/role"]: is set by the component`},
		{"a prefixed label with no prefixLabels", edits(`labels = {nodenetwork/network: other}`), `labels["nodenetwork/network"]: a network with prefixLabels`},
		{"a node port on a ClusterIP", edits("services.p2p.spec.ports = [{port: 1, nodePort: 30001}]"), "services.p2p.spec.ports[0].nodePort: needs the type"},
		{"one node port for every node", edits("services.p2p = {perNode: true, spec: {type: NodePort, ports: [{port: 1, nodePort: 30001}]}}"), "services.p2p.spec.ports[0].nodePort: one Service only"},
		{"a selector for another network", edits(p2p, "services.p2p.spec.selector.network = other"), "services.p2p.spec.selector.network: is set by the component"},
		{"a selector for another instance", edits(p2p, "services.p2p.instance = a", "services.p2p.spec.selector.instance = b"), "services.p2p.spec.selector.instance: is set by the component"},
	})
}

func TestBadMetadataIsRefused(t *testing.T) {
	assertEachIsRefused(t, []problemCase{
		{"a label value with a space", edits("labels.team = a b"), "labels.team: is not a valid label value"},
		{"another network's label", edits("labels.network = other"), "labels.network: is set by the component"},
		{"one instance's label on all", edits("labels.instance = a"), "labels.instance: is set by the component"},
		{"an annotation key with a space", edits("annotations = {a b: c}"), `annotations["a b"]: is not a valid annotation key`},
		{"our digest", edits("annotations = {nodenetwork/template-digest: x}"), `annotations["nodenetwork/template-digest"]: remove it`},
		{"awaiting a guarded StatefulSet", edits(`annotations = {pulumi.com/skipAwait: "false"}`), `annotations["pulumi.com/skipAwait"]: must stay true`},
	})
}

func TestExternallyManagedCannotGiveAwayWhatTheComponentNeeds(t *testing.T) {
	for path, want := range map[string]string{
		"spec":                                   "would give away spec.selector",
		"spec.selector.matchLabels":              "would give away spec.selector",
		"spec.updateStrategy.type":               "would give away spec.updateStrategy",
		"spec.volumeClaimTemplates":              "keep the claims",
		"spec.template":                          "would give away spec.template.metadata.labels.role",
		"metadata.annotations":                   "predict restarts",
		"spec.template.spec.affinity":            "spread over hosts",
		"spec.template.spec.containers[0].image": "is not a plain dotted path",
		"spec.template.spec.containers.image":    "leads into a list",
		`metadata.labels["a.b/c"]`:               "is not a plain dotted path",
		"spec.*":                                 "is not a plain dotted path",
		"":                                       "is not a plain dotted path",
		"replicas":                               "write the whole path",
		"spec.replica":                           `did you mean "replicas"?`,
	} {
		t.Run(path, func(t *testing.T) {
			assertProblems(t, faultsOf(t, "spreadHosts = true", "externallyManaged = ['"+path+"']"), "externallyManaged[0]: "+want)
		})
	}
}

func TestAllFaultsAreReportedInOneRun(t *testing.T) {
	assertProblems(t, faultsOf(t,
		"spread_hosts = true", "network = Main", "maxUnavailable = 0", "storage.data.size = 10GB", "MAIN.image = null",
		"MAIN.env = [{name: PORT, value: 3001}]", "instances.b.replicas = -1", "rollout.order = [c]",
	),
		"spread_hosts: is not an input", "network: is not a valid name", "instances.b.replicas: is too small",
		"maxUnavailable: is too small", "MAIN.env[0].value: must be text", "storage.data.size: is not a Kubernetes quantity",
		"MAIN.image: is required", "rollout.order[0]: is not one of the instances")
}

func TestTheTemplateIsCheckedEvenWhenThereAreNoInstances(t *testing.T) {
	assertProblems(t, faultsOf(t, "instances = null", "MAIN.image = null"), "instances: is required", "MAIN.image: is required")
}

func TestProblemsPrintOnePerLine(t *testing.T) {
	assert.EqualError(t, Problems{{"a.b", "is wrong"}, {"c", "is too"}}, "a.b: is wrong\nc: is too")
}

func TestANodeQueryPassesOverOtherInstanceSettings(t *testing.T) {
	network, err := ParseNodeQuery(treetest.Value(t, `{network: net, namespace: ns, replicas: 2,
		instances: {b: {image: !unknown , template: {spec: {}}}, a: {replicas: 0, statefulSetName: old}}}`).AsMap())
	require.NoError(t, err)
	assert.Equal(t, Network{Name: "net", Namespace: property.New("ns"), Instances: []Instance{
		{Name: "a", StatefulSet: "old"}, {Name: "b", StatefulSet: "net-b", Replicas: 2},
	}}, network)
}

func TestANodeQueryNeedsEveryPartOfAnAddress(t *testing.T) {
	_, err := ParseNodeQuery(treetest.Value(t, `{instances: {a: {replica: 2}}}`).AsMap())
	var faults Problems
	require.ErrorAs(t, err, &faults)
	assertProblems(t, faults, "namespace: is required", "network: is required", `instances.a.replica: did you mean "replicas"?`)
}

func TestAClaimTakesThePlaceOfATemplateVolumeOfItsName(t *testing.T) {
	_, warnings, err := ParseNetwork("net", treetest.Network(t, "storage.data.size = 1Gi", "POD.volumes = [{name: data, persistentVolumeClaim: {}}]", "MAIN.volumeMounts = [{name: data, mountPath: /data}]"))
	require.NoError(t, err)
	assert.Regexp(t, `^template.spec.volumes\[0\].name: .*claim takes its place`, warnings.Error())
}
