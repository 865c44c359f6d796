package spread_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// linuxOnly is a user's own scheduling rules, with a version in a label and in a term that selects it.
func linuxOnly(app, version string) stack.Inputs {
	return stack.OnePod().With(`
template:
  metadata: {labels: {app: %[1]s, app-ver: %[2]s}}
  spec:
    tolerations: [{key: dedicated, operator: Exists}]
    affinity:
      nodeAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/os, operator: In, values: [linux]}]}]
      podAntiAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - weight: 7
            podAffinityTerm: {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %[1]s, app-ver: %[2]s}}}
`, app, version)
}

func withOwnRequiredTerm(app, version string) stack.Inputs {
	return linuxOnly(app, version).With(`
template:
  spec:
    affinity:
      podAntiAffinity:
        requiredDuringSchedulingIgnoredDuringExecution:
          - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s, app-ver: %s}}}
`, app, version)
}

func hostTerm(labels map[string]string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{TopologyKey: corev1.LabelHostname, LabelSelector: &metav1.LabelSelector{MatchLabels: labels}}
}

var linuxHosts = []string{"host-1", "host-2", "host-3"}

// mixedCluster has three Linux hosts, one of which needs the toleration, and two Windows hosts.
func mixedCluster(t *testing.T) *cluster.Cluster {
	hosts := append(cluster.Hosts(3), cluster.Host{Name: "windows-1", OS: "windows"}, cluster.Host{Name: "windows-2", OS: "windows"})
	hosts[2].Taints = []corev1.Taint{{Key: "dedicated", Effect: corev1.TaintEffectNoSchedule}}
	return cluster.Start(t, cluster.Options{Hosts: hosts})
}

func TestANetworksTermIsAppendedToTheUsersOwnRules(t *testing.T) {
	t.Parallel()
	c := mixedCluster(t)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	at := func(version string) pulumi.RunFunc {
		return stack.Network("net", withOwnRequiredTerm("chain", version).With(`
instances:
  alone: {spreadHostsRequired: true}
  despite: {spreadHostsRequired: true, spreadHosts: false}
  soft: {spreadHosts: true}`))
	}

	s.Up(at("v1"))
	uids := c.UIDs()
	s.Up(at("v2"))

	assert.Equal(t, uids, c.UIDs())
	assert.Equal(t, linuxHosts, hostsOf(c, nodes+",app-ver=v2"))
	own, ours := hostTerm(map[string]string{"app": "chain", "app-ver": "v2"}), hostTerm(map[string]string{"role": "node", "network": "net"})
	firm := &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution:  []corev1.PodAffinityTerm{own, ours},
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 7, PodAffinityTerm: own}},
	}
	soft := &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution:  []corev1.PodAffinityTerm{own},
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{{Weight: 7, PodAffinityTerm: own}, {Weight: 100, PodAffinityTerm: ours}},
	}
	for name, want := range map[string]*corev1.PodAntiAffinity{"net-alone": firm, "net-despite": firm, "net-soft": soft} {
		live := c.StatefulSet(name).Spec.Template.Spec
		assert.Equal(t, want, live.Affinity.PodAntiAffinity, name)
		assert.Equal(t, []corev1.Toleration{{Key: "dedicated", Operator: corev1.TolerationOpExists}}, live.Tolerations, name)
		assert.Equal(t, []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
			{Key: corev1.LabelOSStable, Operator: corev1.NodeSelectorOpIn, Values: []string{"linux"}},
		}}}, live.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms, name)
	}
	s.ExpectNoChanges(at("v2"))
}

func TestADeploymentRollsInPlaceOnExactlyAsManyLinuxHostsAsReplicas(t *testing.T) {
	t.Parallel()
	c := mixedCluster(t)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	proxy := func(inputs stack.Inputs) pulumi.RunFunc {
		return stack.Deployment("proxy", inputs.With("{replicas: 3, spreadHostsRequired: true}"))
	}

	s.Up(proxy(linuxOnly("proxy", "v1")))
	c.AwaitReady("deployment=proxy,app-ver=v1", 3)
	uids := c.UIDs()
	s.Up(proxy(linuxOnly("proxy", "v2")))
	c.AwaitReady("deployment=proxy,app-ver=v2", 3)

	assert.Equal(t, uids, c.UIDs())
	assert.Equal(t, linuxHosts, hostsOf(c, "deployment=proxy"))
	deployment, err := c.Client.AppsV1().Deployments(metav1.NamespaceDefault).Get(t.Context(), "proxy", metav1.GetOptions{})
	require.NoError(t, err)
	assert.Equal(t, &corev1.PodAntiAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: []corev1.PodAffinityTerm{hostTerm(map[string]string{"deployment": "proxy"})},
		PreferredDuringSchedulingIgnoredDuringExecution: []corev1.WeightedPodAffinityTerm{
			{Weight: 7, PodAffinityTerm: hostTerm(map[string]string{"app": "proxy", "app-ver": "v2"})},
		},
	}, deployment.Spec.Template.Spec.Affinity.PodAntiAffinity)
	s.Refresh()
	s.ExpectNoChanges(proxy(linuxOnly("proxy", "v2")))

	output := s.Preview(proxy(withOwnRequiredTerm("proxy", "v3")))
	stack.AssertSaysOnce(t, output, "(5|five) minutes")
	assert.NotContains(t, output, "replace")
}

// drawnToHost1 makes the scheduler put every pod on one host, unless something forbids it.
var drawnToHost1 = stack.OnePod().With(`
template:
  spec:
    affinity:
      nodeAffinity:
        preferredDuringSchedulingIgnoredDuringExecution:
          - {weight: 100, preference: {matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [host-1]}]}}
instances: {a: {}, b: {}}`)

func TestNodesRepelTheirOwnNetworkAndNoOther(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(2, "east", "west")})
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	program := stack.All(
		stack.Network("first", drawnToHost1.With("spreadHostsRequired: true")),
		stack.Network("second", drawnToHost1.With("spreadHostsRequired: true")),
		stack.Network("zoned", drawnToHost1.With("spreadZonesRequired: true")),
		stack.Network("plain", drawnToHost1),
	)

	s.Up(program)

	for _, network := range []string{"first", "second", "zoned"} {
		assert.Equal(t, []string{"host-1", "host-2"}, hostsOf(c, cluster.Nodes(network)), network)
	}
	assert.Equal(t, []string{"host-1", "host-1"}, hostsOf(c, cluster.Nodes("plain")))
	s.ExpectNoChanges(program)
}
