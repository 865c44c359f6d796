package install_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/stack"
)

// olderVersion is lower than any release, so that any commit can play the older side.
const olderVersion = "0.0.1"

// upgraded has an input for every kind of child.
var upgraded = stack.Inputs{}.With(`
template:
  spec:
    containers:
      - name: node
        image: "node:1"
        readinessProbe: {tcpSocket: {port: 3001}}
        volumeMounts: [{name: data, mountPath: /data}, {name: config, mountPath: /config}, {name: keys, mountPath: /keys}]
spreadHostsRequired: true
spreadZones: true
storage: {data: {size: 1Gi}}
files: {config: {data: {node.conf: "peers = 2"}}, keys: {secret: true, data: {key: opaque}}}
services: {client: {spec: {ports: [{port: 3001}]}}}
instances: {a: {}, b: {replicas: 2}}
`)

// UPGRADE_FROM names the older side's commit. The newer side is the plugin that `make build` made.
func TestAnUpgradeOfThePluginRestartsAndReplacesNothing(t *testing.T) {
	t.Parallel()
	p := newProject(t, "name: test\nruntime: go\n")
	program := func(version string, network stack.Inputs) pulumi.RunFunc {
		return stack.All(
			stack.Network("net", network, pulumi.Version(version)),
			stack.Deployment("proxy", stack.OnePod().With("spreadHosts: true"), pulumi.Version(version)),
		)
	}

	older := p.install(buildOlder(t, cmp.Or(os.Getenv("UPGRADE_FROM"), "HEAD")))
	require.Equal(t, olderVersion, older)
	p.Up(program(older, upgraded))
	p.cluster.AwaitReady("", 4)
	uids, watch := p.cluster.UIDs(), p.cluster.Watch("")

	newer := p.install(builtPlugin())
	assert.NotContains(t, p.Up(program(newer, upgraded)), "replace")
	assert.Empty(t, watch.Restarts())
	assert.Equal(t, uids, p.cluster.UIDs())

	t.Log("the stack no longer needs the older plugin, and the guard remembers what that one recorded")
	p.Pulumi("plugin", "rm", "resource", "nodenetwork", older, "--yes")
	p.ExpectNoChanges(program(newer, upgraded))
	assert.Contains(t, p.PreviewFails(program(newer, upgraded.With("storage: {data: {size: 512Mi}}"))), "storage.data.size")
}

func buildOlder(t *testing.T, commit string) (plugin string) {
	t.Helper()
	dir := t.TempDir()
	shell(t, process.InRepository(), nil, fmt.Sprintf("git archive %q | tar -x -C %q", commit, dir))

	path := filepath.Join(dir, "schema.json")
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	var schema map[string]any
	require.NoError(t, json.Unmarshal(text, &schema))
	schema["version"] = olderVersion
	text, err = json.Marshal(schema)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(path, text, 0o600))

	shell(t, dir, nil, "make build")
	return filepath.Join(dir, "bin", pluginName)
}
