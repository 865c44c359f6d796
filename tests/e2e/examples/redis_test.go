package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

func TestRedisDeploysAndRolls(t *testing.T) {
	t.Parallel()
	// No server runs, so no node leads.
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3), Application: answering(""), Commands: map[string]string{"sh": "echo slave"}})
	c.AddNamespace("redis", nil)
	e := newTypeScriptExample(t, c, "redis")
	e.stack.Pulumi("config", "set", "--secret", "password", "open sesame")

	e.up()
	assert.Len(t, e.hostsOf(cluster.Nodes("redis")), 3)
	assert.NotContains(t, e.stack.Export(), "sesame")
	e.expectNoChanges()

	e.changeImage("redis")
	e.destroy()
}
