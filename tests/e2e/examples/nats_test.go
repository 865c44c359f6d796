package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/examples/nats/program"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

func TestNATSDeploysAndRolls(t *testing.T) {
	t.Parallel()
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3), Probe: cluster.Quorum(2), Application: answering(`{"meta_cluster": {}}`), Commands: map[string]string{"sh": "true"}})
	c.AddNamespace("nats", nil)
	e := newExample(t, c, "nats", program.Run)

	e.up()
	assert.Len(t, e.hostsOf(cluster.Nodes("nats")), 3)
	e.expectNoChanges()

	e.changeImage("nats")
	e.destroy()
}
