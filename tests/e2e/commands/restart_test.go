package commands_test

import (
	"encoding/json"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestARestartKeepsToTheBudgetAndLeavesNoChange(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	program := stack.Net(apart().With("rollout: {order: [c]}"))
	s.Up(program)
	uids, watch := c.UIDs(), c.Watch(nodes)

	c.MakeUnready("net-b-0")
	assert.Contains(t, run(t, c, "restart net net-a-0").Exits(command.NotFine), "No Ready node can stop while these are down, since maxUnavailable is 1: net-b-0.")
	assert.Empty(t, watch.Restarts())
	run(t, c, "restart net net-b-0").Exits(0)

	var account report.Account
	require.Zero(t, run(t, c, "restart net --dry-run -o json").JSON(&account))
	assert.Equal(t, report.Planned, account.Outcome)
	assert.Equal(t, []string{"net-c-0", "net-a-0", "net-b-0"}, account.Restarts)
	assert.Regexp(t, `(?s)\[0/3 done, \w+\] restarting net-c-0.*\[2/3 done, \w+\] restarting net-b-0.*restarted 3 nodes`, run(t, c, "restart net").Exits(0))
	assert.Contains(t, run(t, c, "restart net --outdated").Exits(0), "No node is left to restart.")

	assert.Equal(t, append([]string{"net-b-0"}, account.Restarts...), watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	assert.Equal(t, uids, c.UIDs())
	s.ExpectNoChanges(program)
}

func TestARestartShutsOutAnUpdateAndGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	var gate cluster.Gate
	c := cluster.Shared(t, gate.Probe)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	s.Up(stack.Net(apart()))
	c.Await("a later second", func() bool { return time.Since(c.Pod("net-a-0").CreationTimestamp.Time) > 2*time.Second })

	gate.Hold("net-b-0")
	watch, restart := c.Watch(nodes), run(t, c, "restart net")
	c.AwaitPod("net-b-0", cluster.IsHeld)
	assert.Contains(t, run(t, c, "status net").Exits(command.NotFine), "Acting on it now: a restart")
	stack.AssertSays(t, s.UpFails(stack.Net(apart().With(`image: "node:2"`))), "another run is acting on this network: a restart")
	assert.Contains(t, run(t, c, "restart net net-c-0").Exits(command.NotFine), "another run is acting on this network: a restart")

	restart.Kill()
	gate.Open()
	assert.Contains(t, run(t, c, "restart net").Exits(0), "left alone now: net-a-0, net-b-0.")
	assert.Equal(t, []string{"net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	s.ExpectNoChanges(stack.Net(apart()))
}

func TestARestartGivesNoNodeATemplateThatIsHeldBackOrHasFailed(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	inputs := stack.OnePod().With("{instances: {a: {}, b: {replicas: 2}}, maxUnavailable: 2}")
	s.Up(stack.Net(inputs))
	canary := stack.Net(inputs.With(`{image: "node:2", rollout: {only: [a]}}`))
	s.Up(canary)

	assert.Contains(t, run(t, c, "restart net --outdated").Exits(command.NotFine), "a template that is held back: net-b-1, net-b-0.")
	watch := c.Watch(nodes)
	run(t, c, "restart net").Exits(0)
	assert.Len(t, watch.Restarts(), 3)
	assert.Equal(t, map[string]string{"net-a-0": "node:2", "net-b-0": "node:1", "net-b-1": "node:1"}, c.Images(nodes))
	s.ExpectNoChanges(canary)

	s.UpFails(stack.Net(inputs.With("maxUnavailable: 1").Set("image", cluster.InvalidImage)))
	assert.Contains(t, run(t, c, "restart net --outdated").Exits(command.NotFine), "a template that has failed: net-b-1, net-b-0.")
	assert.Equal(t, "node:1", c.Images(nodes)["net-b-1"])
}

func TestRenderApplyAndRestartAreAGuardedRollout(t *testing.T) {
	t.Parallel()
	c := cluster.Shared(t, nil)
	inputs := stack.OnePod().With("{network: net, instances: {a: {replicas: 2}, b: {}}, rollout: {order: [b], trialSeconds: 1}}")
	apply := func(image string) {
		text, err := json.Marshal(inputs.Set("image", image))
		require.NoError(t, err)
		c.Shell(`printf %s "$INPUTS" | kubectl nodenetwork render | kubectl apply --filename -`, "INPUTS="+string(text))
		c.Await("the controller", func() bool {
			a, b := c.StatefulSet("net-a"), c.StatefulSet("net-b")
			return a.Status.ObservedGeneration == a.Generation && b.Status.ObservedGeneration == b.Generation
		})
	}
	apply("node:1")
	c.AwaitReady(nodes, 3)
	watch := c.Watch(nodes)

	apply("node:2")
	assert.Contains(t, run(t, c, "status net").Exits(command.NotFine), "With `restart --outdated`, 3 nodes will restart")
	assert.Contains(t, run(t, c, "restart net --outdated").Exits(0), "On trial for 1s before another node stops: net-b-0.")
	assert.Equal(t, []string{"net-b-0", "net-a-1", "net-a-0"}, watch.Restarts())
	run(t, c, "status net").Exits(0)

	// A bad release costs one node, however often it is tried, and a node that loses its pod meanwhile comes back as it was.
	apply(cluster.InvalidImage)
	for range 2 {
		assert.Contains(t, run(t, c, "restart net --outdated").Exits(command.NotFine), "Correct the edit or revert it, apply that, and run `restart --outdated`")
	}
	assert.Equal(t, 1, watch.MostDown())
	assert.Equal(t, "node:2", c.LosePod("net-a-0").Spec.Containers[0].Image)
	c.AwaitPod("net-a-0", cluster.IsReady)

	apply("node:3")
	run(t, c, "restart net --outdated").Exits(0)
	inputs = inputs.With("rollout: {onFailure: revert}")
	apply(cluster.InvalidImage)
	assert.Contains(t, run(t, c, "restart net --outdated").Exits(command.NotFine), "the last good template is back, also on net-b-0")
	assert.Equal(t, map[string]string{"net-a-0": "node:3", "net-a-1": "node:3", "net-b-0": "node:3"}, c.Images(nodes))
}
