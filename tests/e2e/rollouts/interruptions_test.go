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
	net.stack.ExpectNoChanges(toNode2)
}

func TestARolloutResumesAfterCtrlC(t *testing.T) {
	interruptAtTheSecondNode(t, start(t, stack.ThreeNodes()), func(net running, update *stack.Run) *stack.Run {
		update.Interrupt()
		stack.AssertSays(t, update.Fails(), "interrupted", "untouched: net-c-0")
		return net.stack.StartUp(toNode2)
	})
}

func TestARolloutResumesAfterTheCLIIsKilled(t *testing.T) {
	interruptAtTheSecondNode(t, start(t, stack.ThreeNodes()), func(net running, update *stack.Run) *stack.Run {
		update.Kill()
		net.stack.Pulumi("cancel", "--yes") // Takes away the lock that the dead CLI left.
		return net.stack.StartUp(toNode2)
	})
}

func TestARolloutOutlivesARestartOfTheAPIServer(t *testing.T) {
	interruptAtTheSecondNode(t, startAlone(t, stack.ThreeNodes()), func(net running, update *stack.Run) *stack.Run {
		net.cluster.RestartAPIServer()
		return update
	})
}
