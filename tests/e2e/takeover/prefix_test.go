package takeover_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestPodsThatUseThePlainKeysKeepThemUnderPrefixLabels(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	c.Apply(strings.NewReplacer("    metadata: {labels: {app: NAME}}", "    metadata: {labels: {app: db, network: mainnet, instance: one}}", "NAME", "db").Replace(manifest))
	c.Apply("{apiVersion: v1, kind: Service, metadata: {name: db-primary}, spec: {selector: {app: db, role: primary}, ports: [{port: 1}]}}")
	db := observe(t, c, "db")
	c.Kubectl("label", "pod", "db-0", "role=primary")
	inputs := stack.Inputs{}.With("%s", plugin(t, c, c.Kubectl("get", "statefulsets,services,poddisruptionbudgets", "--output=yaml"), "convert")).With("{takeOver: true, spreadHostsRequired: true}")
	s.AssertRefused(c, stack.Net(takingOver("db")), "have the label network=mainnet", "Set prefixLabels to true")

	stack.AssertSays(t, s.Preview(stack.Net(inputs)), "the labels nodenetwork/role, nodenetwork/network and nodenetwork/instance are added", "db-primary")
	s.Up(stack.Net(inputs))
	db.assertKept()
	assert.Equal(t, []string{"db-1", "db-0"}, db.watch.Restarts())
	assert.Subset(t, c.Pod("db-0").Labels, map[string]string{"network": "mainnet", "instance": "one", "nodenetwork/network": "db", "nodenetwork/instance": "main"})
	assert.Equal(t, map[string]string{"app": "db", "role": "primary", "nodenetwork/role": "node", "nodenetwork/network": "db"}, service(t, c, "db-primary").Spec.Selector)

	// What the application writes to its pod is no edit.
	c.Kubectl("label", "pod", "db-1", "role=primary")
	s.ExpectNoChanges(stack.Net(inputs))
	assert.Regexp(t, `db-primary\D+1`, command.Start(t, c.Kubeconfig, "status db").Exits(0))

	other := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	other.AssertRefused(c, stack.Network("db", stack.ThreeNodes()), `another NodeNetwork already runs "db"`)
	other.Up(stack.Network("plain", stack.ThreeNodes()))
	assert.Regexp(t, `(?s)db +2/2.*plain +3/3`, command.Start(t, c.Kubeconfig, "status").Exits(0))
	assert.Contains(t, command.Start(t, c.Kubeconfig, "check db --need 1").Exits(0), "db-1")
	command.Start(t, c.Kubeconfig, "restart db db-0").Exits(0)
	host := c.Pod("db-1").Spec.NodeName
	assert.Contains(t, command.Start(t, c.Kubeconfig, "drain "+host).Exits(0), "No other pod is left")
	assert.NotEqual(t, host, c.Pod("db-1").Spec.NodeName)
	assert.Equal(t, []string{"db-1", "db-0", "db-0", "db-1"}, db.watch.Restarts())
	db.assertKept()
}

func TestPrefixLabelsCannotChangeAndAllEditsWorkWithIt(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	plain := stack.WithStorage().With("spreadHostsRequired: true")
	prefixed := plain.With("prefixLabels: true")
	s.Up(stack.Network("old", plain))
	s.AssertRefused(c, stack.Network("old", prefixed), "prefixLabels: cannot change.*Set it to false again")
	s.ExpectNoChanges(stack.Network("old", plain.With("prefixLabels: false")))
	s.Destroy()

	s.Up(stack.Net(prefixed))
	s.AssertRefused(c, stack.Net(plain), "prefixLabels: cannot change.*Set it to true again")
	watch := c.Watch("nodenetwork/network=net")
	s.Up(stack.Net(prefixed.With(`{image: "node:2", storage: {data: {size: 2Gi}, logs: {size: 1Gi}}}`)))
	assert.Equal(t, []string{"net-a-0", "net-b-0", "net-c-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	s.Up(stack.Net(prefixed.With(`{image: "node:2", storage: {data: {size: 2Gi}, logs: {size: 1Gi}}, instances: {c: null}}`)))
	assert.Len(t, c.Pods("nodenetwork/network=net"), 2)
	assert.Empty(t, c.Pods("network=net"))
	assert.Contains(t, s.Destroy(), "logs-net-a-0")
}
