package real

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/registry"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

const (
	// password is a secret of the program's, and apiKey one from a Secret that something else has made.
	password, apiKey = "hunter2-in-a-file", "key-from-elsewhere"
	// tellsSecrets is how each script below begins.
	tellsSecrets = `echo "signing in with $(cat /auth/password) and $API_KEY"; `
	maskedLog    = `its log.*:\n *\| signing in with \[secret\] and \[secret\]\n`
	// serves stops at once when it is told to, which a container's first process does not do by default.
	serves = `trap exit TERM; sleep inf & wait`
)

// shells is a network of two nodes, on one real host, that run shell scripts. Only the first is ever edited.
type shells struct {
	cluster *cluster.Cluster
	stack   *stack.Stack
	image   string
}

func startShells(t *testing.T) shells {
	c := cluster.Start(t, cluster.Options{Hosts: cluster.RealHosts(1)})
	c.ExplainFailure(t.Failed)
	c.Kubectl("create", "secret", "generic", "api", "--from-literal=key="+apiKey)
	s := shells{cluster: c, stack: stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig}), image: c.Registry.Push("shell:1", registry.Image{})}
	s.stack.Up(s.network(s.inputs()))
	return s
}

func (s shells) container(name, script string) stack.Inputs {
	return stack.Inputs{}.With(`
name: %s
image: %s
command: [sh, -c, %q]
env: [{name: API_KEY, valueFrom: {secretKeyRef: {name: api, key: key}}}]
volumeMounts: [{name: auth, mountPath: /auth}, {name: scratch, mountPath: /scratch}]`, name, s.image, tellsSecrets+script)
}

// node is Ready once its script has got to the end.
func (s shells) node(script string) stack.Inputs {
	return s.container("node", script+"; touch /tmp/ready; "+serves).
		With(`readinessProbe: {exec: {command: [test, -e, /tmp/ready]}, periodSeconds: 2, timeoutSeconds: 10}`)
}

func (s shells) inputs() stack.Inputs {
	return stack.Inputs{}.
		With(`{instances: {a: {}, b: {}}, files: {auth: {secret: true}}, template: {spec: {volumes: [{name: scratch, emptyDir: {}}]}}}`).
		Set("files.auth.data.password", pulumi.ToSecret(password)).
		Set("template.spec.containers", []any{s.node("true")})
}

func (s shells) network(inputs stack.Inputs) pulumi.RunFunc { return stack.Network("net", inputs) }

func (s shells) awaitLine(update *stack.Run, pattern string) {
	update.Await(s.cluster, "a line with "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(update.Output()) })
}

func TestTheMessageTellsWhyARealContainerFails(t *testing.T) {
	s := startShells(t)
	untouched := s.cluster.Pod("net-b-0").UID
	running := func(node stack.Inputs) stack.Inputs { return s.inputs().Set("template.spec.containers", []any{node}) }
	check := func(output string, patterns ...string) {
		t.Helper()
		t.Log(stack.Failure(output))
		for _, pattern := range append(patterns, "untouched: net-b-0") {
			assert.Regexp(t, pattern, stack.Failure(output))
		}
		assert.NotRegexp(t, "hunter2|from-elsewhere", output)
	}

	// These cannot clear, so the update ends long before its timeout.
	for _, failure := range []struct {
		inputs stack.Inputs
		says   string
	}{
		{s.inputs().Set("image", registry.Host+"/shell:absent"), `cannot run container node: \w*ImagePull\w*: .*shell:absent: not found`},
		{running(s.node("true").With(`env: [{name: API_KEY, valueFrom: {secretKeyRef: {name: api, key: typo}}}]`)),
			`cannot run container node: CreateContainerConfigError: couldn't find key typo in Secret default/api`},
		{s.inputs().With(`template: {spec: {volumes: [{name: scratch, secret: {secretName: api, items: [{key: typo, path: key}]}}]}}`),
			`volume "scratch" : references non-existent secret key: typo`},
		{running(s.node("true").With(`command: [absent]`)), `cannot run container node: StartError: .*absent.* not found`},
	} {
		check(s.stack.UpFails(s.network(failure.inputs)), failure.says)
	}

	// These might, so the update waits. It is interrupted once it has said why, and the next one has no time to wait.
	for _, failure := range []struct {
		inputs    stack.Inputs
		line, log string
	}{
		{running(s.node("echo the ledger is corrupt; exit 3")),
			`container node has exited \d times, last with code 3 \(Error\)`, ` *\| the ledger is corrupt\n`},
		{running(s.node("exec tail /dev/zero").With(`resources: {limits: {memory: 32Mi}}`)),
			`container node has exited \d times, last with code 137 \(OOMKilled, at a memory limit of 32Mi\)`, ""},
		{running(s.node("echo syncing").With(`readinessProbe: {exec: {command: [sh, -c, 'echo "7 blocks behind $API_KEY"; false']}}`)),
			`Readiness probe failed: 7 blocks behind \[secret\]`, ` *\| syncing\n`},
		{s.inputs().Set("template.spec.initContainers", []any{s.container("restore", "echo no snapshot; exit 4")}),
			`init container restore has exited \d times, last with code 4 \(Error\)`, ` *\| no snapshot\n`},
	} {
		update := s.stack.StartUp(s.network(failure.inputs))
		s.awaitLine(update, failure.line)
		update.Interrupt()
		check(update.Fails(), "interrupted", failure.line, maskedLog+failure.log)
		check(s.stack.UpFails(s.network(failure.inputs.With(`rollout: {timeoutSeconds: 2}`))), "not Ready within 2s", failure.line, maskedLog+failure.log)
	}

	s.stack.Up(s.network(s.inputs()))
	assert.True(t, cluster.IsReady(s.cluster.Pod("net-a-0")))
	assert.Equal(t, untouched, s.cluster.Pod("net-b-0").UID)
}

func TestAPassingTroubleDoesNotFailAnUpdate(t *testing.T) {
	// longerThanAnyPatience outlasts the rollout's wait for a cause that cannot clear.
	const longerThanAnyPatience = 25 * time.Second
	s := startShells(t)

	released := make(chan struct{})
	for _, trouble := range []struct {
		tag   string
		fault registry.Fault
		line  string
	}{
		{"throttled", registry.Answer(http.StatusTooManyRequests), "net-a-0 cannot run container node: .*429 Too Many Requests"},
		{"unavailable", registry.Answer(http.StatusServiceUnavailable), "net-a-0 cannot run container node: .*503 Service Unavailable"},
		{"slow", registry.StallUntil(released), `net-a-0 is not Ready: container node has yet to start. Pulling image ".*:slow"`},
	} {
		image := s.cluster.Registry.Push("shell:"+trouble.tag, registry.Image{})
		mend := s.cluster.Registry.Break(image, trouble.fault)
		update := s.stack.StartUp(s.network(s.inputs().Set("instances.a.image", image)))
		s.awaitLine(update, trouble.line)
		time.Sleep(longerThanAnyPatience)
		if mend(); trouble.tag == "slow" {
			close(released)
		}
		update.Succeeds()
		assert.Equal(t, image, s.cluster.Exec("net-a-0", "cat", "/etc/image"))
	}

	crashesTwice := s.node(`echo >>/scratch/starts; [ "$(wc -l </scratch/starts)" -gt 2 ] || exit 1`)
	output := s.stack.Up(s.network(s.inputs().Set("instances.a.template.spec.containers", []any{crashesTwice})))
	assert.Contains(t, output, "net-a-0 is not Ready: container node has exited 2 times, last with code 1")
	assert.NotContains(t, output, "Ctrl-C", "two crashes are no cause for worry")
	require.Equal(t, int32(2), s.cluster.Pod("net-a-0").Status.ContainerStatuses[0].RestartCount)
}
