package rollouts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var toNode2 = onImage(stack.ThreeNodes(), "node:2")

// interruptAtTheSecondNode breaks into an update while net-b-0 is restarting. The update that carryOn returns
// must wait for that node, and then finish the work.
func interruptAtTheSecondNode(t *testing.T, net running, carryOn func(running, *stack.Run) *stack.Run) {
	net.gate.Hold("net-b-0")
	update := net.stack.StartUp(toNode2)
	update.AwaitHeld(net.cluster, "net-b-0")

	update = carryOn(net, update)
	net.awaitWaitingFor(update, "net-b-0")
	net.gate.Open()
	update.Succeeds()

	assert.Equal(t, inOrder, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
	assert.Equal(t, allOn("node:2"), net.cluster.Images(nodes))
	assert.True(t, cluster.IsReady(net.cluster.Pod("net-c-0")))
	assert.Empty(t, net.holder())
	net.stack.ExpectNoChanges(toNode2)
}

func TestARolloutResumesAfterCtrlC(t *testing.T) {
	interruptAtTheSecondNode(t, start(t, stack.ThreeNodes()), func(net running, update *stack.Run) *stack.Run {
		update.Interrupt()
		stack.AssertSays(t, update.Fails(), "interrupted", "untouched: net-c-0")
		return net.stack.StartUp(toNode2)
	})
}

func TestASecondRunIsRefusedUntilTheFirstHasDied(t *testing.T) {
	interruptAtTheSecondNode(t, start(t, stack.ThreeNodes()), func(net running, update *stack.Run) *stack.Run {
		net.stack.Pulumi("cancel", "--yes") // This takes the stack's lock away, and does not stop the update.
		reverted, earlier := stack.Net(stack.ThreeNodes()), len(net.cluster.Requests())
		const first = `an update of stack test/test, with process \d+ on \S+, since 20`
		stack.AssertSays(t, net.stack.Preview(reverted), `Another run may be acting on this network: `+first)
		stack.AssertSays(t, net.stack.UpFails(reverted), `another run is acting on this network: `+first)
		assert.Empty(t, net.cluster.Requests()[earlier:].Where(cluster.Request.Acts))

		update.KillAll()
		assert.Contains(t, net.holder(), "an update of stack test/test")
		return net.stack.StartUp(toNode2)
	})
}

func TestARolloutOutlivesARestartOfTheAPIServer(t *testing.T) {
	interruptAtTheSecondNode(t, startAlone(t, stack.ThreeNodes()), func(net running, update *stack.Run) *stack.Run {
		net.cluster.RestartAPIServer()
		return update
	})
}

func (r running) holder() string {
	return r.cluster.Kubectl("get", "service/net-nodes", "-o", `jsonpath={.metadata.annotations.nodenetwork/holder}`)
}

func TestARunThatHasLostTheNetworkStops(t *testing.T) {
	interruptAtTheSecondNode(t, start(t, stack.ThreeNodes()), func(net running, update *stack.Run) *stack.Run {
		const other = `{"id":"other","who":"someone else","since":"2026-01-01T00:00:00Z"}`
		net.cluster.Kubectl("annotate", "--overwrite", "service/net-nodes", "nodenetwork/holder="+other)
		stack.AssertSays(t, update.Fails(), `another run has taken this network: someone else, since 2026-01-01`)
		assert.Equal(t, other, net.holder())
		net.cluster.Kubectl("annotate", "service/net-nodes", "nodenetwork/holder-")
		return net.stack.StartUp(toNode2)
	})
}
