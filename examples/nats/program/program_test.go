package program

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/nodenetworktest"
)

func TestThreeServersRouteToEachOtherFromSeparateHosts(t *testing.T) {
	mocks := &nodenetworktest.Mocks{}
	require.NoError(t, pulumi.RunErr(Run, pulumi.WithMocks("nats", "test", mocks)))
	set := mocks.Network("nats").StatefulSets["nats-server"]
	pod := set.Spec.Template.Spec

	assert.Equal(t, new(int32(3)), set.Spec.Replicas)
	assert.Contains(t, pod.Containers[0].Args, "--routes="+
		"nats://nats-server-0.nats-nodes.nats.svc:6222,"+
		"nats://nats-server-1.nats-nodes.nats.svc:6222,"+
		"nats://nats-server-2.nats-nodes.nats.svc:6222")
	assert.Equal(t, "/healthz", pod.Containers[0].ReadinessProbe.HTTPGet.Path, "with a query, it would not wait for the streams")
	assert.Len(t, pod.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, 1)
}
