// Package install_test installs the plugin and the SDKs as a user does: outside the checkout, with an empty
// PULUMI_HOME and no plugin of ours on PATH. The commands and programs are those of the docs.
package install_test

import (
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

const (
	installPage = "docs/start.md"
	testingPage = "docs/testing.md"
	pluginName  = "pulumi-resource-nodenetwork"
)

func TestMain(m *testing.M) { cluster.Share(m) }

// project is a new folder with a stack and a cluster. The docs expect a checkout beside it.
type project struct {
	*stack.Stack
	t        *testing.T
	cluster  *cluster.Cluster
	gate     cluster.Gate
	home     string
	checkout string
}

func newProject(t *testing.T, pulumiYAML string) *project {
	t.Helper()
	parent := t.TempDir()
	p := &project{t: t, home: t.TempDir(), checkout: filepath.Join(parent, "pulumi-nodenetwork")}
	p.cluster = cluster.Shared(t, p.gate.Probe)
	dir := filepath.Join(parent, "first")
	require.NoError(t, os.Mkdir(dir, 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "Pulumi.yaml"), []byte(pulumiYAML), 0o600))
	p.Stack = stack.New(t, stack.Options{Kubeconfig: p.cluster.Kubeconfig, Dir: dir, Env: []string{
		stack.Path(),
		"PULUMI_HOME=" + p.home,
		"PULUMI_SKIP_CONFIRMATIONS=true",
		// @pulumi/kubernetes would download its plugin, which is on PATH here.
		"npm_config_ignore_scripts=true",
		"npm_config_prefer_offline=true",
	}})
	require.Empty(t, p.shell("command -v "+pluginName+" || true"), "a plugin on PATH would hide a failed install")
	return p
}

// shell runs a script in the project's folder, and returns what it printed.
func (p *project) shell(script string) string {
	p.t.Helper()
	return shell(p.t, p.Dir, p.Env, script)
}

func shell(t *testing.T, dir string, env []string, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "bash", "-euo", "pipefail", "-c", script)
	cmd.Dir, cmd.Env = dir, env
	output, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s\n%s", script, output)
	return string(output)
}

// install puts a plugin's file in the project's PULUMI_HOME, under the version that it reports.
func (p *project) install(plugin string) (version string) {
	p.t.Helper()
	version = strings.TrimSpace(p.shell(strconv.Quote(plugin) + " --version"))
	p.Pulumi("plugin", "install", "resource", "nodenetwork", version, "--file", plugin)
	return version
}

// follow runs a page's commands.
func (p *project) follow(page, title string) string {
	p.t.Helper()
	return p.shell(manual.Block(p.t, page, title))
}

// save writes the file that a page shows.
func (p *project) save(page, name string) {
	p.t.Helper()
	p.write(name, manual.Block(p.t, page, name))
}

func (p *project) write(name, text string) {
	p.t.Helper()
	require.NoError(p.t, os.WriteFile(filepath.Join(p.Dir, name), []byte(text), 0o600))
}

// spreadsAndRollsOneByOne checks the created network, then makes the edit that the page ends with.
func (p *project) spreadsAndRollsOneByOne(programFile string, up func()) {
	p.t.Helper()
	nodes := cluster.Nodes("first")
	uids, watch := p.cluster.UIDs(), p.cluster.Watch(nodes)
	require.Len(p.t, uids, 6, "three StatefulSets and their claims")

	program, err := os.ReadFile(filepath.Join(p.Dir, programFile))
	require.NoError(p.t, err)
	edit := strings.NewReplacer("spreadHosts:", "spreadHostsRequired:", "SpreadHosts:", "SpreadHostsRequired:", "spread_hosts=", "spread_hosts_required=")
	p.write(programFile, edit.Replace(string(program)))
	up()

	assert.Equal(p.t, []string{"first-a-0", "first-b-0", "first-c-0"}, watch.Restarts())
	assert.Equal(p.t, 1, watch.MostDown())
	assert.Equal(p.t, uids, p.cluster.UIDs())
	var placement map[string]string
	p.Output("placement", &placement)
	assert.Equal(p.t, p.cluster.Placement(nodes), placement)
	assert.ElementsMatch(p.t, []string{"host-1", "host-2", "host-3"}, slices.Collect(maps.Values(placement)))
}

func builtPlugin() string { return process.InRepository("bin", pluginName) }
