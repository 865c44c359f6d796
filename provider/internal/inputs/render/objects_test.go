package render_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const digestPath = `metadata.annotations["nodenetwork/template-digest"]`

func TestANetworkComesToItsObjectsInOrder(t *testing.T) {
	objects := network(t, mountConf, "files.conf.data.a = b", "services.p2p.spec.ports = [{port: 1}]", "rollout.order = [b]")
	var kinds []string
	for _, object := range objects.All() {
		kinds = append(kinds, object.APIVersion+" "+object.Kind+" "+object.Instance)
		treetest.Equal(t, object.Name, at(t, object, "metadata.name"))
		treetest.Equal(t, object.Kind, at(t, object, "kind"))
		treetest.Equal(t, "ns", at(t, object, "metadata.namespace"))
	}
	assert.Equal(t, []string{
		"v1 ConfigMap ", "v1 Service ", "v1 Service ", "apps/v1 StatefulSet b", "apps/v1 StatefulSet a", "policy/v1 PodDisruptionBudget ",
	}, kinds)
	assert.Equal(t, []string{"net-nodes", "net-p2p", "net-b", "net-a", "net"}, names(objects.All()[1:]))
}

func TestAnUnsetNamespaceIsLeftToTheProvider(t *testing.T) {
	for _, object := range network(t, "namespace = null").All() {
		assert.NotContains(t, at(t, object, "metadata").AsMap().AsMap(), "namespace")
	}
}

func TestTheStrategyDecidesWhoRestartsAndWaits(t *testing.T) {
	const skipAwait = `metadata.annotations["pulumi.com/skipAwait"]`
	guarded := network(t, "rollout.minReadySeconds = 5").StatefulSets[0]
	treetest.Equal(t, "{type: OnDelete}", at(t, guarded, "spec.updateStrategy"))
	treetest.Equal(t, `"true"`, at(t, guarded, skipAwait))
	treetest.Equal(t, "null", at(t, guarded, "spec.minReadySeconds"))

	plain := network(t, "rollout = {strategy: kubernetes, minReadySeconds: 5}").StatefulSets[0]
	treetest.Equal(t, "{type: RollingUpdate}", at(t, plain, "spec.updateStrategy"))
	treetest.Equal(t, "null", at(t, plain, skipAwait))
	treetest.Equal(t, "5", at(t, plain, "spec.minReadySeconds"))
}

func TestOnlyNodeSettingsReachATemplateOrAnImmutableField(t *testing.T) {
	const storage = "storage.data.size = 1Gi"
	before := network(t, storage).StatefulSets[0]
	after := network(t, storage, "replicas = 7", "instances.c = {}", "labels.team = x", "annotations.note = y", "maxUnavailable = 2",
		"rollout.strategy = kubernetes", "services.p2p.spec.ports = [{port: 1}]", "rebalance = true").StatefulSets[0]
	assert.Equal(t, treetest.Format(t, pinned(before)), treetest.Format(t, pinned(after)))
	assert.Equal(t, at(t, before, digestPath), at(t, after, digestPath))
}

func TestLabelsAndAnnotationsGoOnEachObjectsOwnMetadata(t *testing.T) {
	objects := network(t, mountConf, "files.conf.data.a = b", "services.p2p.spec.ports = [{port: 1}]",
		"labels.team = x", "annotations.note = !secret z")
	for _, object := range objects.All() {
		treetest.Equal(t, "x", at(t, object, "metadata.labels.team"))
		treetest.Equal(t, "net", at(t, object, "metadata.labels.network"))
		treetest.Equal(t, "!secret z", at(t, object, "metadata.annotations.note"))
	}
	treetest.Equal(t, "{team: x, role: node, network: net, instance: a}", at(t, objects.StatefulSets[0], "metadata.labels"))
}

func TestTheDigestFollowsTheTemplatesContent(t *testing.T) {
	digest := func(edits ...string) property.Value { return at(t, network(t, edits...).StatefulSets[0], digestPath) }
	plain, secret := digest("image = x"), digest("image = !secret x")
	assert.NotEqual(t, plain, digest("image = z"))
	assert.NotEqual(t, plain, digest("image = x", "spreadHosts = true"))
	assert.False(t, plain.Secret())
	assert.True(t, secret.Secret())
	assert.Equal(t, plain.AsString(), secret.AsString())
	assert.True(t, digest("image = !unknown").IsComputed())
}

// The Kubernetes provider replaces a StatefulSet whose spec depends on an object that is being replaced.
func TestDependenciesDoNotReachTheObjects(t *testing.T) {
	depend := func(v property.Value) property.Value { return v.WithDependencies([]urn.URN{"urn:pulumi:s::p::t::n"}) }
	plain := treetest.Network(t, "image = x", "POD.newer.field = 1", "storage.data.size = 1Gi")
	inputs := property.New(plain)
	for _, path := range [][]string{{"image"}, {"namespace"}, {"template"}, {"template", "spec", "newer", "field"}, {"storage", "data", "size"}} {
		inputs = tree.Edit(inputs, depend, path...)
	}
	assert.Equal(t, render.Network(parseNetwork(t, plain)), render.Network(parseNetwork(t, inputs.AsMap())))
}

func TestTheBudgetKeepsAllNodesButMaxUnavailable(t *testing.T) {
	treetest.Equal(t, "{minAvailable: 3, selector: {matchLabels: {role: node, network: net}, matchExpressions: [{key: statefulset.kubernetes.io/pod-name, operator: Exists}]}, unhealthyPodEvictionPolicy: AlwaysAllow}",
		at(t, *network(t, "instances.a.replicas = 4", "maxUnavailable = 2").Budget, "spec"))
	treetest.Equal(t, "0", at(t, *network(t, "replicas = 0").Budget, "spec.minAvailable"))
	assert.Nil(t, network(t, "disruptionBudget = false").Budget)
}

func TestTheHeadlessServiceAddressesNodesThatAreNotReady(t *testing.T) {
	treetest.Equal(t, "{clusterIP: None, publishNotReadyAddresses: true, selector: {role: node, network: net}}", at(t, network(t).Headless, "spec"))
}

func TestAServiceSelectsTheNetworkAnInstanceOrEachNode(t *testing.T) {
	services := network(t, "instances.b = {replicas: 2, statefulSetName: old}", `services = {
		all: {spec: {ports: [{port: 1}], selector: {tier: relay}}},
		each: {perNode: true, spec: {ports: [{port: 1}]}},
		one: {instance: a, spec: {type: LoadBalancer, ports: [{port: 1}]}},
		some: {instance: a, perNode: true, spec: {clusterIP: None}}}`).Services
	require.Equal(t, []string{"net-all", "net-each-a-0", "net-each-b-0", "net-each-b-1", "net-one", "net-some-a-0"}, names(services))
	treetest.Equal(t, "{role: node, network: net, tier: relay}", at(t, services[0], "spec.selector"))
	treetest.Equal(t, "{role: node, network: net, instance: b, statefulset.kubernetes.io/pod-name: old-1}", at(t, services[3], "spec.selector"))
	treetest.Equal(t, "{type: LoadBalancer, ports: [{port: 1}], selector: {role: node, network: net, instance: a}}", at(t, services[4], "spec"))
}

func TestAServiceIsAwaitedOnlyIfTheUserSaysHow(t *testing.T) {
	services := network(t, "annotations = {a: network, b: network}", `services = {
		p: {annotations: {b: own}, spec: {ports: [{port: 1}]}},
		q: {annotations: {pulumi.com/waitFor: x}, spec: {ports: [{port: 1}]}}}`).Services
	treetest.Equal(t, `{a: network, b: own, pulumi.com/skipAwait: "true"}`, at(t, services[0], "metadata.annotations"))
	treetest.Equal(t, "{a: network, b: network, pulumi.com/waitFor: x}", at(t, services[1], "metadata.annotations"))
}

func TestNodesAreSortedByInstanceAndOrdinal(t *testing.T) {
	nodes := func(edits ...string) property.Value {
		return render.Nodes(parseNetwork(t, treetest.Network(t, edits...)))
	}
	treetest.Equal(t, `[
		{name: old-0, instance: a, ordinal: 0, address: old-0.net-nodes.ns.svc},
		{name: old-1, instance: a, ordinal: 1, address: old-1.net-nodes.ns.svc},
		{name: net-b-0, instance: b, ordinal: 0, address: net-b-0.net-nodes.ns.svc}]`,
		nodes("instances.a = {replicas: 2, statefulSetName: old}", "rollout.order = [b]"))
	treetest.Equal(t, "[]", nodes("replicas = 0"))
	treetest.Equal(t, "net-a-10", treetest.At(t, nodes("replicas = 11"), "[10].name"))
	treetest.Equal(t, "{name: net-a-0, instance: a, ordinal: 0, address: !unknown }", treetest.At(t, nodes("namespace = !unknown"), "[0]"))
	treetest.Equal(t, "!secret net-a-0.net-nodes.ns.svc", treetest.At(t, nodes("namespace = !secret ns"), "[0].address"))
	assert.Equal(t, "data-net-a-2", naming.ClaimName("data", "net-a", 2))
}

func TestServicesCanHaveExactNamesAndTheNodesAddressesFollow(t *testing.T) {
	edits := []string{
		"annotations = {team: all, tier: one}", "headlessService = {name: peers, ports: [{name: raft, port: 7000}], annotations: {team: data}}",
		"services = {client: {name: sql, spec: {ports: [{port: 5432}]}}, nodes: {spec: {ports: [{port: 1}]}}}",
	}
	objects, parsed := network(t, edits...), parseNetwork(t, treetest.Network(t, edits...))
	assert.Equal(t, []string{"peers", "sql", parsed.Name + "-nodes"}, names(append([]render.Object{objects.Headless}, objects.Services...)))
	assert.Equal(t, treetest.Value(t, "[{name: raft, port: 7000}]"), at(t, objects.Headless, "spec.ports"))
	assert.Equal(t, treetest.Value(t, `{team: data, tier: one, pulumi.com/skipAwait: "true"}`), at(t, objects.Headless, "metadata.annotations"))
	assert.Equal(t, parsed.Name+"-a-0.peers."+parsed.Namespace.AsString()+".svc", treetest.At(t, render.Nodes(parsed), "[0].address").AsString())
}
