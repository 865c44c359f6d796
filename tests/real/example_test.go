// Package real runs servers in real containers, on hosts that are QEMU guests. No test here is parallel, since
// three guests fill two cores.
package real

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/typescript"
)

// system is an example whose folder, network and namespace all have its name.
type system struct {
	name string
	// program is nil for a TypeScript example.
	program         pulumi.RunFunc
	secrets, config map[string]string
	// programs go into the image.
	programs, entrypoint []string
	dataFolder           string
	filesEdit            edit
}

// edit is one stack config value, and a command whose output shows in each node that it has arrived.
type edit struct{ key, value, command, shows string }

// example is a system's stack on three real hosts, with a client that writes to it.
type example struct {
	system
	t       testing.TB
	client  string
	cluster *cluster.Cluster
	stack   *stack.Stack
	up      func()
}

// newExample boots the hosts and configures the stack.
func newExample(t testing.TB, of system) example {
	client := buildClient(t)
	c := cluster.Start(t, cluster.Options{Hosts: cluster.RealHosts(3, "east")})
	e := example{system: of, t: t, client: client, cluster: c}
	c.ExplainFailure(t.Failed)
	c.AddNamespace(e.name, nil)
	e.stack = stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig, Project: process.InRepository("examples", e.name)})
	e.up = func() { e.stack.Up(e.program) }
	if e.program == nil {
		program := typescript.New(t, e.stack, process.InRepository("examples", e.name, "index.ts"))
		e.up = func() { t.Log(stack.Diagnostics(program.Up())) }
	}
	for key, value := range e.secrets {
		e.stack.Pulumi("config", "set", "--secret", key, value)
	}
	e.stack.Pulumi("config", "set", "image", e.push("1"))
	e.stack.Pulumi("config", "set", "shellImage", c.Registry.Push("shell:1", registry.Image{}))
	e.stack.Pulumi("config", "set", "spreadHostsRequired", "false")
	for key, value := range e.config {
		e.stack.Pulumi("config", "set", key, value)
	}
	return e
}

// checkExample forms a cluster on two hosts, and takes it through three edits while a client writes.
func checkExample(t *testing.T, of system) example {
	e := newExample(t, of)
	c := e.cluster
	c.Cordon("host-3")
	e.up()
	require.Equal(t, []string{"host-1", "host-2"}, e.hosts())
	c.Uncordon("host-3")
	uids := c.UIDs()
	require.Len(t, uids, 4, "one StatefulSet and three claims")
	// A node that lost its volume would get its data back from the others, but not this file.
	e.inEachNode("hostname >" + e.dataFolder + "/owner")
	e.startClient()

	e.roll(edit{key: "spreadHostsRequired", value: "true"})
	assert.Equal(t, []string{"host-1", "host-2", "host-3"}, e.hosts())
	e.roll(e.filesEdit)
	next := e.push("2")
	e.roll(edit{key: "image", value: next, command: "cat /etc/image", shows: next})

	e.assertNoWriteIsLost()
	assert.Equal(t, uids, c.UIDs())
	for node, owner := range e.inEachNode("cat " + e.dataFolder + "/owner") {
		assert.Equal(t, node, strings.TrimSpace(owner))
	}
	return e
}

func (e example) push(tag string) string {
	image := registry.Image{Entrypoint: e.entrypoint}
	for _, program := range e.programs {
		image.Programs = append(image.Programs, process.Tool(e.t, program))
	}
	return e.cluster.Registry.Push(e.name+":"+tag, image)
}

// roll requires that an edit restarts each node once, one at a time, and that the network takes writes all along.
func (e example) roll(change edit) {
	watch, before := e.cluster.Watch(cluster.Nodes(e.name)), len(e.acknowledged())
	e.stack.Pulumi("config", "set", change.key, change.value)
	e.up()

	server := e.name + "-server-"
	assert.ElementsMatch(e.t, []string{server + "2", server + "1", server + "0"}, watch.Restarts(), change.key)
	assert.Equal(e.t, 1, watch.MostDown(), "%s: %v", change.key, watch.Changes())
	assert.Greater(e.t, len(e.acknowledged()), before, "no write was acknowledged during the edit of %s", change.key)
	e.awaitWrites()
	if change.command != "" {
		for node, output := range e.inEachNode(change.command) {
			assert.Contains(e.t, output, change.shows, node)
		}
	}
}

func (e example) hosts() []string {
	return slices.Compact(slices.Sorted(maps.Values(e.cluster.Placement(cluster.Nodes(e.name)))))
}

// inEachNode returns what a shell command prints in each node's first container.
func (e example) inEachNode(command string) map[string]string {
	outputs := map[string]string{}
	for _, pod := range e.cluster.Pods(cluster.Nodes(e.name)) {
		outputs[pod.Name] = e.cluster.Exec(pod.Name, "sh", "-c", command)
	}
	require.Len(e.t, outputs, 3)
	return outputs
}

// buildClient runs before the guests boot, which a build beside them would slow down.
func buildClient(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "client")
	build := exec.Command("go", "build", "-ldflags", "-s -w", "-o", path, "./client")
	build.Env = append(build.Environ(), "CGO_ENABLED=0")
	output, err := build.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return path
}

func (e example) startClient() {
	image := e.cluster.Registry.Push("client:1", registry.Image{Programs: []string{e.client}})
	// It never restarts, so its log has every acknowledgement.
	e.cluster.Apply(fmt.Sprintf(`{apiVersion: v1, kind: Pod, metadata: {name: client}, spec: {nodeName: host-3, restartPolicy: Never,
		containers: [{name: client, image: %q, command: [client, %s, write], env: [{name: PASSWORD, value: %q}]}]}}`, image, e.name, e.secrets["password"]))
	e.cluster.AwaitPod("client", cluster.IsReady)
	e.awaitWrites()
}

var acknowledgement = regexp.MustCompile(`(?m)^acknowledged (\d+) (\d+)\n`)

func (e example) acknowledged() (numbers []string) {
	for _, match := range acknowledgement.FindAllStringSubmatch(e.cluster.Log("client"), -1) {
		numbers = append(numbers, match[1])
	}
	return numbers
}

func (e example) awaitWrites() {
	enough := len(e.acknowledged()) + 5
	e.cluster.Await("five more writes", func() bool { return len(e.acknowledged()) >= enough })
}

func (e example) assertNoWriteIsLost() {
	acknowledged := e.acknowledged()
	assert.Empty(e.t, missingFrom(e.cluster.Exec("client", "client", e.name, "read"), acknowledged), "lost writes")
	e.t.Logf("%d writes were acknowledged, and %d failed", len(acknowledged), strings.Count(e.cluster.Log("client"), "\nfailed "))
}

func missingFrom(listing string, numbers []string) []string {
	listed := strings.Fields(listing)
	return slices.DeleteFunc(slices.Clone(numbers), func(number string) bool { return slices.Contains(listed, number) })
}
