package rollouts_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

func TestAnEvictionThatKubernetesFailsToForgetDoesNotHoldUpTheNext(t *testing.T) {
	// Kubernetes forgets after two minutes, which is past this timeout.
	inputs := stack.ThreeNodes().With("rollout: {timeoutSeconds: 60}")
	net := start(t, inputs)
	net.gate.Hold("net-a-0")
	update := net.stack.StartUp(onImage(inputs, "node:2"))
	update.AwaitHeld(net.cluster, "net-a-0")

	// This is what remains when the successor appears before the disruption controller has seen the old pod go.
	evicted := net.cluster.Pod("net-a-0").CreationTimestamp.Format(time.RFC3339)
	net.cluster.Kubectl("patch", "poddisruptionbudget", "net", "--subresource=status", "--type=merge",
		"--patch", fmt.Sprintf(`{"status": {"disruptedPods": {"net-a-0": %q}}}`, evicted))
	net.gate.Open()
	update.Succeeds()

	assert.Equal(t, inOrder, net.watch.Restarts())
	assert.Equal(t, 1, net.watch.MostDown())
	assert.NotEmpty(t, net.cluster.Requests().From("pulumi-nodenetwork").To("delete", "pods"))
}
