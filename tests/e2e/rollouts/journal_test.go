package rollouts_test

import (
	"maps"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestEachEvictionFollowsAWriteOfTheJournal(t *testing.T) {
	net := start(t, stack.ThreeNodes().With("disruptionBudget: false"))
	earlier := len(net.cluster.Requests())

	net.stack.Up(onImage(stack.ThreeNodes().With("disruptionBudget: false"), "node:2"))

	var writes []string
	for _, request := range net.cluster.Requests()[earlier:].From("pulumi-nodenetwork").Where(cluster.Request.Acts) {
		if request.Resource != "statefulsets" {
			writes = append(writes, request.Name)
		}
	}
	assert.Equal(t, []string{"net-nodes", "net-a-0", "net-nodes", "net-b-0", "net-nodes", "net-c-0", "net-nodes"}, slices.Compact(writes))
}

func TestTheJournalsServiceIsMadeAgainBeforeANodeStops(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	net.cluster.Kubectl("delete", "service/net-nodes")

	stack.AssertSays(t, net.stack.Up(toNode2), "Service net-nodes is not in the cluster. The update makes it again")

	assert.Equal(t, inOrder, net.watch.Restarts())
	assert.Contains(t, net.cluster.Kubectl("get", "service/net-nodes", "-o", "yaml"), "nodenetwork/journal")
}

func TestARevertAfterAKillPutsEveryNodeOnTheOldImage(t *testing.T) {
	inputs := stack.OnePod().With("instances: {a: {}, b: {}, c: {}, d: {}, e: {}, f: {}, g: {}, h: {}}")
	net := start(t, inputs)
	update := net.stack.StartUp(onImage(inputs, "node:2"))
	update.Await(net.cluster, "a restart", func() bool { return net.cluster.Images(nodes)["net-a-0"] == "node:2" })
	update.Kill()
	net.stack.Cancel()

	net.stack.Up(stack.Network("net", inputs))

	assert.Equal(t, slices.Repeat([]string{"node:1"}, 8), slices.Collect(maps.Values(net.cluster.Images(nodes))))
	assert.Equal(t, 1, net.watch.MostDown())
}

// frozen drops what is written to it once a flag is set, as a watch does that has stalled.
type frozen struct {
	http.ResponseWriter
	stalled *atomic.Bool
}

func (f frozen) Write(data []byte) (int, error) {
	if f.stalled.Load() {
		return len(data), nil
	}
	return f.ResponseWriter.Write(data)
}

func (f frozen) Unwrap() http.ResponseWriter { return f.ResponseWriter }

func TestNoNodeIsEvictedOnAViewThatHasFallenBehind(t *testing.T) {
	inputs := stack.ThreeNodes().With("{disruptionBudget: false, rollout: {timeoutSeconds: 3}}")
	net := start(t, inputs)
	var stalled atomic.Bool
	net.stack.Env = append(net.stack.Env, "KUBECONFIG="+net.cluster.Intercept(func(reply http.ResponseWriter, request *http.Request, forward http.Handler) {
		switch ours := request.UserAgent() == "pulumi-nodenetwork"; {
		case ours && request.URL.Query().Has("watch") && !stalled.Load():
			reply = frozen{reply, &stalled}
		case ours && request.Method == http.MethodPatch && !stalled.Swap(true):
			// The journal names the node that is about to go.
			net.cluster.MakeUnready("net-c-0")
		}
		forward.ServeHTTP(reply, request)
	}))

	output := net.stack.UpFails(stack.Network("net", inputs.Set("instances.a.image", "node:2")))

	stack.AssertSays(t, output, "net-c-0 was not Ready", "untouched: net-a-0")
	assert.Empty(t, net.watch.Restarts())
}

func TestAnUnrelatedEditDoesNotHideANodeThatIsDown(t *testing.T) {
	net := start(t, stack.ThreeNodes())
	net.cluster.MakeUnready("net-b-0")
	labelled := stack.Network("net", stack.ThreeNodes().With("labels: {team: chain}"))

	for _, output := range []string{net.stack.Preview(labelled), net.stack.Up(labelled), net.stack.Preview(labelled, "--expect-no-changes")} {
		stack.AssertSaysOnce(t, output, "Not every node is up.* 2 of 3 nodes are Ready: net-b-0 is not Ready")
	}
}
