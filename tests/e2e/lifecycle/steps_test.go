package lifecycle_test

import (
	"net/http"
	"os"
	"path/filepath"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/manual"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/process"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func onImage(version int, inputs stack.Inputs) pulumi.RunFunc {
	return network(inputs.With(`image: "node:%d"`, version))
}

func TestALeaderGoesLastAfterOneHandOver(t *testing.T) {
	net := startWithApplication(t, stack.ThreeNodes())
	inputs := withSteps(stack.ThreeNodes(), "isLeader", "handOver", "canStop")
	net.lead("net-a-0")
	net.stack.Up(network(inputs))
	stack.AssertSays(t, net.stack.Preview(onImage(2, inputs)), `lifecycle.handOver runs on whichever`, `lifecycle.canStop has to pass`)
	assert.Empty(t, net.watch.Restarts(), "an edit of the steps alone")
	assert.Empty(t, net.story())

	stack.AssertSays(t, net.stack.Up(onImage(2, inputs)), `restarted 3 nodes \(net-b-0, net-c-0, net-a-0\)`)
	net.assertStopped(t, "net-b-0", "net-c-0", "net-a-0")
	assert.Equal(t, []string{"canStop net-b-0", "canStop net-c-0", "handOver net-a-0", "canStop net-a-0"}, net.story())
	net.stack.ExpectNoChanges(onImage(2, inputs))
}

func TestALeaderThatDoesNotAnswerKeepsRunning(t *testing.T) {
	inputs := withSteps(stack.ThreeNodes(), "isLeader", "handOver")
	net := startWithApplication(t, inputs)
	net.lead("net-a-0")
	inputs = inputs.With(`{rollout: {timeoutSeconds: 6}, lifecycle: {isLeader: {timeoutSeconds: 2}}}`)

	net.answers(func(step, _ string, _ http.ResponseWriter, request *http.Request) bool {
		<-request.Context().Done()
		return true
	})
	stack.AssertSays(t, net.stack.UpFails(onImage(2, inputs)), `lifecycle.isLeader on net-a-0 did not end within 2s`)
	assert.Empty(t, net.watch.Restarts())

	closed := inputs.With(`{rollout: {timeoutSeconds: 2}, lifecycle: {isLeader: {httpGet: {port: 9}}}}`)
	stack.AssertSays(t, net.stack.UpFails(onImage(2, closed)), `lifecycle.isLeader on net-a-0 could not be run`)
	assert.Empty(t, net.watch.Restarts())
}

func TestACanStopThatFailsUntilTheTimeIsOverIsQuoted(t *testing.T) {
	inputs := withSteps(stack.ThreeNodes(), "canStop")
	net := startWithApplication(t, inputs)
	net.fails("canStop", "7 ranges are under-replicated")
	stack.AssertSays(t, net.stack.UpFails(onImage(2, inputs.With(`rollout: {timeoutSeconds: 2}`))),
		`lifecycle.canStop on net-a-0 answered with status 500`, `\| 7 ranges are under-replicated`)
	assert.Empty(t, net.watch.Restarts())
}

func TestANodeStaysUnlessReleasedAndIsAlwaysForgotten(t *testing.T) {
	inputs := withSteps(stack.ThreeNodes(), "beforeRemove", "afterRemove")
	net := startWithApplication(t, inputs)
	// The program no longer has the steps, and the removed instances use those that they last had.
	withoutC := network(stack.ThreeNodes().With(`instances: {c: null}`))
	net.fails("beforeRemove", "the data has nowhere to go")
	stack.AssertSays(t, net.stack.UpFails(withoutC, "--continue-on-error"), `lifecycle.beforeRemove on net-c-0 answered with status 500`, `nowhere to go`)
	assert.Empty(t, net.watch.Restarts())

	net.answers(nil)
	release := net.linger("net-c-0")
	update := net.stack.StartUp(withoutC)
	net.awaitLine(update, "net-c-0 is shutting down")
	net.kill(update)
	release()
	net.cluster.AwaitReady(nodes, 2)
	assert.Equal(t, []string{"beforeRemove net-c-0"}, net.story())

	stack.AssertSays(t, net.stack.Preview(withoutC), `afterRemove is still owed.*net-c-0`)
	net.stack.Up(withoutC)
	assert.Equal(t, []string{"beforeRemove net-c-0", "afterRemove net-c-0"}, net.story())
	net.stack.ExpectNoChanges(withoutC)
}

// KWOK runs the commands on this machine, and passes on no exit code.
func TestACommandGetsItsArgumentsWholeAndItsOutputIsMaskedAndCut(t *testing.T) {
	const password = "correct/horse battery"
	log := filepath.Join(t.TempDir(), "log")
	script := `PATH=/bin:/usr/bin; echo "$1|$2|$3" >>"$0"; seq 100000; echo "signing in with $3"; cat "$0.answer"`
	inputs := stack.ThreeNodes().With(`{rollout: {timeoutSeconds: 3}, lifecycle: {canStop: {match: "$(node.name) may stop$"}}}`).
		Set("lifecycle.canStop.exec.command", []any{"/bin/sh", "-c", script, log, "$(node.address); $(date)", "$(peer.name)", pulumi.ToSecret(password)})
	require.NoError(t, os.WriteFile(log+".answer", []byte("net-a-0 may stop\n"), 0o600))
	net := startWithApplication(t, inputs)

	output := net.stack.UpFails(onImage(2, inputs))
	stack.AssertSays(t, output, `lifecycle.canStop on net-b-0 printed nothing that its match finds`, `\| 100000\n *\| signing in with \[secret\]`)
	assert.NotContains(t, output, "99990")
	assert.NotContains(t, output+net.stack.Export(), "horse")
	net.assertStopped(t, "net-a-0")
	written, err := os.ReadFile(log)
	require.NoError(t, err)
	assert.Contains(t, string(written), "net-b-0.net-nodes.default.svc; $(date)|net-a-0|"+password+"\n")
}

func TestAMissingRightIsRefusedByNameAndTheDocumentedOnesAreEnough(t *testing.T) {
	t.Parallel()
	app := &application{}
	c := cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3), Application: app})
	rules := manual.Rules(t, process.InRepository())
	s := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", rules...)})
	s.Up(network(fourOfA))
	s.Up(network(ofA(3, fourOfA)))

	watch := c.Watch(nodes)
	inputs := withSteps(ofA(2, fourOfA), "afterRemove").With(`lifecycle: {canStop: {exec: {command: [/bin/sh, -c, "echo yes"]}, match: "^yes$"}}`)
	for _, output := range []string{s.PreviewFails(network(inputs)), s.UpFails(network(inputs))} {
		stack.AssertSays(t, output, `lifecycle.canStop: .*may not create pods/exec`, `lifecycle.afterRemove: .*may not create pods/portforward`)
	}
	assert.Empty(t, watch.Restarts())

	c.Kubectl("patch", "clusterrole", "deployer", "--type=json", "-p",
		`[{"op": "add", "path": "/rules/-", "value": {"apiGroups": [""], "resources": ["pods/exec", "pods/portforward"], "verbs": ["create"]}}]`)
	s.Up(network(inputs))
	assert.Equal(t, []string{"net-a-2"}, watch.Restarts())
	assert.Equal(t, []string{"afterRemove net-a-2"}, app.story())
}
