package typescript_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/typescript"
)

func testdata(name string) string {
	return process.InRepository("tests", "e2e", "typescript", "testdata", name)
}

func TestSpreadGoesOnAndOffInPlace(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 1)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	program := typescript.New(t, s, testdata("spread.ts"))
	nodes := cluster.Nodes("net")
	spread := func(strength string) {
		s.Pulumi("config", "set", "spread", strength)
		program.Up()
		program.ExpectNoChanges()
	}

	spread("off")
	uids, first := c.UIDs(), c.StatefulSet("net-b").Spec.Template
	require.Len(t, uids, 5, "two StatefulSets and three claims")
	assert.Nil(t, first.Spec.Affinity)
	c.AddHosts(cluster.Hosts(3)[1:]...)
	watch := c.Watch(nodes)

	spread("preferred")
	terms := c.StatefulSet("net-b").Spec.Template.Spec.Affinity.PodAntiAffinity
	assert.Len(t, terms.PreferredDuringSchedulingIgnoredDuringExecution, 1)
	assert.Empty(t, terms.RequiredDuringSchedulingIgnoredDuringExecution)

	spread("required")
	terms = c.StatefulSet("net-b").Spec.Template.Spec.Affinity.PodAntiAffinity
	assert.Empty(t, terms.PreferredDuringSchedulingIgnoredDuringExecution)
	assert.Len(t, terms.RequiredDuringSchedulingIgnoredDuringExecution, 1)
	var placement map[string]string
	s.Output("placement", &placement)
	assert.Equal(t, c.Placement(nodes), placement)
	assert.ElementsMatch(t, []string{"host-1", "host-2", "host-3"}, slices.Collect(maps.Values(placement)))

	spread("off")
	assert.Equal(t, first, c.StatefulSet("net-b").Spec.Template)
	assert.Equal(t, uids, c.UIDs())
	assert.Len(t, watch.Restarts(), 9, "three edits restart three nodes each")
	assert.Equal(t, 1, watch.MostDown())

	t.Log("getNodes takes the same instances, and agrees with the nodes output")
	var listed, created []map[string]any
	s.Output("peers", &listed)
	s.Output("nodes", &created)
	assert.Len(t, listed, 3)
	assert.Equal(t, created, listed)

	t.Log("neither a refresh nor a transform that returns what it was given changes anything")
	s.Refresh()
	s.Pulumi("config", "set", "transform", "true")
	program.ExpectNoChanges()
}

func TestOnlyTheGivenProvidersClusterIsContacted(t *testing.T) {
	t.Parallel()
	chosen, ambient := cluster.WithHosts(t, 1), cluster.WithHosts(t, 1)
	s := stack.New(t, stack.Options{Kubeconfig: ambient.Kubeconfig})
	program := typescript.New(t, s, testdata("providers.ts"))
	s.Pulumi("config", "set-all", "--path", "--plaintext", "pulumi:disable-default-providers[0]=kubernetes",
		"--plaintext", "kubeconfig="+chosen.Kubeconfig, "--plaintext", "image=node:1")
	program.Up()

	watch := chosen.Watch("role=node")
	s.Pulumi("config", "set", "image", "node:2")
	program.Up()
	program.ExpectNoChanges()

	assert.ElementsMatch(t, []string{"by-provider-a-0", "by-providers-a-0", "by-parent-a-0"}, watch.Restarts())
	assert.NotEmpty(t, chosen.Requests().To("create", "pods/eviction"))
	assert.Empty(t, ambient.Requests())
}
