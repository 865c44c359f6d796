package options_test

import (
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAnUpdatePlanIsCarriedOutAndNothingElseIs(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Env = append(s.Env, "PULUMI_EXPERIMENTAL=true")
	file := filepath.Join(t.TempDir(), "plan.json")
	planned := func(inputs stack.Inputs, flags ...string) {
		t.Helper()
		s.Preview(stack.Net(inputs), "--save-plan", file)
		s.Up(stack.Net(inputs), append(flags, "--plan", file)...)
	}

	inputs := stack.WithServices().With(`instances: {a: {replicas: 2}, c: null}`)
	planned(inputs)
	watch := c.Watch(nodes)
	inputs = inputs.With(`files: {config: {data: {a: two}}}`)
	planned(inputs)
	assert.Equal(t, []string{"net-a-1", "net-a-0", "net-b-0"}, watch.Restarts())
	inputs = inputs.With(`instances: {c: {}}`)
	planned(inputs)
	assert.Len(t, c.Pods(nodes), 4)

	t.Log("a plan with no change lets no node leave or restart, whether the program or the cluster asks for it")
	s.Preview(stack.Net(inputs), "--save-plan", file)
	violates := func(program pulumi.RunFunc) {
		t.Helper()
		earlier := len(c.Requests())
		stack.AssertSays(t, s.UpFails(program, "--plan", file), `Guard::net violates plan`)
		assert.Empty(t, c.Requests()[earlier:].Where(cluster.Request.Writes))
	}
	smaller := inputs.With(`instances: {a: {replicas: 1}, b: null}`)
	violates(stack.Net(smaller))
	c.Kubectl("rollout", "restart", "statefulset/net-c")
	violates(stack.Net(inputs))

	t.Log("the objects of a scale-down wait for their turn also when the engine takes one step at a time")
	planned(smaller, "--parallel", "1")
	assert.Equal(t, map[string]string{"net-a-0": "node:1", "net-c-0": "node:1"}, c.Images(nodes))
	s.ExpectNoChanges(stack.Net(smaller))
}

func TestCustomTimeoutsAreHonouredOrWarnedOf(t *testing.T) {
	_, s := stack.OnSharedCluster(t)
	timeouts := pulumi.Timeouts(&pulumi.CustomTimeouts{Create: "2s"})
	stack.AssertSays(t, s.Preview(stack.Net(stack.ThreeNodes(), timeouts)), `customTimeouts: has no effect on a NodeNetwork\. rollout\.stopAfterSeconds`)

	unschedulable := stack.OnePod().With(`template: {spec: {nodeSelector: {pool: none}}}`)
	stack.AssertSays(t, s.UpFails(stack.Deployment("proxy", unschedulable, timeouts)), `timed out`)
}
