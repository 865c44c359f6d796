// Package rollouts_test shows on a real control plane how an update restarts nodes, and how it fails.
package rollouts_test

import (
	"strings"
	"testing"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var (
	nodes   = cluster.Nodes("net")
	inOrder = []string{"net-a-0", "net-b-0", "net-c-0"}
)

func TestMain(m *testing.M) { cluster.Share(m) }

// running is a network named net that is up on three hosts, and watched from then on.
type running struct {
	cluster *cluster.Cluster
	stack   *stack.Stack
	gate    *cluster.Gate
	watch   *cluster.Watch
}

func start(t *testing.T, inputs stack.Inputs) running {
	t.Helper()
	t.Parallel()
	gate := &cluster.Gate{}
	return deploy(t, cluster.Shared(t, gate.Probe), gate, inputs)
}

// startAlone is start for a test that changes the hosts, their logs or the control plane.
func startAlone(t *testing.T, inputs stack.Inputs) running {
	t.Helper()
	t.Parallel()
	gate := &cluster.Gate{}
	return deploy(t, cluster.Start(t, cluster.Options{Hosts: cluster.Hosts(3), Probe: gate.Probe, ReadyAfter: 300 * time.Millisecond}), gate, inputs)
}

func deploy(t *testing.T, c *cluster.Cluster, gate *cluster.Gate, inputs stack.Inputs) running {
	t.Helper()
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	s.Up(stack.Network("net", inputs))
	return running{cluster: c, stack: s, gate: gate, watch: c.Watch(nodes)}
}

// awaitWaitingFor waits until an update's status line says that a node holds it up.
func (r running) awaitWaitingFor(update *stack.Run, node string) {
	update.Await(r.cluster, "a wait for "+node, func() bool { return strings.Contains(update.Output(), node+" is not Ready") })
}

func onImage(inputs stack.Inputs, image string) pulumi.RunFunc {
	return stack.Network("net", inputs.Set("image", image))
}

func allOn(image string) map[string]string {
	return map[string]string{"net-a-0": image, "net-b-0": image, "net-c-0": image}
}
