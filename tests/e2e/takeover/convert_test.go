package takeover_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

// This holds the convert command's idea of a default against a real API server's.
func TestLiveObjectsConvertAsTheFileThatMadeThem(t *testing.T) {
	t.Parallel()
	const written = "testdata/written.yaml"
	c := cluster.WithHosts(t, 1)
	c.Kubectl("apply", "--filename", written)
	inputs := plugin(t, c, "", "convert", written)
	for _, format := range []string{"yaml", "json"} {
		live := c.Kubectl("get", "statefulsets,services", "--show-managed-fields", "--output", format)
		assert.Equal(t, inputs, strings.Replace(plugin(t, c, live, "convert"), "namespace: default\n", "", 1), format)
	}

	c.AddNamespace("again", nil)
	c.Kubectl("delete", "service", "db-public")
	inputs = strings.Replace(inputs, "\n", "\nnamespace: again\n", 1)
	c.Apply(plugin(t, c, inputs, "render"))
	podSpec := func(namespace string) string {
		return c.Kubectl("get", "statefulset", "db", "--namespace", namespace, "--output", "jsonpath={.spec.template.spec}{.spec.volumeClaimTemplates}")
	}
	assert.Equal(t, podSpec("default"), podSpec("again"), "the server fills in all that was dropped")
	assert.Equal(t, inputs, plugin(t, c, c.Kubectl("get", "all,poddisruptionbudgets", "--namespace", "again", "--output", "yaml"), "convert"))
}
