package commands_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestADrainMovesEachNodeOfEveryNetworkOnce(t *testing.T) {
	var gate cluster.Gate
	c, s := withHosts(t, cluster.Options{Hosts: cluster.Hosts(3, "east"), Probe: gate.Probe})
	c.AddNamespace("chain", nil)
	program := stack.All(stack.Net(apart()), stack.Network("other", apart().With("namespace: chain")))
	s.Up(program)
	c.Apply(`{apiVersion: v1, kind: Pod, metadata: {name: web}, spec: {nodeName: host-1, containers: [{name: web, image: "web:1"}]}}`)
	operator := c.Account("operator", append(manual.Rules(t, process.InRepository()), manual.RulesIn(t, "drain-rules.yaml")...)...)
	drain := func(flags string) *command.Run {
		return command.Start(t, operator, "drain --selector topology.kubernetes.io/zone=east "+flags)
	}

	c.AddHosts(cluster.Hosts(5, "west")[3:]...)
	assert.Regexp(t, `(?s)chain/other: refused.*3 nodes need a host each, and 2 can take one.*No host was cordoned`, drain("").Exits(command.NotFine))
	assert.Empty(t, c.Cordoned())

	c.AddHosts(cluster.Hosts(6, "west")[5])
	gate.Hold("other-b-0")
	watches, first := []*cluster.Watch{c.Watch(nodes), c.Watch(cluster.Nodes("other"))}, drain("")
	c.AwaitPod("other-b-0", cluster.IsHeld)
	assert.Regexp(t, `net-a-0 +host-. \(cordoned\) +east +Ready`, run(t, c, "status net").Exits(0))
	assert.Regexp(t, `\nchain +other +2/3 +3/3 +NO +a drain.*\ndefault +net +3/3 +3/3 +yes +a drain`, run(t, c, "status -A").Exits(command.NotFine))
	first.Interrupt()
	assert.Regexp(t, "(?s)Run this command again to go on.*kubectl uncordon host-1 host-2 host-3", first.Exits(command.NotFine))
	gate.Open()

	var drained struct {
		Cordoned, NodesLeft, OtherPods []string
		Networks                       []report.Account
	}
	require.Zero(t, drain("-o json").JSON(&drained))
	assert.Equal(t, c.Cordoned(), drained.Cordoned)
	assert.Empty(t, drained.NodesLeft)
	assert.Equal(t, []string{"default/web"}, drained.OtherPods)
	assert.Equal(t, []string{"other-c-0"}, drained.Networks[0].Restarts)
	for _, watch := range watches {
		assert.Len(t, watch.Restarts(), 3)
		assert.Equal(t, 1, watch.MostDown())
	}
	assert.Contains(t, drain("").Exits(0), "Other pods are left to `kubectl drain host-1 host-2 host-3 --ignore-daemonsets`: default/web.")
	s.ExpectNoChanges(program)
}

func TestADrainCountsTheNetworksTogether(t *testing.T) {
	small := func(name string) cluster.Host {
		return cluster.Host{Name: name, Capacity: map[corev1.ResourceName]string{"cpu": "1"}}
	}
	c, s := withHosts(t, cluster.Options{Hosts: cluster.Hosts(1)})
	one := stack.WithContainer(stack.Inputs{}.With(`resources: {requests: {cpu: "1"}}`)).With("instances: {b: null, c: null}")
	s.Up(stack.All(stack.Net(one), stack.Network("other", one)))
	c.AddHosts(small("spare"))
	assert.Contains(t, run(t, c, "drain host-1").Exits(command.NotFine), "This command fits alone, and not together with that of net.")
	assert.Empty(t, c.Cordoned())
}

// The test plays the autoscaler. tests/karpenter has a real one.
func TestAStandInAsksForTheHostThatANodeNeeds(t *testing.T) {
	c, s := withHosts(t, cluster.Options{Hosts: cluster.Hosts(3, "east", "west", "north")})
	inputs := apart().With("{placementCheck: provision, disruptionBudget: false, storage: {data: {storageClassName: %s}}, services: {rpc: {spec: {ports: [{port: 80}]}}}}", cluster.ZonalClass)
	s.Up(stack.Net(inputs))
	c.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: every-pod}, spec: {maxUnavailable: 1, selector: {}}}`)
	c.Kubectl("wait", "poddisruptionbudget/every-pod", "--for=condition=DisruptionAllowed")
	var node string
	for name, host := range c.Placement(nodes) {
		if host == "host-2" {
			node = name
		}
	}
	watch, drain := c.Watch(nodes), run(t, c, "drain host-2")
	c.AwaitPod(node+"-stand-in", cluster.IsUnschedulable)
	c.Taint("host-1", corev1.Taint{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule})
	assert.Regexp(t, `(?s)host-1 \(doomed\).*net-rpc +net-a-0, net-b-0, net-c-0\n.*All 3 nodes are Ready`, run(t, c, "status net").Exits(0))

	// The stand-in of a run that was killed is the next one's to delete.
	drain.Kill()
	left := c.Pod(node + "-stand-in").UID
	c.AddHosts(cluster.Host{Name: "in-another-zone", Zone: "east"})
	drain = run(t, c, "drain host-2")
	c.AwaitPod(node+"-stand-in", func(pod *corev1.Pod) bool { return pod.UID != left && cluster.IsUnschedulable(pod) })

	// So is one that has landed on a host which the autoscaler is removing.
	c.AddHosts(cluster.Host{Name: "doomed", Zone: "west", Taints: []corev1.Taint{{Key: "karpenter.sh/disrupted", Effect: corev1.TaintEffectNoSchedule}}})
	misplaced := c.Pod(node + "-stand-in")
	binding := &corev1.Binding{ObjectMeta: metav1.ObjectMeta{Name: misplaced.Name}, Target: corev1.ObjectReference{Name: "doomed"}}
	require.NoError(t, c.Client.CoreV1().Pods(misplaced.Namespace).Bind(t.Context(), binding, metav1.CreateOptions{}))
	c.AwaitPod(misplaced.Name, func(pod *corev1.Pod) bool { return pod.UID != misplaced.UID && cluster.IsUnschedulable(pod) })
	assert.Empty(t, watch.Restarts())

	c.AddHosts(cluster.Host{Name: "added", Zone: "west"})
	assert.Contains(t, drain.Exits(0), "asking for a new host for "+node)
	assert.Equal(t, "added", c.Placement(nodes)[node])
	assert.Equal(t, []string{node}, watch.Restarts())
	assert.Len(t, c.Pods(""), 3)
	s.ExpectNoChanges(stack.Net(inputs))
}

func TestADrainWarnsOfWhatTheSettingsLetItDo(t *testing.T) {
	c, s := withHosts(t, cluster.Options{Hosts: cluster.Hosts(3)})
	s.Up(stack.Net(apart().With(`{placementCheck: "off", template: {spec: {volumes: [{name: logs, hostPath: {path: /logs}}],
  containers: [{name: node, image: "node:1", volumeMounts: [{name: logs, mountPath: /logs}]}]}}}`)))
	said := run(t, c, "drain --dry-run "+c.Placement(nodes)["net-a-0"]).Result()
	assert.Contains(t, said.Err, "hostPath volume stays on the old host: net-a-0.")
	assert.Contains(t, said.Err, "would leave net-a-0 with no host")
}
