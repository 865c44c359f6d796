// Package terraform takes over a network that OpenTofu made, with the commands of the manual.
package terraform

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/tofu"
)

var (
	nodes = cluster.Nodes("preview")
	sets  = []string{"node-preview-a", "node-preview-b", "node-preview-c"}
)

type move struct {
	*testing.T
	cluster *cluster.Cluster
	module  *tofu.Project
	stack   *stack.Stack
	before  map[string]types.UID
	watch   *cluster.Watch
}

func start(t *testing.T) move {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	c.AddNamespace("cardano", nil)
	module := tofu.New(t, c.Kubeconfig, os.DirFS(filepath.Join("testdata", "module")))
	module.Apply()
	c.AwaitReady(nodes, 3)
	return move{t, c, module, stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}), c.UIDs(), c.Watch(nodes)}
}

func (m move) converted() stack.Inputs {
	return stack.Inputs{}.With("%s", shell(m.T, m.stack.Dir, m.stack.Env, "kubectl get statefulsets -n cardano -o yaml | pulumi-resource-nodenetwork convert 2>/dev/null"))
}

func (m move) forget() {
	shell(m.T, m.module.Dir, m.module.Env, manual.Block(m, "docs/terraform.md", "Forget"))
	require.NoError(m, os.Remove(filepath.Join(m.module.Dir, "nodes.tf")))
	m.cluster.Kubectl("--namespace=cardano", "delete", "poddisruptionbudget", "node-preview")
}

func (m move) assertMoved(program pulumi.RunFunc) {
	assert.Equal(m, 1, m.watch.MostDown())
	assert.Equal(m, []string{"node-preview-a-0", "node-preview-b-0", "node-preview-c-0"}, m.watch.Restarts())
	assert.Len(m, m.cluster.Claims(), 3)
	after := m.cluster.UIDs()
	for _, name := range sets {
		pod, claim := m.cluster.Pod(name+"-0"), "data-"+name+"-0"
		require.Contains(m, m.before, "claim/"+claim)
		assert.Equal(m, m.before["claim/"+claim], after["claim/"+claim], claim)
		assert.Equal(m, claim, pod.Spec.Volumes[0].PersistentVolumeClaim.ClaimName)
		assert.Equal(m, "stable", pod.Labels["release"], "the Service that stays in Terraform selects by it")
		assert.True(m, cluster.IsReady(pod), pod.Name)
	}
	m.stack.ExpectNoChanges(program)
	m.module.Run("plan", "-detailed-exitcode")
}

func TestTakeOverLeavesTerraformNoShareInAnyField(t *testing.T) {
	m := start(t)
	inputs := m.converted()
	assert.Equal(t, true, inputs["spreadHosts"])
	stack.AssertSays(t, m.stack.UpFails(stack.Network("preview", inputs)), "node-preview-a already exists.*takeOver")
	inputs = inputs.With("takeOver: true")
	stack.AssertSays(t, m.stack.UpFails(stack.Network("preview", inputs)), "PodDisruptionBudget node-preview covers the pods")
	// Terraform's own plan would show any change to its objects.
	m.module.Run("plan", "-detailed-exitcode")

	m.forget()
	stack.AssertSays(t, m.stack.Preview(stack.Network("preview", inputs)), "terraform state rm", "Takes over StatefulSet node-preview-a, StatefulSet node-preview-b")
	m.stack.Up(stack.Network("preview", inputs))
	m.assertMoved(stack.Network("preview", inputs))
	m.stack.Up(stack.Network("preview", inputs.With("spreadHosts: null")))
	assert.Nil(t, m.cluster.Pod("node-preview-a-0").Spec.Affinity)
}

func TestANetworkOfOpenTofusComesOverInHCL(t *testing.T) {
	m := start(t)
	m.stack.WriteProject("name: test\nruntime: hcl\n")
	shell(t, m.stack.Dir, m.stack.Env, manual.Block(t, "docs/terraform.md", "Convert"))
	m.forget()
	m.stack.Pulumi("up", "--yes")
	m.assertMoved(nil)
}

func shell(t *testing.T, dir string, env []string, script string) string {
	cmd := exec.CommandContext(t.Context(), "sh", "-e", "-c", script)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return string(output)
}

func TestTheManualsFirstProgramInHCLRuns(t *testing.T) {
	c, s := stack.OnOwnCluster(t)
	shell(t, s.Dir, s.Env, manual.Block(t, "docs/terraform.md", "Set up HCL"))
	require.NoError(t, os.WriteFile(filepath.Join(s.Dir, "main.hcl"), []byte(manual.Block(t, "docs/terraform.md", "main.hcl")), 0o600))
	shell(t, s.Dir, append(s.Env, "PULUMI_SKIP_CONFIRMATIONS=true"), manual.Block(t, "docs/start.md", "Deploy"))
	assert.ElementsMatch(t, []string{"host-1", "host-2", "host-3"}, slices.Collect(maps.Values(c.Placement(cluster.Nodes("first")))))
}
