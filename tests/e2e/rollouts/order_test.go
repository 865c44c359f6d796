package rollouts_test

import (
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestANewImageGoesToOneNodeAtATimeInTheGivenOrder(t *testing.T) {
	inputs := stack.ThreeNodes().With("rollout: {order: [c, a]}")
	net := start(t, inputs)
	newer := onImage(inputs, "node:2")

	assert.NotContains(t, net.stack.Preview(stack.Network("net", inputs.With("labels: {team: chain}"))), "restart")
	stack.AssertSaysOnce(t, net.stack.Preview(newer), "3 nodes will restart.*net-c-0, net-a-0, net-b-0")
	require.Empty(t, net.watch.Restarts())

	output := net.stack.Up(newer)

	assert.Equal(t, []string{"net-c-0", "net-a-0", "net-b-0"}, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
	assert.Equal(t, allOn("node:2"), net.cluster.Images(nodes))
	assert.True(t, cluster.IsReady(net.cluster.Pod("net-b-0")), "the update ends after the last node is Ready")
	assert.Regexp(t, `\[1/3 done, \d+s\] net-a-0 (is|has) `, output)
	stack.AssertSaysOnce(t, output, `The rollout restarted 3 nodes \(net-c-0, net-a-0, net-b-0\) in \d+s. All 3 nodes are Ready.`)
	assert.NotContains(t, output, "Not every node is up")
	assert.NotContains(t, output, "stuck")
	assert.Empty(t, net.cluster.Requests().To("delete", "pods"), "nodes go by eviction")

	var outputs struct{ Placement map[string]string }
	net.stack.Output("net", &outputs)
	assert.Equal(t, net.cluster.Placement(nodes), outputs.Placement)
	assert.NotContains(t, net.stack.ExpectNoChanges(newer), "restart")
	net.stack.Refresh("--expect-no-changes")
	net.stack.ExpectNoChanges(newer)
	assert.Len(t, net.watch.Restarts(), 3)
}

func TestABudgetOfTwoIsUsedInFull(t *testing.T) {
	inputs := stack.ThreeNodes().With("{maxUnavailable: 2, instances: {d: {}}}")
	net := start(t, inputs)

	net.gate.Hold("net-a-0", "net-b-0")
	update := net.stack.StartUp(onImage(inputs, "node:2"))
	update.AwaitHeld(net.cluster, "net-a-0")
	update.AwaitHeld(net.cluster, "net-b-0")
	// One slow node holds up only its own share of the budget.
	net.gate.Hold("net-a-0", "net-d-0")
	update.AwaitHeld(net.cluster, "net-d-0")
	net.gate.Open()
	update.Succeeds()

	assert.Equal(t, []string{"net-a-0", "net-b-0", "net-c-0", "net-d-0"}, net.watch.Restarts())
	assert.Equal(t, 2, net.watch.MostDown())
}

func TestANodeStaysReadyForMinReadySecondsBeforeTheNextGoes(t *testing.T) {
	two := stack.ThreeNodes().With("instances: {c: null}")
	net := start(t, two)

	net.stack.Up(onImage(two.With("rollout: {minReadySeconds: 3}"), "node:2"))

	require.Equal(t, inOrder[:2], net.watch.Restarts())
	conditions := net.cluster.Pod("net-a-0").Status.Conditions
	ready := conditions[slices.IndexFunc(conditions, func(c corev1.PodCondition) bool { return c.Type == corev1.PodReady })]
	assert.GreaterOrEqual(t, net.cluster.Pod("net-b-0").CreationTimestamp.Sub(ready.LastTransitionTime.Time), 3*time.Second)
}

func TestTheLastInstanceIsRepairedFirstWhenItIsDown(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	broken := stack.Network("net", stack.ThreeNodes().Set("instances.c.image", cluster.InvalidImage))
	net.stack.UpFails(broken)
	// No pod is stale now, so only the journal and the state remember that the work is not done. A refresh must not lose that.
	net.stack.Refresh()
	net.stack.UpFails(broken)
	require.Equal(t, []string{"net-c-0"}, net.watch.Restarts())

	net.stack.Up(onImage(stack.ThreeNodes(), "node:2"))

	assert.Equal(t, []string{"net-c-0", "net-c-0", "net-a-0", "net-b-0"}, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
	assert.Equal(t, allOn("node:2"), net.cluster.Images(nodes))
}

func TestNodesThatNeedAllTheirPeersComeUpInTheFirstUpdate(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, cluster.Quorum(4))

	stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}).Up(stack.Network("net", stack.ThreeNodes().With("instances: {c: {replicas: 2}}")))

	pods := c.Pods(nodes)
	require.Len(t, pods, 4)
	for _, pod := range pods {
		assert.True(t, cluster.IsReady(&pod), pod.Name)
	}
}

func TestTheKubernetesStrategyLeavesRestartsToTheController(t *testing.T) {
	plain := stack.ThreeNodes().With("rollout: {strategy: kubernetes}")
	net := start(t, plain)

	net.stack.Up(onImage(plain, "node:2"))
	net.cluster.Await("the controller's rollout", func() bool { return maps.Equal(allOn("node:2"), net.cluster.Images(nodes)) })
	net.cluster.AwaitReady(nodes, 3)
	assert.Empty(t, net.cluster.Requests().To("create", "pods/eviction"))

	net.stack.Up(onImage(stack.ThreeNodes(), "node:2"))
	assert.Equal(t, appsv1.OnDeleteStatefulSetStrategyType, net.cluster.StatefulSet("net-a").Spec.UpdateStrategy.Type)
	assert.Len(t, net.watch.Restarts(), 3, "changing the strategy restarts nothing")
}

func TestKubectlRolloutRestartBecomesAGuardedRestartOfThatInstance(t *testing.T) {
	inputs := stack.ThreeNodes().With("instances: {b: {replicas: 2}}")
	net := start(t, inputs)
	program := stack.Network("net", inputs)

	net.cluster.Kubectl("rollout", "restart", "statefulset/net-b")
	stack.AssertSays(t, net.stack.Preview(program), "2 nodes will restart.*net-b-1, net-b-0")
	require.Empty(t, net.watch.Restarts())
	net.stack.Up(program)

	assert.Equal(t, []string{"net-b-1", "net-b-0"}, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
	net.stack.ExpectNoChanges(program)

	net.stack.Up(stack.Network("net", inputs.With("labels: {team: chain}")))
	assert.Len(t, net.watch.Restarts(), 2, "a later edit that touches no template restarts nothing")
}
