package lifecycle_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestALeaderAloneInItsZoneMovesToANewPoolWhenTheOthersNeedItTo(t *testing.T) {
	inputs := withSteps(withClaims(stack.ThreeNodes()), "isLeader", "handOver").
		With(`{spreadHostsRequired: true, spreadZonesRequired: true, storage: {data: {storageClassName: %s}}, rollout: {timeoutSeconds: 30}}`, cluster.ZonalClass)
	net := startOn(t, cluster.Hosts(3, "west", "east"), inputs)
	var alone string
	for node, host := range net.cluster.Placement(nodes) {
		if host == "host-2" {
			alone = node
		}
	}
	net.lead(alone)
	for _, host := range cluster.Hosts(3, "west", "east") {
		net.cluster.AddHosts(cluster.Host{Name: "new-" + host.Name, Zone: host.Zone, Labels: map[string]string{"pool": "new"}})
	}
	moved := inputs.With(`template: {spec: {nodeSelector: {pool: new}}}`)

	t.Log("an order of the program's that cannot work is refused, and no disk is blamed")
	others := slices.DeleteFunc([]string{"a", "b", "c"}, func(instance string) bool { return alone == "net-"+instance+"-0" })
	output := net.stack.AssertRefused(net.cluster, network(moved.Set("rollout.order", others)), `With spreadZonesRequired, .* with no host`, `In another order every node would get a host`)
	assert.NotContains(t, output, "replaceClaims")
	assert.NotContains(t, stack.Failure(output), "spreadHosts")

	assert.NotContains(t, net.stack.Preview(network(moved)), "halfway")
	net.stack.Up(network(moved))
	assert.Equal(t, alone, net.watch.Restarts()[1], "it goes as late as it can")
	assert.Contains(t, net.story(), "handOver "+alone)
	assert.Equal(t, 1, net.watch.MostDown())
	for _, host := range net.cluster.Placement(nodes) {
		assert.Contains(t, host, "new-")
	}
}

func TestStepsRunInTheTemplatesFirstContainerWhateverAdmissionPutsBeforeIt(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3), Application: &application{}, Commands: map[string]string{"check": "true"}})
	c.Admit(func(resource string, _ []byte) (patch, denial string) {
		if resource == "pods" {
			patch = `[{"op": "add", "path": "/spec/containers/0", "value": {"name": "proxy", "image": "proxy:1"}}]`
		}
		return patch, ""
	})
	s, inputs := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}), stack.ThreeNodes().With(`lifecycle: {canStop: {exec: {command: [check]}}}`)
	s.Up(network(inputs))
	require.Equal(t, "proxy", c.Pod("net-a-0").Spec.Containers[0].Name)

	s.Up(network(inputs.With(`image: "node:2"`)))

	commands := c.Requests().Where(func(request cluster.Request) bool { return request.Resource == "pods/exec" })
	require.NotEmpty(t, commands)
	for _, request := range commands {
		assert.Contains(t, request.URI, "container=node")
	}
}
