package jobs_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

// chain has networks of which each depends on the one before.
func chain(networks ...stack.Inputs) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		var before []pulumi.Resource
		for i, inputs := range networks {
			network := &struct{ pulumi.ResourceState }{}
			name := []string{"test", "staging", "main"}[i]
			if err := ctx.RegisterRemoteComponentResource("nodenetwork:index:NodeNetwork", name, inputs.Set("rollout.trialSeconds", 0), network, pulumi.DependsOn(before)); err != nil {
				return err
			}
			before = []pulumi.Resource{network}
		}
		return nil
	}
}

func TestANetworkStopsNoNodeWhileOneThatItDependsOnHasWorkLeft(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	read := reporting(t, c, s)
	old := stack.ThreeNodes().With(`instances: {c: null}`)
	s.Up(chain(old, old, old))
	watch, edited := c.Watch("role=node"), old.With(`image: "node:2"`)

	t.Log("the one between has no edit of its own")
	canary := chain(edited.With(`rollout: {only: [a]}`), old, edited)
	for _, output := range []string{s.Preview(canary), s.Up(canary)} {
		stack.AssertSays(t, output, `depends on staging, which has work left or a node down, so no node is stopped.*main-a-0, main-b-0`)
	}
	assert.Equal(t, []string{"test-a-0"}, watch.Restarts())
	assert.Equal(t, report.Held, read("main").Outcome)
	assert.Equal(t, "node:1", c.LosePod("main-a-0").Spec.Containers[0].Image)
	c.AwaitReady("role=node", 6)

	watch = c.Watch("role=node")
	s.UpFails(chain(edited.With(`{instances: {b: {image: %q}}, rollout: {timeoutSeconds: 2}}`, cluster.NeverReadyImage), old, edited), "--continue-on-error")
	assert.Equal(t, []string{"test-b-0"}, watch.Restarts())

	s.Up(chain(edited, old, edited))
	assert.Equal(t, []string{"test-b-0", "test-b-0", "main-a-0", "main-b-0"}, watch.Restarts())
	assert.Equal(t, report.Settled, read("main").Outcome)
}

func TestANetworkWithANodeDownIsNotSettledAndPromotesNothing(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	read := reporting(t, c, s)
	old := stack.ThreeNodes().With(`instances: {c: null}`)
	s.Up(chain(old, old))
	c.MakeUnready("test-a-0")
	watch, edited := c.Watch(cluster.Nodes("staging")), old.With(`image: "node:2"`)

	for _, output := range []string{s.Preview(chain(old, edited)), s.Up(chain(old, edited))} {
		stack.AssertSays(t, output, `depends on test, which has work left or a node down`)
	}
	assert.Equal(t, report.Held, read("test").Outcome)
	assert.Equal(t, []string{"test-a-0"}, read("test").DownNodes)
	assert.Empty(t, watch.Restarts())

	s.Up(chain(old.With(`rollout: {ignoreUnhealthy: true}`), edited))
	assert.Len(t, watch.Restarts(), 2)
}
