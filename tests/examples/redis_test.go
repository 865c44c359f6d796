package examples

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
)

func TestRedisDeploysAndRolls(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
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
