package install_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

const (
	// These are the commits of the format versions, whose state and objects every later plugin must go on with.
	format1, format2 = "0b24776", "ca1de65"
	// olderVersion is lower than any release, so that any commit can play the older side.
	olderVersion = "0.0.1"
)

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

var (
	nodes   = cluster.Nodes("net")
	inOrder = []string{"net-a-0", "net-b-1", "net-b-0"}
)

// older is an earlier release: its checkout with a built plugin, and the role of its manual.
type older struct {
	checkout string
	rules    []rbacv1.PolicyRule
}

// upgrade is a stack that an older plugin has made, under the role of that plugin's manual.
type upgrade struct {
	*project
	version string
	options []pulumi.ResourceOption
}

func (u *upgrade) program(network stack.Inputs) pulumi.RunFunc {
	return stack.All(
		stack.AsWritten("net", network, append(slices.Clip(u.options), pulumi.Version(u.version))...),
		stack.Deployment("proxy", stack.OnePod().With("spreadHosts: true"), pulumi.Version(u.version)),
	)
}

// untried spares a test the trial's minute. The older plugins would refuse the setting.
func untried(network stack.Inputs) stack.Inputs { return network.With(`rollout: {trialSeconds: 0}`) }

// install returns an empty stack with the older plugin.
func (r older) install(t *testing.T) *upgrade {
	t.Parallel()
	u := &upgrade{project: newProject(t, "name: test\nruntime: go\n")}
	// The manual's role is for a NodeNetwork alone.
	forProxy := rbacv1.PolicyRule{APIGroups: []string{"apps"}, Resources: []string{"deployments", "replicasets"}, Verbs: []string{"*"}}
	u.Env = append(u.Env, "KUBECONFIG="+u.cluster.Account("deployer", append(slices.Clip(r.rules), forProxy)...))
	u.version = u.install(filepath.Join(r.checkout, "bin", pluginName))
	require.Equal(t, olderVersion, u.version)
	return u
}

func (r older) start(t *testing.T, network stack.Inputs) *upgrade {
	u := r.install(t)
	u.Up(u.program(network))
	u.cluster.AwaitReady("", 4)
	return u
}

// upgrade has the stack go on with the plugin that `make build` made.
func (u *upgrade) upgrade() { u.version = u.install(builtPlugin()) }

func (u *upgrade) kill(update *stack.Run) {
	update.KillAll()
	u.Cancel()
}

func (u *upgrade) assertSettled(network stack.Inputs) {
	u.ExpectNoChanges(u.program(network))
	u.assertNothingWasDenied()
}

func (u *upgrade) assertNothingWasDenied() {
	assert.Empty(u.t, u.cluster.Requests().Where(func(request cluster.Request) bool { return request.Code == http.StatusForbidden }))
}

// releases returns the commits to upgrade from. UPGRADE_FROM names another in place of the format versions'.
func releases() []string {
	if commit := os.Getenv("UPGRADE_FROM"); commit != "" {
		return []string{commit}
	}
	return []string{format1, format2}
}

func TestAnUpgradeOfThePlugin(t *testing.T) {
	t.Parallel()
	for _, commit := range releases() {
		t.Run(commit, func(t *testing.T) {
			t.Parallel()
			r := older{checkout: buildOlder(t, commit)}
			r.rules = manual.Rules(t, r.checkout)
			t.Run("restarts and replaces nothing in a settled stack", r.keepsASettledStack)
			t.Run("goes on from a failed rollout with no restart of its own", r.goesOnFromAFailure)
			t.Run("brings a node back as it was, from the first edit on", r.holdsTheFirstEditBack)
			if commit == format1 {
				return
			}
			t.Run("goes on from a canary", r.goesOnFromACanary)
			t.Run("goes on from the middle of a removal", r.goesOnFromARemoval)
			t.Run("leaves a retained instance alone", r.leavesARetainedInstanceAlone)
			r.rules = append(slices.Clip(r.rules), manual.MoreRules(t, r.checkout)...)
			t.Run("goes on from the middle of a disk replacement", r.goesOnFromADiskReplacement)
			t.Run("goes on after a takeover", r.goesOnFromATakeover)
		})
	}
}

func (r older) keepsASettledStack(t *testing.T) {
	u := r.start(t, upgraded)
	uids, watch := u.cluster.UIDs(), u.cluster.Watch("")

	u.upgrade()
	assert.NotRegexp(t, "replace|Rollout.* updat", u.Up(u.program(upgraded)))
	assert.Empty(t, watch.Restarts())

	t.Log("the stack no longer needs the older plugin, and the guard remembers what that one recorded")
	u.Pulumi("plugin", "rm", "resource", "nodenetwork", olderVersion, "--yes")
	u.ExpectNoChanges(u.program(upgraded))
	assert.Contains(t, u.PreviewFails(u.program(upgraded.With("storage: {data: {size: 512Mi}}"))), "storage.data.size")

	t.Log("a node that the older plugin saw finish is not taken for a new one, which the update would wait for")
	u.cluster.MakeUnready("net-a-0")
	u.Up(u.program(upgraded.With("rollout: {timeoutSeconds: 30}")))
	assert.Empty(t, watch.Restarts())

	u.Up(u.program(untried(upgraded).Set("image", "node:2")))
	assert.Equal(t, inOrder, watch.Restarts())
	assert.Equal(t, uids, u.cluster.UIDs())
	u.assertNothingWasDenied()
}

func (r older) goesOnFromAFailure(t *testing.T) {
	// Under this setting, only what the older plugin has stored keeps a retry from costing a second node.
	ignoring := upgraded.With("rollout: {ignoreUnhealthy: true}")
	u := r.start(t, ignoring)
	uids, watch, broken := u.cluster.UIDs(), u.cluster.Watch(nodes), ignoring.Set("image", cluster.InvalidImage)
	u.UpFails(u.program(broken))
	require.Equal(t, inOrder[:1], watch.Restarts())

	u.upgrade()
	for range 2 {
		stack.AssertSays(t, u.UpFails(u.program(broken)), "untouched: net-b-1, net-b-0", "ignoreUnhealthy skips only nodes that failed on their own")
		assert.Equal(t, inOrder[:1], watch.Restarts())
	}

	u.Up(u.program(ignoring))
	assert.Equal(t, []string{"net-a-0", "net-a-0"}, watch.Restarts())
	assert.Equal(t, uids, u.cluster.UIDs())
	u.ExpectNoChanges(u.program(ignoring))
	u.assertNothingWasDenied()
}

// Under OnDelete, currentRevision has stayed at the first image. One StatefulSet has a node down, and so cannot advance it.
func (r older) holdsTheFirstEditBack(t *testing.T) {
	network := upgraded.With(`{spreadHostsRequired: false, instances: {c: {replicas: 2}}}`)
	u := r.install(t)
	u.Up(u.program(network))
	network = network.Set("image", "node:2")
	u.Up(u.program(network))
	u.cluster.MakeUnready("net-c-0")
	watch := u.cluster.Watch(nodes)

	u.upgrade()
	paused := network.With(`{image: "node:3", rollout: {paused: true}}`)
	u.Up(u.program(paused))
	assert.Empty(t, watch.Restarts())
	for _, node := range []string{"net-b-1", "net-c-1"} {
		assert.Equal(t, "node:2", u.cluster.LosePod(node).Spec.Containers[0].Image, node)
	}

	u.Up(u.program(untried(network).Set("image", "node:3")))
	u.assertSettled(untried(network).Set("image", "node:3"))
}

func buildOlder(t *testing.T, commit string) (checkout string) {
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
	return dir
}
