package program

import (
	"encoding/json"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/nodenetworktest"
)

func runMocked(t *testing.T) *nodenetworktest.Mocks {
	t.Setenv(pulumi.EnvConfig, `{"cardano:image": "node:stable", "cardano:canaryImage": "node:next"}`)
	mocks := &nodenetworktest.Mocks{}
	require.NoError(t, pulumi.RunErr(Run, pulumi.WithMocks("cardano", "test", mocks)))
	return mocks
}

func podOf(mocks *nodenetworktest.Mocks, network, instance string) corev1.PodSpec {
	return mocks.Network(network).StatefulSets[network+"-"+instance].Spec.Template.Spec
}

func TestSeparateHostsAreRequiredOfPreprodAndOnlyPreferredForPreview(t *testing.T) {
	mocks := runMocked(t)

	required := podOf(mocks, "preprod", "a").Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	require.Len(t, required, 1)
	assert.Equal(t, map[string]string{"role": "node", "network": "preprod"}, required[0].LabelSelector.MatchLabels)

	terms := podOf(mocks, "preview", "a").Affinity.PodAntiAffinity
	assert.Empty(t, terms.RequiredDuringSchedulingIgnoredDuringExecution)
	assert.Len(t, terms.PreferredDuringSchedulingIgnoredDuringExecution, 1)
}

func TestOnlyTheCanaryRunsTheCanaryImage(t *testing.T) {
	mocks := runMocked(t)

	assert.Equal(t, "node:next", podOf(mocks, "preview", "canary").Containers[0].Image)
	assert.Equal(t, "node:stable", podOf(mocks, "preview", "a").Containers[0].Image)
}

func TestPreprodBHasItsOwnSizeAndPoolAndKeepsTheHostTerm(t *testing.T) {
	set := runMocked(t).Network("preprod").StatefulSets["preprod-b"].Spec
	pod := set.Template.Spec

	assert.Equal(t, "120Gi", set.VolumeClaimTemplates[0].Spec.Resources.Requests.Storage().String())
	assert.Equal(t, []corev1.Toleration{{Key: "pool", Value: "cardano", Effect: "NoSchedule"}}, pod.Tolerations)
	assert.Len(t, pod.Affinity.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution, 1)
	assert.Len(t, pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, 1)
}

func TestLocalRootsAreTheOtherNodesOfTheSameNetwork(t *testing.T) {
	file := runMocked(t).Network("preprod").Files("preprod-a", "topology")["topology.json"]

	var got topology
	require.NoError(t, json.Unmarshal([]byte(file), &got))
	assert.Equal(t, []rootGroup{{AccessPoints: []accessPoint{{"preprod-b-0.preprod-nodes.cardano.svc", 3001}}, Valency: 1}}, got.LocalRoots)
}

func TestNoNodeTurnsToTheLedgerLaterThanTheImagesPeerSnapshot(t *testing.T) {
	mocks := runMocked(t)

	for network, slotInImage := range map[string]int{"preview": 107222465, "preprod": 118022427} {
		var got topology
		require.NoError(t, json.Unmarshal([]byte(mocks.Network(network).Files(network+"-a", "topology")["topology.json"]), &got))
		assert.Equal(t, slotInImage, got.UseLedgerAfterSlot, network)
	}
}
