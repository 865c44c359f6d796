package rollouts_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestACrashIsToldWithItsLastWordsWhileItIsWaitedForAndWithItsLogOnCtrlC(t *testing.T) {
	net := startAlone(t, stack.ThreeNodes())
	net.cluster.SetLog("opening the ledger", "\x1b[31mfatal\x1b[0m: 100%s <{%broken%}>")

	update := net.stack.StartUp(onImage(stack.ThreeNodes(), cluster.CrashingImage))
	update.Await(net.cluster, "its last words", func() bool { return strings.Contains(update.Output(), "Its last words: fatal: 100%s") })
	update.Interrupt()
	output := update.Fails()

	const story = `net-a-0 is not Ready: container node has exited 3 times, last with code 1 \(Error\).*\n.*its log.*\n` +
		` *\| opening the ledger\n *\| fatal: 100%s <\{ %broken%\}>\n`
	stack.AssertSays(t, output, "interrupted.\n *"+story)
	assert.Regexp(t, "exited 3 times.*It gets 10m0s to come up. Ctrl-C is safe", output)
	assert.Equal(t, []string{"net-a-0"}, net.watch.Restarts())
}

// withSecrets has a secret by each route into a container. The engine hides only those that come from stack config.
func withSecrets(inline string) stack.Inputs {
	return stack.ThreeNodes().
		With("rollout: {timeoutSeconds: 3}").
		Set("files.keys", map[string]any{"secret": true, "data": map[string]any{"node.json": `{"signingKey": "marked-in-a-file"}` + strings.Repeat(" ", 5000) + "\n#"}}).
		Set("template.spec.containers", []any{map[string]any{
			"name": "node", "image": "node:1", "readinessProbe": map[string]any{"tcpSocket": map[string]any{"port": 3001}},
			"env":          []any{map[string]any{"name": "TOKEN", "value": pulumi.ToSecret(inline)}},
			"envFrom":      []any{map[string]any{"secretRef": map[string]any{"name": "login"}}},
			"volumeMounts": []any{map[string]any{"name": "keys", "mountPath": "/keys"}},
		}})
}

func TestALogIsMaskedWithEverySecretThatItsPodHasOrHad(t *testing.T) {
	net := startAlone(t, withSecrets("formerToken"))
	net.cluster.Kubectl("create", "secret", "generic", "login", "--from-literal=password=elsewhere1")
	net.cluster.SetLog("1 presentToken", "2 formerToken", "3 marked-in-a-file", "4 elsewhere1", "5 harmless")

	output := net.stack.UpFails(onImage(withSecrets("presentToken"), cluster.CrashingImage))

	assert.Regexp(t, `(?s)(\| \d \[secret\]\n *){4}\| 5 harmless`, stack.Failure(output))
	assert.NotRegexp(t, "presentToken|formerToken|marked-in|elsewhere1", output+net.stack.Export())
}

func TestWithoutTheRightToReadLogsTheMessageGivesTheCommand(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 3)
	c.SetLog("out of reach")
	rules := slices.DeleteFunc(documentedRules(t), func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Resources, "pods/log") })
	s := stack.New(t, stack.Options{Kubeconfig: c.Account("deployer", rules...)})
	s.Up(stack.Network("net", stack.ThreeNodes()))

	output := s.UpFails(onImage(stack.ThreeNodes().With("rollout: {timeoutSeconds: 8}"), cluster.CrashingImage))

	assert.Regexp(t, "(?s)last with code 1 .*may not get pods/log.*`kubectl logs --namespace default net-a-0 --container node --previous`", stack.Failure(output))
	assert.NotContains(t, output, "out of reach")
}
