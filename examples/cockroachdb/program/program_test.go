package program

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/nodenetworktest"
)

func renderPod(t *testing.T) corev1.PodSpec {
	mocks := &nodenetworktest.Mocks{}
	require.NoError(t, pulumi.RunErr(Run, pulumi.WithMocks("cockroachdb", "test", mocks)))
	return mocks.Network("cockroachdb").StatefulSets["cockroachdb-db"].Spec.Template.Spec
}

func TestNodesAdvertiseTheAddressesThatTheOthersJoin(t *testing.T) {
	assert.Subset(t, renderPod(t).Containers[0].Args, []string{
		"--advertise-addr=$(POD_NAME).cockroachdb-nodes.cockroachdb.svc",
		"--join=cockroachdb-db-0.cockroachdb-nodes.cockroachdb.svc," +
			"cockroachdb-db-1.cockroachdb-nodes.cockroachdb.svc," +
			"cockroachdb-db-2.cockroachdb-nodes.cockroachdb.svc",
	})
}

func TestThePodKeepsItsAffinityAndInitContainerBesideTheHostTerm(t *testing.T) {
	pod := renderPod(t)

	assert.Equal(t, []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{
		{Key: "kubernetes.io/os", Operator: "In", Values: []string{"linux"}},
	}}}, pod.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms)
	assert.Len(t, pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, 1)
	require.Len(t, pod.InitContainers, 1)
	assert.Equal(t, "copy-certificates", pod.InitContainers[0].Name)
}
