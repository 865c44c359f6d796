// Package commands_test runs check, restart and drain against a real control plane.
package commands_test

import (
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/command"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }

func run(t *testing.T, c *cluster.Cluster, line string) *command.Run {
	t.Helper()
	return command.Start(t, c.Kubeconfig, line)
}

// apart is a network whose nodes each need a host.
func apart() stack.Inputs { return stack.WithStorage().With("spreadHostsRequired: true") }

func withHosts(t *testing.T, options cluster.Options) (*cluster.Cluster, *stack.Stack) {
	t.Parallel()
	c := cluster.Start(t, options)
	return c, stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
}

func TestBadInputGetsOneLineAndChangesNothing(t *testing.T) {
	c, s := withHosts(t, cluster.Options{Hosts: cluster.Hosts(4)})
	s.Up(stack.Net(apart()))
	stopped := httptest.NewServer(nil)
	stopped.Close()
	server := " --server " + strings.TrimPrefix(stopped.URL, "http://")
	host, deployer := c.Placement(nodes)["net-a-0"], c.Account("deployer", manual.Rules(t, process.InRepository())...)
	viewer := c.Account("viewer", rbacv1.PolicyRule{APIGroups: []string{"*"}, Resources: []string{"*"}, Verbs: []string{"get", "list", "watch"}})
	stranger := c.Account("stranger", rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"pods"}, Verbs: []string{"list"}})

	earlier := len(c.Requests())
	for _, test := range []struct{ kubeconfig, line, says string }{
		{c.Kubeconfig, "check other", `no network "other" in namespace default`},
		{c.Kubeconfig, "check -n kube-system", "no network, and no StatefulSet"},
		{c.Kubeconfig, "check -A --selector app=db", `no StatefulSet in any namespace matches "app=db"`},
		{c.Kubeconfig, "check --selector =db", "not a label selector"},
		{c.Kubeconfig, "check net --selector app=db", "not both"},
		{c.Kubeconfig, "check net --need 0", "at least 1"},
		{c.Kubeconfig, "check net --drain host-1,host-9", `no host "host-9"`},
		{c.Kubeconfig, "check net --drain-selector pool=old", `no host matches "pool=old"`},
		{stranger, "check net", "forbidden.*check needs the right to list"},
		{"", "check net", "there is no kubeconfig"},
		{c.Kubeconfig, "check net" + server, "cannot be reached"},
		{c.Kubeconfig, "restart other", `no network "other"`},
		{c.Kubeconfig, "restart net net-a-0 net-z-0", `no node "net-z-0". It has net-a-0, net-b-0, net-c-0`},
		{viewer, "restart net", "may not create pods/eviction"},
		{"", "restart net", "there is no kubeconfig"},
		{c.Kubeconfig, "restart net" + server, "cannot be reached"},
		{c.Kubeconfig, "drain", "names of some hosts"},
		{c.Kubeconfig, "drain " + host + " host-9", `no host "host-9"`},
		{c.Kubeconfig, "drain --selector pool=old", "no host matches"},
		{deployer, "drain " + host, "this account may not patch nodes"},
		{c.Kubeconfig, "drain " + host + server, "cannot be reached"},
	} {
		result := command.Start(t, test.kubeconfig, test.line).Result()
		assert.Equal(t, command.Result{Err: result.Err, Code: command.Error}, result, test.line)
		assert.Regexp(t, "^error: .*"+test.says+".*\n$", result.Err)
	}
	command.Start(t, viewer, "check net --drain "+host).Exits(0)
	assert.Contains(t, command.Start(t, viewer, "drain --dry-run "+host).Exits(0), "This would cordon "+host)
	assert.Empty(t, c.Requests()[earlier:].Where(cluster.Request.Writes))

	command.Start(t, deployer, "restart net net-a-0").Exits(0)
}

// inTerminal returns what a command line prints on a terminal, at which the variable TYPED is typed. A library of Pulumi's would wait for any other kind to tell its colours.
func inTerminal(c *cluster.Cluster, line string, variables ...string) string {
	return c.Shell(`echo "${TYPED-}" | python3 -c 'import pty, sys; pty.spawn(sys.argv[1:])' `+line, append(variables, "TERM=screen")...)
}

func TestItIsAPluginOfKubectlsAndHasColourOnATerminalOnly(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(apart()))
	assert.Contains(t, c.Shell("kubectl nodenetwork"), "kubectl nodenetwork [command]")
	assert.Contains(t, inTerminal(c, "pulumi-resource-nodenetwork"), "Available Commands")

	assert.Contains(t, inTerminal(c, "kubectl nodenetwork check net"), "\x1b[32mSAFE")
	assert.NotContains(t, inTerminal(c, "kubectl nodenetwork check net", "NO_COLOR=1"), "\x1b")
	assert.NotContains(t, c.Shell("kubectl nodenetwork check net"), "\x1b")

	for typed, offered := range map[string]string{"status n": "net", "restart net net-a-0 net-": "net-b-0 net-c-0", "drain host-2 h": "host-1 host-3", "check -n kube-s": "kube-system"} {
		assert.Equal(t, strings.Fields(offered+" :4"), strings.Fields(run(t, c, "__complete "+typed).Result().Out), typed)
	}
}

func TestAPersonIsAskedBeforeClientsAreCutOff(t *testing.T) {
	c, s := stack.OnSharedCluster(t)
	s.Up(stack.Net(apart().With("{services: {rpc: {instance: a, spec: {ports: [{port: 80}]}}}}")))
	watch := c.Watch(nodes)
	assert.Regexp(t, `(?s)Clients are cut off.*\[y/N\].*The answer was not yes`, inTerminal(c, "kubectl nodenetwork restart net net-a-0"))
	assert.NotContains(t, inTerminal(c, "kubectl nodenetwork restart net net-b-0"), "[y/N]")
	inTerminal(c, "kubectl nodenetwork restart net net-a-0", "TYPED=y")
	assert.Equal(t, []string{"net-b-0", "net-a-0"}, watch.Restarts())
}
