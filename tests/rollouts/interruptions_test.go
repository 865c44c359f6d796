package rollouts_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
)

// interruptAtTheSecondNode breaks into an update while net-b-0 is restarting, and checks that one more update
// finishes the work.
func interruptAtTheSecondNode(t *testing.T, interrupt func(running, *stack.Run)) {
	net := start(t, stack.ThreeNodes())
	newer := onImage(stack.ThreeNodes(), "node:2")
	net.gate.Hold("net-b-0")
	update := net.stack.StartUp(newer)
	update.AwaitHeld(net.cluster, "net-b-0")

	interrupt(net, update)
	net.stack.Up(newer)

	assert.Equal(t, inOrder, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
	assert.Equal(t, allOn("node:2"), net.cluster.Images(nodes))
	assert.True(t, cluster.IsReady(net.cluster.Pod("net-c-0")))
	net.stack.ExpectNoChanges(newer)
}

func TestARolloutResumesAfterCtrlC(t *testing.T) {
	interruptAtTheSecondNode(t, func(net running, update *stack.Run) {
		update.Interrupt()
		stack.AssertSays(t, update.Fails(), "interrupted", "untouched: net-c-0")
		net.gate.Open()
	})
}

func TestARolloutResumesAfterTheCLIIsKilled(t *testing.T) {
	interruptAtTheSecondNode(t, func(net running, update *stack.Run) {
		update.Kill()
		net.stack.Pulumi("cancel", "--yes") // Takes away the lock that the dead CLI left.
		net.gate.Open()
	})
}

func TestARolloutOutlivesARestartOfTheAPIServer(t *testing.T) {
	interruptAtTheSecondNode(t, func(net running, update *stack.Run) {
		net.cluster.RestartAPIServer()
		net.gate.Open()
		update.Succeeds()
	})
}
