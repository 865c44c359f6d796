// Package terraform runs docs/terraform.md against a network that OpenTofu made.
package terraform

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/tofu"
)

func TestTheGuideTakesOverANetworkWithItsClaimsAndOneNodeDownAtATime(t *testing.T) {
	programs, commands := codeBlocks(t, "yaml"), codeBlocks(t, "sh")
	require.Len(t, programs, 1)
	require.Len(t, commands, 3)
	forget, release, adopt := commands[0], commands[1], commands[2]
	nodes := cluster.Nodes("preview")
	sets := []string{"node-preview-a", "node-preview-b", "node-preview-c"}

	c := cluster.WithHosts(t, 3)
	c.AddNamespace("cardano", nil)
	module := tofu.New(t, c.Kubeconfig, os.DirFS(filepath.Join("testdata", "module")))
	module.Apply()
	c.AwaitReady(nodes, 3)
	before, watch := c.UIDs(), c.Watch(nodes)

	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig, Env: []string{"PULUMI_SKIP_CONFIRMATIONS=true"}, Dir: projectWith(t, programs[0])})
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

	shell(t, module.Dir, module.Env, forget)
	require.NoError(t, os.Remove(filepath.Join(module.Dir, "nodes.tf")))
	shell(t, s.Dir, s.Env, release)
	assert.Empty(t, watch.Restarts())
	shell(t, s.Dir, s.Env, adopt)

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

// codeBlocks returns the guide's fenced blocks in one language, in order.
func codeBlocks(t *testing.T, language string) (blocks []string) {
	guide, err := os.ReadFile(process.InRepository("docs", "terraform.md"))
	require.NoError(t, err)
	for _, match := range regexp.MustCompile("(?s)```"+language+"\n(.*?)```").FindAllStringSubmatch(string(guide), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

func projectWith(t *testing.T, program string) string {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(program), 0o600))
	return dir
}

func shell(t *testing.T, dir string, env []string, script string) {
	cmd := exec.CommandContext(t.Context(), "sh", "-e", "-c", script)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	t.Logf("%s\n%s", script, output)
}
