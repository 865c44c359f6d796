// Package stops_test tries each way but the rollout in which an update could stop a node.
package stops_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
)

var nodes = cluster.Nodes("net")

func TestMain(m *testing.M) { cluster.Share(m) }

func ofA(replicas int) stack.Inputs {
	return stack.OnePod().With(`instances: {a: {replicas: %d}}`, replicas)
}

// assertLeftInTurn checks that these nodes have stopped and no other, and never two at once.
func assertLeftInTurn(t *testing.T, watch *cluster.Watch, want ...string) {
	t.Helper()
	assert.Equal(t, want, watch.Restarts())
	assert.Equal(t, 1, watch.MostTerminating())
}
