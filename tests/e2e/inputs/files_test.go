package inputs_test

import (
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAFileRestartsOnlyTheNodesThatMountItAndOutlivesAFailedRollout(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	mounting := `{template: {spec: {containers: [{name: node, volumeMounts: [{name: config, mountPath: /config}]}]}}}`
	inputs := stack.ThreeNodes().With(`{files: {config: {data: {node.conf: first}}}, instances: {a: %s, b: %[1]s}}`, mounting)
	fileOf := func(node string) string {
		return c.Kubectl("get", "configmap", c.Pod(node).Spec.Volumes[0].ConfigMap.Name, "-o", `jsonpath={.data.node\.conf}`)
	}
	s.Up(stack.Net(inputs))

	watch := c.Watch(nodes)
	second := inputs.With(`files: {config: {data: {node.conf: second}}}`)
	stack.AssertSays(t, s.Preview(stack.Net(second)), `files.config changes in net-a, net-b:\n *node.conf\n *1 - first\n *1 \+ second\n`)
	s.UpFails(stack.Net(second.With(`instances: {a: {image: %q}}`, cluster.InvalidImage)))
	assert.Equal(t, "second", fileOf("net-a-0"))
	assert.Equal(t, "first", fileOf("net-b-0"))

	stack.AssertSays(t, s.Preview(stack.Net(inputs)), `1 node will restart.*net-a-0`)
	s.Up(stack.Net(inputs))
	assert.Equal(t, "first", fileOf("net-a-0"))
	assert.Equal(t, []string{"net-a-0", "net-a-0"}, watch.Restarts())

	watch = c.Watch(nodes)
	s.Up(stack.Net(second))
	assert.Equal(t, []string{"net-a-0", "net-b-0"}, watch.Restarts())
	assert.Equal(t, 1, watch.MostDown())
	assert.Equal(t, "second", fileOf("net-b-0"))
	assert.Len(t, strings.Fields(c.Kubectl("get", "configmap", "-l", nodes, "-o", "name")), 1)
}

func TestAPreviewShowsNoLineOfAFileThatIsOrWasSecret(t *testing.T) {
	_, s := stack.OnSharedCluster(t)
	with := func(secret bool, text string) pulumi.RunFunc {
		return stack.Net(stack.WithMounts(`{name: config, mountPath: /config}`).With(`files: {config: {secret: %t, data: {node.conf: "%s\n"}}}`, secret, text))
	}
	s.Up(with(true, `user ops\npassword hunter-one`))
	for _, edit := range []pulumi.RunFunc{with(true, `user ops\npassword hunter-two`), with(false, "user ops")} {
		preview := s.Preview(edit, "--diff")
		assert.Regexp(t, `files.config changes in .*Its content is or was secret, and is not shown`, preview)
		assert.NotContains(t, preview, "hunter")
	}
}

func TestAProtectedNetworkTakesAnEditOfAFile(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	protected := func(text string) pulumi.RunFunc {
		return stack.Net(stack.WithMounts(`{name: config, mountPath: /config}`).With(`files: {config: {data: {node.conf: %s}}}`, text), pulumi.Protect(true))
	}
	s.Up(protected("first"))
	s.Up(protected("second"))
	assert.Equal(t, "second", c.Kubectl("get", "configmap", "-l", nodes, "-o", `jsonpath={.items[*].data.node\.conf}`))
	assert.Contains(t, s.Start(nil, "destroy", "--yes").Fails(), "protected")
}
