package checks_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAnotherBudgetOverTheNodesIsRefused(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(stack.ThreeNodes()))
	c.Apply(`{apiVersion: policy/v1, kind: PodDisruptionBudget, metadata: {name: theirs},
		spec: {maxUnavailable: 1, selector: {matchExpressions: [{key: instance, operator: In, values: [b, c]}]}}}`)
	edited := stack.ThreeNodes().With(`image: "node:2"`)

	s.AssertRefused(c, stack.Net(edited), `PodDisruptionBudget theirs covers net-b-0, net-c-0 beside another`, `set disruptionBudget to false`)

	s.Up(stack.Net(edited.With(`disruptionBudget: false`)))
	assert.Equal(t, "node:2", c.Images(nodes)["net-c-0"])
}

// threeNetworks have one node each.
func threeNetworks(cpus int) pulumi.RunFunc {
	inputs := stack.WithContainer(map[string]any{"resources": map[string]any{"requests": map[string]any{"cpu": cpus}}}).With(`{instances: {b: null, c: null}, rollout: {timeoutSeconds: 20}}`)
	return stack.All(stack.Network("one", inputs), stack.Network("two", inputs), stack.Network("three", inputs))
}

func TestNetworksThatFitAloneAndNotTogetherStrandNoNode(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: []cluster.Host{{Name: "small", Capacity: map[corev1.ResourceName]string{"cpu": "5"}}}})
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	s.Up(threeNetworks(1))

	const refusal = `fits alone, and not together with that of \w+, \w+, in the same stack`
	stack.AssertSays(t, s.PreviewFails(threeNetworks(2)), refusal)
	s.UpFails(threeNetworks(2), "--continue-on-error")
	c.AwaitReady("role=node", 3)

	c.AddHosts(cluster.Hosts(1)...)
	s.Up(threeNetworks(2))
	c.AwaitReady("role=node", 3)
}

func TestNetworksShareTheirNamespacesQuota(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(threeNetworks(1))
	c.Kubectl("create", "quota", "team", "--hard=requests.cpu=5")
	c.Kubectl("wait", "quota/team", `--for=jsonpath={.status.used.requests\.cpu}=3`)

	stack.AssertSays(t, s.PreviewFails(threeNetworks(2)), `ResourceQuota team has no room`)
	s.UpFails(threeNetworks(2), "--continue-on-error")
	c.AwaitReady("role=node", 3)
}
