package rollouts_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
)

func TestKillsCostOneNodeThoughIgnoreUnhealthyWasLeftOn(t *testing.T) {
	inputs := stack.ThreeNodes().With("rollout: {ignoreUnhealthy: true}")
	net := start(t, inputs)

	for range 3 {
		update := net.stack.StartUp(onImage(inputs, cluster.NeverReadyImage))
		update.Await(net.cluster, "the probe's words", func() bool { return strings.Contains(update.Output(), cluster.ProbeWords) })
		update.Kill()
		net.stack.Pulumi("cancel", "--yes")
	}
	assert.Equal(t, []string{"net-a-0"}, net.watch.Restarts())

	net.stack.Up(stack.Network("net", inputs))
	assert.Equal(t, allOn("node:1"), net.cluster.Images(nodes))
	assert.Equal(t, 1, net.watch.MostDown())
}

func TestATemplateThatHasCostANodeIsNotGivenToPeersThatAreOnlyUnready(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	broken := onImage(stack.ThreeNodes(), cluster.InvalidImage)
	net.stack.UpFails(broken)
	net.cluster.MakeUnready("net-b-0")
	net.cluster.MakeUnready("net-c-0")

	stack.AssertSays(t, net.stack.UpFails(broken), "untouched: net-b-0, net-c-0")
	assert.Equal(t, []string{"net-a-0"}, net.watch.Restarts())
}

func TestEachEvictionFollowsAWriteOfTheJournal(t *testing.T) {
	net := start(t, stack.ThreeNodes().With("disruptionBudget: false"))
	earlier := len(net.cluster.Requests())

	net.stack.Up(onImage(stack.ThreeNodes().With("disruptionBudget: false"), "node:2"))

	var writes []string
	for _, request := range net.cluster.Requests()[earlier:].From("pulumi-nodenetwork").Where(cluster.Request.Writes) {
		writes = append(writes, request.Name)
	}
	assert.Equal(t, []string{"net-nodes", "net-a-0", "net-nodes", "net-b-0", "net-nodes", "net-c-0", "net-nodes"}, slices.Compact(writes))
}

func TestWithNoPlaceForTheJournalNoReadyNodeIsStopped(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	net.cluster.Kubectl("delete", "service/net-nodes")

	stack.AssertSays(t, net.stack.UpFails(toNode2), "could not write the journal", "--refresh", "untouched: net-a-0, net-b-0, net-c-0")
	assert.Empty(t, net.watch.Restarts())

	net.stack.Up(toNode2, "--refresh")
	assert.Equal(t, inOrder, net.watch.Restarts())
}

func TestAnUnrelatedEditDoesNotHideANodeThatIsDown(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	net.cluster.MakeUnready("net-b-0")
	labelled := stack.Network("net", stack.ThreeNodes().With("labels: {team: chain}"))

	for _, output := range []string{net.stack.Preview(labelled), net.stack.Up(labelled), net.stack.Preview(labelled, "--expect-no-changes")} {
		stack.AssertSaysOnce(t, output, "not whole.* 2 of 3 nodes are Ready: net-b-0 is not Ready")
	}
}
