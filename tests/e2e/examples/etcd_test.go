package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

func TestEtcdDeploysAndRolls(t *testing.T) {
	t.Parallel()
	// No server runs, so no node leads.
	c := cluster.Start(t, cluster.Options{
		Hosts: cluster.Hosts(3), Probe: cluster.Quorum(2), Application: answering("etcd_server_is_leader 0"), Commands: map[string]string{"etcdctl": "echo healthy"},
	})
	c.AddNamespace("etcd", nil)
	e := newTypeScriptExample(t, c, "etcd")

	e.up()
	assert.Len(t, e.hostsOf(cluster.Nodes("etcd")), 3)
	e.expectNoChanges()

	e.changeImage("etcd")
	e.destroy()
}
