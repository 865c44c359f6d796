// Package terraform runs docs/terraform.md against a network that OpenTofu made.
package terraform

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/tofu"
)

func TestTheGuideTakesOverANetworkWithItsClaimsAndOneNodeDownAtATime(t *testing.T) {
	block := func(title string) string { return manual.Block(t, "docs/terraform.md", title) }
	nodes := cluster.Nodes("preview")
	sets := []string{"node-preview-a", "node-preview-b", "node-preview-c"}

	c := cluster.WithHosts(t, 3)
	c.AddNamespace("cardano", nil)
	module := tofu.New(t, c.Kubeconfig, os.DirFS(filepath.Join("testdata", "module")))
	module.Apply()
	c.AwaitReady(nodes, 3)
	before, watch := c.UIDs(), c.Watch(nodes)

	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig, Env: []string{"PULUMI_SKIP_CONFIRMATIONS=true"}})
	s.WriteProject(block("Pulumi.yaml"))
	s.Pulumi("stack", "init", stack.Name) // The guide's project has another name, and so no stack yet.
	for _, refusal := range []string{s.PreviewFails(nil), s.UpFails(nil)} {
		assert.Contains(t, refusal, "node-preview-a")
		assert.Contains(t, refusal, "docs/terraform.md")
	}
	require.Equal(t, before, c.UIDs())
	assert.Empty(t, watch.Restarts())
	// Terraform's own plan would show any change to its objects.
	module.Run("plan", "-detailed-exitcode")
	for _, name := range sets {
		assert.EqualValues(t, 1, c.StatefulSet(name).Generation, name)
	}

	shell(t, module.Dir, module.Env, block("Forget"))
	require.NoError(t, os.Remove(filepath.Join(module.Dir, "nodes.tf")))
	shell(t, s.Dir, s.Env, block("Release"))
	assert.Contains(t, s.UpFails(nil), "instance=", "pods that lack a label would never be adopted")
	shell(t, s.Dir, s.Env, block("Label"))
	s.WriteProject(strings.NewReplacer(" data:", " chain:", "name: data", "name: chain").Replace(block("Pulumi.yaml")))
	assert.Contains(t, s.UpFails(nil), "data-node-preview-a-0", "another volume name would leave the claim behind")
	assert.Empty(t, watch.Restarts())

	s.WriteProject(block("Pulumi.yaml"))
	shell(t, s.Dir, s.Env, block("Adopt"))

	assert.Equal(t, 1, watch.MostDown())
	assert.Equal(t, []string{"node-preview-a-0", "node-preview-b-0", "node-preview-c-0"}, watch.Restarts())
	assert.Len(t, c.Claims(), 3)
	after := c.UIDs()
	for _, name := range sets {
		pod, claim := c.Pod(name+"-0"), "data-"+name+"-0"
		require.Contains(t, before, "claim/"+claim)
		assert.Equal(t, before["claim/"+claim], after["claim/"+claim], claim)
		assert.Equal(t, claim, pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
		assert.Equal(t, "preview-nodes", pod.Spec.Subdomain)
		assert.Equal(t, "stable", pod.Labels["release"], "the Service that stays in Terraform selects by it")
		assert.True(t, cluster.IsReady(pod), pod.Name)
	}
	s.ExpectNoChanges(nil)
	module.Run("plan", "-detailed-exitcode")
}

func shell(t *testing.T, dir string, env []string, script string) {
	cmd := exec.CommandContext(t.Context(), "sh", "-e", "-c", script)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
}
