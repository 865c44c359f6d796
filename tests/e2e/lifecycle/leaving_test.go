package lifecycle_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var fourOfA = stack.OnePod().With(`instances: {a: {replicas: 4}}`)

func ofA(replicas int, inputs stack.Inputs) stack.Inputs {
	return inputs.With(`instances: {a: {replicas: %d}}`, replicas)
}

func TestNodesLeaveOneAtATimeAndCanComeBack(t *testing.T) {
	six := withClaims(fourOfA).With(`instances: {b: {replicas: 2}}`)
	net := start(t, six)
	two, claims := network(ofA(2, six).With(`instances: {b: null}`)), net.cluster.Claims()
	stack.AssertSays(t, net.stack.Preview(two), `4 nodes will leave for good, at most 1 down at a time, in this order: net-a-3, net-a-2, net-b-1, net-b-0`)

	release := net.linger("net-a-3")
	update := net.stack.StartUp(two)
	net.awaitLine(update, "net-a-3 is shutting down")
	net.assertStopped(t, "net-a-3")
	assert.Equal(t, "5", net.cluster.Kubectl("get", "pdb/net", "-o", "jsonpath={.spec.minAvailable}"), "a drain must not take the budget of the smaller network")

	t.Log("Ctrl-C says how far it has got, although the engine is in no step")
	update.Interrupt()
	stack.AssertSays(t, update.Fails(), `interrupted`, `Still to leave: net-a-2, net-b-1, net-b-0`)
	assert.NotContains(t, net.cluster.Kubectl("get", "service/net-nodes", "-o", "yaml"), "nodenetwork/holder")
	update = net.stack.StartUp(two)
	net.awaitLine(update, "net-a-3 is shutting down")
	release()
	stack.AssertSays(t, update.Succeeds(), `removed 3 nodes`)
	net.assertStopped(t, "net-a-3", "net-a-2", "net-b-1", "net-b-0")
	assert.Equal(t, []string{"net-a-0", "net-a-1"}, net.podNames())
	assert.Equal(t, "1", net.cluster.Kubectl("get", "pdb/net", "-o", "jsonpath={.spec.minAvailable}"))
	assert.NotContains(t, net.stack.ExpectNoChanges(two), "net-b")

	stack.AssertSays(t, net.stack.Preview(network(ofA(5, six))), `Starting with an empty disk: net-a-4\. Back on the claims that they had: net-a-3, net-a-2, net-b-1, net-b-0`)
	net.stack.Up(network(six))
	net.cluster.AwaitReady(nodes, 6)
	assert.Equal(t, claims, net.cluster.Claims())
}

func TestANodeThatIsToLeaveIsNotRestartedFirst(t *testing.T) {
	net := start(t, fourOfA)
	edited := network(ofA(2, fourOfA).With(`image: "node:2"`))
	stack.AssertSays(t, net.stack.Preview(edited), `(?s)leave for good.*net-a-3, net-a-2\..*2 nodes will restart.*net-a-1, net-a-0\.`)
	release := net.linger("net-a-2")
	update := net.stack.StartUp(edited)
	net.awaitLine(update, "net-a-2 is shutting down")
	release()
	update.Succeeds()
	net.assertStopped(t, "net-a-3", "net-a-2", "net-a-1", "net-a-0")
	assert.Equal(t, map[string]string{"net-a-0": "node:2", "net-a-1": "node:2"}, net.cluster.Images(nodes))
	net.stack.ExpectNoChanges(edited)
}

func TestOnlyANodeThatIsDownLeavesWhileAnotherIs(t *testing.T) {
	net := start(t, fourOfA)
	net.cluster.MakeUnready("net-a-0")
	net.cluster.MakeUnready("net-a-3")
	two := ofA(2, fourOfA).With(`rollout: {timeoutSeconds: 3}`)
	stack.AssertSays(t, net.stack.Preview(network(two)), `hold up the update: net-a-0\.`)
	stack.AssertSays(t, net.stack.UpFails(network(two)), `net-a-0 was not Ready`, `Removed: net-a-3`, `Still to leave: net-a-2`)
	net.assertStopped(t, "net-a-3")

	// The template that repairs the node belongs to the StatefulSet that shrinks.
	repaired := network(two.With(`{image: "node:2", rollout: {timeoutSeconds: 60}}`))
	net.stack.Up(repaired)
	net.assertStopped(t, "net-a-3", "net-a-0", "net-a-2", "net-a-1")
	net.stack.Up(repaired)
	net.stack.ExpectNoChanges(repaired)
	assert.Equal(t, []string{"net-a-0", "net-a-1"}, net.podNames())
}

func TestARemovalThatWasKilledIsFinishedOrReverted(t *testing.T) {
	inputs := withClaims(fourOfA)
	net := start(t, inputs)
	claims := net.cluster.Claims()
	killAtTheFirstNode := func() {
		release := net.linger("net-a-3")
		update := net.stack.StartUp(network(ofA(2, inputs)))
		net.awaitLine(update, "net-a-3 is shutting down")
		net.kill(update)
		release()
		net.cluster.AwaitReady(nodes, 3)
	}

	killAtTheFirstNode()
	net.stack.Preview(network(inputs))
	net.stack.Up(network(inputs))
	net.cluster.AwaitReady(nodes, 4)
	assert.Equal(t, claims, net.cluster.Claims())
	net.stack.ExpectNoChanges(network(inputs))

	killAtTheFirstNode()
	stack.AssertSays(t, net.stack.Preview(network(ofA(2, inputs))), `1 node will leave for good.*net-a-2\.`)
	net.stack.Up(network(ofA(2, inputs)))
	net.assertStopped(t, "net-a-3", "net-a-3", "net-a-2")
	net.stack.ExpectNoChanges(network(ofA(2, inputs)))
}

func TestNoNodeLeavesForARefreshATargetAHandEditOrARetainedInstance(t *testing.T) {
	inputs := fourOfA.With(`instances: {b: {}}`)
	net := start(t, inputs)
	net.stack.Start(network(ofA(1, inputs).With(`instances: {b: null}`)), "refresh", "--yes", "--skip-preview", "--run-program").Succeeds()
	net.stack.Up(network(ofA(1, inputs)), "--target", "**StatefulSet::net-a")
	net.cluster.Kubectl("patch", "statefulset/net-b", "-p", `{"spec": {"replicas": 2}}`)
	stack.AssertSays(t, net.stack.UpFails(network(inputs)), `net-b: spec.replicas was set by field manager "kubectl-patch"`)
	assert.Empty(t, net.watch.Restarts())

	inputs = inputs.With(`instances: {b: {replicas: 2}}`)
	net.stack.Up(stack.Network("net", inputs, pulumi.RetainOnDelete(true)))
	net.stack.Up(stack.Network("net", ofA(3, inputs).With(`instances: {b: null}`), pulumi.RetainOnDelete(true)))
	net.assertStopped(t, "net-a-3")
}
