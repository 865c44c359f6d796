package spread_test

import (
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/stack"
	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

func throughTheSDK(spreadHosts, spreadHostsRequired *bool) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		network, err := nodenetwork.NewNodeNetwork(ctx, "net", &nodenetwork.NodeNetworkArgs{
			SpreadHosts:         spreadHosts,
			SpreadHostsRequired: spreadHostsRequired,
			Template: corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{Containers: corev1.ContainerArray{corev1.ContainerArgs{
				Name:           pulumi.String("node"),
				Image:          pulumi.String("node:1"),
				ReadinessProbe: corev1.ProbeArgs{TcpSocket: corev1.TCPSocketActionArgs{Port: pulumi.Int(3001)}},
				VolumeMounts:   corev1.VolumeMountArray{corev1.VolumeMountArgs{Name: pulumi.String("data"), MountPath: pulumi.String("/data")}},
			}}}},
			Storage:   map[string]nodenetwork.VolumeArgs{"data": {Size: pulumi.String("1Gi")}},
			Instances: map[string]nodenetwork.InstanceArgs{"a": {}, "b": {Replicas: new(2)}},
		})
		if err != nil {
			return err
		}
		ctx.Export("placement", network.Placement)
		return nil
	}
}

func TestSpreadingGoesOnAndOffInPlaceThroughTheGoSDK(t *testing.T) {
	t.Parallel()
	c := cluster.WithHosts(t, 1)
	s := stack.New(t, stack.Options{Kubeconfig: c.Kubeconfig})
	off := throughTheSDK(nil, nil)

	s.Up(off)
	s.ExpectNoChanges(off)
	uids, firstTemplate := c.UIDs(), c.StatefulSet("net-b").Spec.Template
	require.Len(t, uids, 5, "two StatefulSets and three claims")
	assert.Nil(t, firstTemplate.Spec.Affinity)
	c.AddHosts(cluster.Hosts(3)[1:]...)
	watch := c.Watch(nodes)

	update := func(program pulumi.RunFunc) {
		t.Helper()
		assert.NotRegexp(t, "created|replaced|deleted", s.Up(program))
		assert.Equal(t, uids, c.UIDs())
		s.ExpectNoChanges(program)
	}
	for _, program := range []pulumi.RunFunc{throughTheSDK(new(true), nil), throughTheSDK(nil, new(true))} {
		update(program)
		assert.Equal(t, []string{"host-1", "host-2", "host-3"}, hostsOf(c, nodes))
	}
	update(off)

	assert.Equal(t, firstTemplate, c.StatefulSet("net-b").Spec.Template)
	assert.Equal(t, 1, watch.MostDown())
	assert.Len(t, watch.Restarts(), 9)
	var placement map[string]string
	s.Output("placement", &placement)
	assert.Equal(t, c.Placement(nodes), placement)
	s.Refresh()
	s.ExpectNoChanges(off)
}
