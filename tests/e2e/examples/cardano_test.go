package examples

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/examples/cardano-go/program"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

func TestCardanoInGoDeploysAndRolls(t *testing.T) {
	t.Parallel()
	checkCardano(t, newExample(t, cardanoCluster(t), "cardano-go", program.Run))
}

func TestCardanoInTypeScriptDeploysAndRolls(t *testing.T) {
	t.Parallel()
	checkCardano(t, newTypeScriptExample(t, cardanoCluster(t), "cardano-ts"))
}

func TestCardanoInHCLDeploysAndRolls(t *testing.T) {
	t.Parallel()
	e := newExample(t, cardanoCluster(t), "cardano-hcl", nil)
	e.up = func() { e.stack.Pulumi("up", "--yes") }
	checkCardano(t, e)
}

// cardanoCluster has one host for all, and one that only preprod-b tolerates.
func cardanoCluster(t *testing.T) *cluster.Cluster {
	c := cluster.Start(t, cluster.Options{Hosts: []cluster.Host{{Name: "shared"}, {
		Name:   "pooled",
		Labels: map[string]string{"pool": "cardano"},
		Taints: []corev1.Taint{{Key: "pool", Value: "cardano", Effect: corev1.TaintEffectNoSchedule}},
	}}, Application: answering(""), Commands: map[string]string{"bash": "echo true"}})
	c.AddNamespace("cardano", nil)
	return c
}

func checkCardano(t *testing.T, e example) {
	e.up()
	e.cluster.AwaitReady("role=node", 4)
	assert.Equal(t, map[string]string{
		"preview-a-0": "shared", "preview-canary-0": "shared", "preprod-a-0": "shared", "preprod-b-0": "pooled",
	}, e.cluster.Placement("role=node"))

	require.EventuallyWithT(t, func(c *assert.CollectT) {
		assert.Equal(c, []string{
			"preprod: preprod-a-0:3001", "preprod: preprod-b-0:3001", "preview: preview-a-0:3001", "preview: preview-canary-0:3001",
		}, e.relayTargets(c))
	}, 3*time.Minute, 100*time.Millisecond)
	e.expectNoChanges()
	assert.Contains(t, e.cluster.Kubectl("get", "statefulset", "preview-a", "--namespace=cardano", "--output=yaml"), "isHealthy")

	order := e.changeImage("preview", "preprod")
	assert.Equal(t, []string{"preview-canary-0", "preview-a-0"}, order["preview"])
	e.destroy()
}

// relayTargets lists where each port of the relay Services leads. The HCL example has a Service for each network.
func (e example) relayTargets(t require.TestingT) (targets []string) {
	options := metav1.ListOptions{LabelSelector: discoveryv1.LabelServiceName + " in (relay, preprod-relay, preview-relay)"}
	list, err := e.cluster.Client.DiscoveryV1().EndpointSlices("cardano").List(e.t.Context(), options)
	require.NoError(t, err)
	for _, slice := range list.Items {
		for _, port := range slice.Ports {
			for _, endpoint := range slice.Endpoints {
				targets = append(targets, fmt.Sprintf("%s: %s:%d", *port.Name, endpoint.TargetRef.Name, *port.Port))
			}
		}
	}
	slices.Sort(targets)
	return targets
}
