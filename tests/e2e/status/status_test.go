// Package status_test runs the status command against a real control plane.
package status_test

import (
	"encoding/json"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func command(t *testing.T, kubeconfig string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), process.InRepository("bin", "pulumi-resource-nodenetwork"), append([]string{"status"}, args...)...)
	cmd.Env = []string{"KUBECONFIG=" + kubeconfig, "HOME=" + t.TempDir()}
	return cmd
}

func run(t *testing.T, kubeconfig string, args ...string) (stdout, stderr string, code int) {
	var out, errs strings.Builder
	cmd := command(t, kubeconfig, args...)
	cmd.Stdout, cmd.Stderr = &out, &errs
	_ = cmd.Run() // The exit code tells.
	return out.String(), errs.String(), cmd.ProcessState.ExitCode()
}

// viewer has the rights that the manual gives for status.
func viewer(c *cluster.Cluster) string {
	return c.Account("viewer", rbacv1.PolicyRule{
		APIGroups: []string{"", "apps"}, Resources: []string{"statefulsets", "pods", "persistentvolumeclaims", "services", "events"}, Verbs: []string{"list", "watch"},
	})
}

func TestStatusFollowsANetworkThroughAFailedUpdateAndChangesNothing(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	c.AddNamespace("chain", nil)
	s, kubeconfig := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}), viewer(c)
	inputs := stack.ThreeNodes().With("{namespace: chain, rollout: {order: [c, b]}}")
	s.Up(stack.Network("net", inputs))

	table, _, code := run(t, kubeconfig, "net", "-n", "chain")
	assert.Zero(t, code)
	assert.Regexp(t, `^NODE .*\n(net-.-0 +host-. +Ready +yes\n){3}\nnet is settled`, table)

	s.UpFails(stack.Network("net", inputs.With("rollout: {timeoutSeconds: 4}").Set("image", cluster.NeverReadyImage)))
	earlier := len(c.Requests())
	table, _, code = run(t, kubeconfig, "--namespace=chain", "net")
	t.Log(table)
	assert.Equal(t, 3, code)
	assert.Regexp(t, `(?s)net-c-0 +host-. +DOWN +yes .*`+cluster.ProbeWords+`.*No update is running.*unfinished: net-c-0.*order: net-b-0, net-a-0\..*comes back as it was`, table)

	text, _, code := run(t, "", "net", "-n", "chain", "-o", "json", "--kubeconfig", kubeconfig)
	var status report.Status
	require.NoError(t, json.Unmarshal([]byte(text), &status))
	assert.Equal(t, 3, code)
	assert.Equal(t, []string{"net-b-0", "net-a-0"}, status.Restarts)
	assert.Equal(t, report.NodeStatus{Name: "net-a-0", Instance: "a", Host: c.Pod("net-a-0").Spec.NodeName, Ready: true}, status.Nodes[0])
	assert.Regexp(t, `(?s)"name": "net-c-0".*"ready": false,\s*"upToDate": true`, text)
	assert.Empty(t, c.Requests()[earlier:].Where(cluster.Request.Writes))

	s.Up(stack.Network("net", inputs))
	_, _, code = run(t, kubeconfig, "net", "-n", "chain")
	assert.Zero(t, code)
}

func TestAWatchPrintsEachChangeAndExitsAsTheLastOneSays(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}).Up(stack.Network("net", stack.ThreeNodes()))
	cmd := command(t, viewer(c), "net", "--watch", "-o", "json")
	stdout, err := cmd.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, cmd.Start())
	lines := json.NewDecoder(stdout)
	next := func() (status report.Status) {
		require.NoError(t, lines.Decode(&status))
		return status
	}

	assert.True(t, next().Settled)
	c.MakeUnready("net-b-0")
	assert.False(t, next().Nodes[1].Ready)

	require.NoError(t, cmd.Process.Signal(os.Interrupt))
	assert.EqualError(t, cmd.Wait(), "exit status 3")
}

func TestBadInputGetsOneLineAndExitCode1(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 1)
	stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}).Up(stack.Network("net", stack.ThreeNodes()))
	stopped := httptest.NewServer(nil)
	stopped.Close()
	notYAML := filepath.Join(t.TempDir(), "kubeconfig")
	require.NoError(t, os.WriteFile(notYAML, []byte("{\n"), 0o600))
	podsOnly := c.Account("stranger", rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}})

	for _, test := range []struct{ kubeconfig, args, says string }{
		{c.Kubeconfig, "other", `no network "other" in namespace default`},
		{c.Kubeconfig, "net -n elsewhere --watch", `no network "net" in namespace elsewhere`},
		{podsOnly, "net", "forbidden.*needs the right to list"},
		{c.Kubeconfig, "net --token wrong", "does not accept these credentials"},
		{c.Kubeconfig, "net --server " + strings.TrimPrefix(stopped.URL, "http://"), "cannot be reached"},
		{c.Kubeconfig, "net --context absent", `context.*absent`},
		{"", "net", "there is no kubeconfig"},
		{"", "net --kubeconfig " + notYAML + ".absent", "no such file"},
		{notYAML, "net", "kubeconfig: .*" + regexp.QuoteMeta(notYAML)},
		{c.Kubeconfig, "net other", "the name of one network"},
		{c.Kubeconfig, "-n elsewhere", "no network in namespace elsewhere"},
		{c.Kubeconfig, "Net,role=x", "cannot be the name of a network"},
		{c.Kubeconfig, "net -o yaml", "not a format"},
		{c.Kubeconfig, "net --wacth", "unknown flag: --wacth"},
	} {
		stdout, stderr, code := run(t, test.kubeconfig, strings.Fields(test.args)...)
		assert.Equal(t, 1, code, test.args)
		assert.Empty(t, stdout, test.args)
		assert.Regexp(t, "^error: .*"+test.says+".*\n$", stderr)
	}
}
