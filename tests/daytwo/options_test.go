package daytwo_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
)

func TestAProtectedBudgetIsNotDeleted(t *testing.T) {
	c, s := start(t)
	s.Up(net(stack.ThreeNodes(), pulumi.Protect(true)))
	c.Kubectl("create", "poddisruptionbudget", "other", "--selector", nodes, "--min-available", "1")
	uid := c.Kubectl("get", "pdb/net", "-o", "jsonpath={.metadata.uid}")
	without := stack.ThreeNodes().With(`disruptionBudget: false`)

	// Taking the option away in the same update does not lift it, as for any resource.
	for _, protect := range []bool{true, false} {
		stack.AssertSays(t, s.UpFails(net(without.With(`image: "node:2"`), pulumi.Protect(protect))), `stays while it is protected`)
	}
	assert.Contains(t, s.UpFails(net(without, pulumi.Protect(true))), "protected")
	assert.Equal(t, uid, c.Kubectl("get", "pdb/net", "-o", "jsonpath={.metadata.uid}"))
}

func TestARefusedEditHoldsUpNoRefreshAndNoDestroy(t *testing.T) {
	for name, edit := range map[string]string{
		"by the guard":    `storage: {data: {size: 512Mi}}`,
		"by the forecast": `{spreadHostsRequired: true, template: {spec: {nodeSelector: {kubernetes.io/hostname: host-1}}}}`,
		"as bad input":    `spread_hosts: true`,
	} {
		t.Run(name, func(t *testing.T) {
			c, s := start(t)
			inputs := withStorage()
			program := func(inputs stack.Inputs) pulumi.RunFunc {
				return stack.All(net(inputs), stack.Deployment("net-web", stack.OnePod().Set("spread_hosts", inputs["spread_hosts"])))
			}
			s.Up(program(inputs))
			c.Kubectl("rollout", "restart", "statefulset/net-a")
			writes, refused := len(c.Requests().Where(cluster.Request.Writes)), program(inputs.With("%s", edit))

			const set = "urn:pulumi:test::test::nodenetwork:index:NodeNetwork$kubernetes:apps/v1:StatefulSet::net-a"
			stack.AssertSays(t, s.UpFails(refused, "--continue-on-error"), `nothing was changed`)
			if name != "by the guard" {
				stack.AssertSays(t, s.UpFails(refused, "--target", set, "--target-dependents"), `nothing was changed`)
			}
			assert.NotContains(t, s.Start(refused, "refresh", "--yes", "--run-program").Succeeds(), "will restart")
			assert.Len(t, c.Requests().Where(cluster.Request.Writes), writes)
			var outputs struct{ Network string }
			s.Output("net", &outputs)
			assert.Equal(t, "net", outputs.Network)

			assert.NotContains(t, s.Start(refused, "destroy", "--yes", "--run-program").Succeeds(), "will restart")
			c.AwaitReady("", 0)
			assert.Len(t, c.Claims(), 3)
			assert.NotContains(t, s.Export(), "urn:")
		})
	}
}

func TestARenameWithNoAliasIsRefusedWithTheAlias(t *testing.T) {
	c, s := start(t)
	inputs := withServices().With(`network: net`)
	s.Up(stack.Network("old", inputs))
	uids, watch := c.UIDs(), c.Watch(nodes)

	assertRefused(t, c, s, stack.Network("new", inputs), `aliases: \[\{ name: "old" \}\]`)
	stack.AssertSays(t, s.UpFails(stack.Network("new", inputs.With(`instances: {a: null, b: null, c: null, d: {}}`)), "--continue-on-error"), `name: "old"`)

	aliased := stack.Network("new", inputs, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("old")}}))
	s.Up(aliased)
	s.ExpectNoChanges(aliased)
	stack.AssertSays(t, s.PreviewFails(stack.Network("newer", inputs)), `name: "new"`)
	assert.Equal(t, uids, c.UIDs())
	assert.Empty(t, watch.Restarts())
}

func TestARenamedSpreadDeploymentIsNotCreatedOverItself(t *testing.T) {
	c, s := start(t)
	inputs := stack.OnePod().With(`{name: web, replicas: 2}`)
	s.Up(stack.Deployment("old", inputs))
	uids := c.UIDs()

	assertRefused(t, c, s, stack.Deployment("new", inputs), `Deployment web exists.*aliases`)
	aliased := stack.Deployment("new", inputs, pulumi.Aliases([]pulumi.Alias{{Name: pulumi.String("old")}}))
	s.Up(aliased)
	assert.Equal(t, uids, c.UIDs())

	stack.AssertSays(t, s.UpFails(aliased, "--replace", "**apps/v1:Deployment::new"), `Deployment web exists`)
	assert.Equal(t, uids, c.UIDs())
}

func TestReplacingAnObjectByHandDoesNotLoseIt(t *testing.T) {
	c, s := start(t)
	program := net(withServices())
	s.Up(program)
	before, uids := specs(c), c.UIDs()

	for _, urn := range []string{"**StatefulSet::net-a", "**Service::net-rpc", "**PodDisruptionBudget::net"} {
		stack.AssertSays(t, s.UpFails(program, "--replace", urn), `over itself`)
	}
	assert.Equal(t, before, specs(c))
	assert.Equal(t, uids, c.UIDs())
	s.ExpectNoChanges(program)

	t.Log("nor one that only a failed update has saved")
	failing := net(withServices().With(`instances: {d: {image: %q}}`, cluster.InvalidImage))
	s.UpFails(failing)
	stack.AssertSays(t, s.UpFails(failing, "--replace", "**StatefulSet::net-d"), `over itself`)
}
