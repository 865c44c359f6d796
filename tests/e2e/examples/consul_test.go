package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

func TestConsulStartsAsAQuorumAndKeepsAServerInEachZone(t *testing.T) {
	t.Parallel()
	hosts := []cluster.Host{
		{Name: "east-1", Zone: "east"}, {Name: "east-2", Zone: "east"}, {Name: "east-3", Zone: "east"},
		{Name: "north-1", Zone: "north"}, {Name: "west-1", Zone: "west"},
	}
	c := cluster.Start(t, cluster.Options{Hosts: hosts, Probe: cluster.Quorum(3), Application: answering(`{"FailureTolerance": 1}`)})
	c.AddNamespace("consul", nil)
	e := newTypeScriptExample(t, c, "consul")
	e.stack.Pulumi("config", "set", "--secret", "gossipKey", "a-gossip-key")

	e.up()
	assert.Subset(t, e.hostsOf(cluster.Nodes("consul")), []string{"north-1", "west-1"})
	assert.Len(t, e.hostsOf(cluster.Nodes("consul")), 3)
	e.expectNoChanges()

	e.changeImage("consul")
	assert.Subset(t, e.hostsOf(cluster.Nodes("consul")), []string{"north-1", "west-1"})
	e.destroy()
}
