// Package convert_test holds the convert command's idea of a default against a real API server's.
package convert_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/process"
)

func plugin(t *testing.T, stdin string, args ...string) string {
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), process.InRepository("bin", "pulumi-resource-nodenetwork"), args...)
	cmd.Stdin, cmd.Stderr = strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	require.NoError(t, err, stderr.String())
	return string(out)
}

func TestLiveObjectsConvertAsTheFileThatMadeThem(t *testing.T) {
	const written = "testdata/written.yaml"
	c := cluster.WithHosts(t, 1)
	c.Kubectl("apply", "--filename", written)
	inputs := plugin(t, "", "convert", written)
	for _, format := range []string{"yaml", "json"} {
		live := c.Kubectl("get", "statefulsets,services", "--show-managed-fields", "--output", format)
		assert.Equal(t, inputs, strings.Replace(plugin(t, live, "convert"), "namespace: default\n", "", 1), format)
	}

	c.AddNamespace("again", nil)
	c.Kubectl("delete", "service", "db-public")
	inputs = strings.Replace(inputs, "\n", "\nnamespace: again\n", 1)
	c.Apply(plugin(t, inputs, "render"))
	podSpec := func(namespace string) string {
		return c.Kubectl("get", "statefulset", "db", "--namespace", namespace, "--output", "jsonpath={.spec.template.spec}{.spec.volumeClaimTemplates}")
	}
	assert.Equal(t, podSpec("default"), podSpec("again"), "the server fills in all that was dropped")
	assert.Equal(t, inputs, plugin(t, c.Kubectl("get", "all,poddisruptionbudgets", "--namespace", "again", "--output", "yaml"), "convert"))
}
