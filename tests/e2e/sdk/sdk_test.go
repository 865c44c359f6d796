// Package sdk_test checks that what a Go program gives the generated SDK reaches the real validation and rendering.
package sdk_test

import (
	"maps"
	"slices"
	"testing"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/nodenetworktest"
	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

func template(mounts ...string) corev1.PodTemplateSpecArgs {
	var volumeMounts corev1.VolumeMountArray
	for _, name := range mounts {
		volumeMounts = append(volumeMounts, corev1.VolumeMountArgs{Name: pulumi.String(name), MountPath: pulumi.String("/" + name)})
	}
	return corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{Containers: corev1.ContainerArray{corev1.ContainerArgs{
		Name:           pulumi.String("node"),
		Image:          pulumi.String("node:1"),
		ReadinessProbe: corev1.ProbeArgs{TcpSocket: corev1.TCPSocketActionArgs{Port: pulumi.Int(3001)}},
		VolumeMounts:   volumeMounts,
	}}}}
}

func run(program pulumi.RunFunc) (*nodenetworktest.Mocks, error) {
	mocks := &nodenetworktest.Mocks{}
	return mocks, pulumi.RunErr(program, pulumi.WithMocks("project", "stack", mocks))
}

func network(args *nodenetwork.NodeNetworkArgs) pulumi.RunFunc {
	return func(ctx *pulumi.Context) error {
		_, err := nodenetwork.NewNodeNetwork(ctx, "net", args)
		return err
	}
}

func render(t *testing.T, args *nodenetwork.NodeNetworkArgs) *nodenetworktest.Objects {
	t.Helper()
	mocks, err := run(network(args))
	require.NoError(t, err)
	return mocks.Network("net")
}

func TestAnInstanceInheritsWhatIsUnsetAndOverridesWithFalseAndZero(t *testing.T) {
	sets := render(t, &nodenetwork.NodeNetworkArgs{
		Template:            template(),
		Replicas:            new(3),
		SpreadHostsRequired: new(true),
		Instances: map[string]nodenetwork.InstanceArgs{
			"inherits":  {},
			"overrides": {Replicas: new(0), SpreadHostsRequired: new(false)},
		},
	}).StatefulSets

	inherits, overrides := sets["net-inherits"].Spec, sets["net-overrides"].Spec
	assert.EqualValues(t, 3, *inherits.Replicas)
	assert.Len(t, inherits.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution, 1)
	assert.Zero(t, *overrides.Replicas)
	assert.Nil(t, overrides.Template.Spec.Affinity)
}

func TestOutputsAndSecretsPassThroughPlainMaps(t *testing.T) {
	later := func(text string) pulumi.StringOutput { return pulumi.String(text).ToStringOutput() }
	objects := render(t, &nodenetwork.NodeNetworkArgs{
		Namespace: later("chain"),
		Template:  template("data", "keys"),
		Storage:   map[string]nodenetwork.VolumeArgs{"data": {Size: later("1Gi"), StorageClassName: later("fast")}},
		Files: map[string]nodenetwork.FilesArgs{
			"keys": {Secret: new(true), Data: pulumi.StringMap{"key": pulumi.ToSecret("opaque").(pulumi.StringOutput)}},
		},
		Services: map[string]nodenetwork.ServiceArgs{"client": {
			Instance: new("a"),
			Spec:     corev1.ServiceSpecArgs{Ports: corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(3001)}}},
		}},
		Instances: map[string]nodenetwork.InstanceArgs{"a": {
			Image:    later("node:2"),
			Storage:  map[string]nodenetwork.VolumeArgs{"data": {Size: later("2Gi")}},
			Template: corev1.PodTemplateSpecPatchArgs{Spec: corev1.PodSpecPatchArgs{PriorityClassName: later("high")}},
		}},
	})

	set := objects.StatefulSets["net-a"]
	assert.Equal(t, "chain", set.Namespace)
	assert.Equal(t, "node:2", set.Spec.Template.Spec.Containers[0].Image)
	assert.Equal(t, "high", set.Spec.Template.Spec.PriorityClassName)
	claim := set.Spec.VolumeClaimTemplates[0].Spec
	assert.Equal(t, "2Gi", claim.Resources.Requests.Storage().String())
	assert.Equal(t, "fast", *claim.StorageClassName)
	assert.Equal(t, map[string]string{"key": "opaque"}, objects.Files("net-a", "keys"))
	assert.Equal(t, "a", objects.Services["net-client"].Spec.Selector["instance"])
}

func TestEnumsKeepTheirReleasedNames(t *testing.T) {
	assert.Equal(t, []nodenetwork.PlacementCheck{"refuse", "warn", "off"},
		[]nodenetwork.PlacementCheck{nodenetwork.PlacementCheckRefuse, nodenetwork.PlacementCheckWarn, nodenetwork.PlacementCheckOff})
	assert.Equal(t, []nodenetwork.RolloutStrategy{"guarded", "kubernetes"},
		[]nodenetwork.RolloutStrategy{nodenetwork.RolloutStrategyGuarded, nodenetwork.RolloutStrategyKubernetes})
}

func TestEnumsReachThePlugin(t *testing.T) {
	args := &nodenetwork.NodeNetworkArgs{
		Template:       template(),
		Instances:      map[string]nodenetwork.InstanceArgs{"a": {}},
		PlacementCheck: new(nodenetwork.PlacementCheckOff),
		Rollout:        &nodenetwork.RolloutArgs{Strategy: new(nodenetwork.RolloutStrategyKubernetes)},
	}
	assert.Equal(t, appsv1.RollingUpdateStatefulSetStrategyType, render(t, args).StatefulSets["net-a"].Spec.UpdateStrategy.Type)

	args.PlacementCheck = new(nodenetwork.PlacementCheck("never"))
	args.Rollout.Order = []string{"z"}
	_, err := run(network(args))
	assert.ErrorContains(t, err, "placementCheck")
	assert.ErrorContains(t, err, "rollout.order")
}

func TestBothFormsOfGetNodesAgreeWithTheNodesOutput(t *testing.T) {
	want := []nodenetwork.Node{
		{Name: "net-a-0", Instance: "a", Ordinal: 0, Address: "net-a-0.net-nodes.chain.svc"},
		{Name: "net-a-1", Instance: "a", Ordinal: 1, Address: "net-a-1.net-nodes.chain.svc"},
		{Name: "old-0", Instance: "b", Ordinal: 0, Address: "old-0.net-nodes.chain.svc"},
	}
	lists := make(chan []nodenetwork.Node, 3)
	keep := func(nodes []nodenetwork.Node) bool { lists <- nodes; return true }

	_, err := run(func(ctx *pulumi.Context) error {
		plain, err := nodenetwork.GetNodes(ctx, &nodenetwork.GetNodesArgs{
			Network: "net", Namespace: "chain", Replicas: new(2),
			Instances: map[string]nodenetwork.InstanceLayout{"a": {}, "b": {Replicas: new(1), StatefulSetName: new("old")}},
		})
		require.NoError(t, err)
		keep(plain.Nodes)

		nodenetwork.GetNodesOutput(ctx, nodenetwork.GetNodesOutputArgs{
			Network: pulumi.String("net"), Namespace: pulumi.String("chain"), Replicas: pulumi.Int(2),
			Instances: nodenetwork.InstanceLayoutMap{
				"a": nodenetwork.InstanceLayoutArgs{},
				"b": nodenetwork.InstanceLayoutArgs{Replicas: pulumi.Int(1), StatefulSetName: pulumi.String("old")},
			},
		}).Nodes().ApplyT(keep)

		created, err := nodenetwork.NewNodeNetwork(ctx, "net", &nodenetwork.NodeNetworkArgs{
			Template: template(), Namespace: pulumi.String("chain"), Replicas: new(2),
			Instances: map[string]nodenetwork.InstanceArgs{"a": {}, "b": {Replicas: new(1), StatefulSetName: new("old")}},
		})
		require.NoError(t, err)
		created.Nodes.ApplyT(keep)
		return nil
	})

	require.NoError(t, err)
	require.Len(t, lists, 3)
	for range 3 {
		assert.Equal(t, want, <-lists)
	}
}

func TestASpreadDeploymentTakesItsOwnName(t *testing.T) {
	mocks, err := run(func(ctx *pulumi.Context) error {
		_, err := nodenetwork.NewSpreadDeployment(ctx, "front", &nodenetwork.SpreadDeploymentArgs{
			Name: new("proxy"), Template: template(), Replicas: new(2), SpreadHostsRequired: new(true),
		})
		return err
	})
	require.NoError(t, err)

	deployments := mocks.Deployment("front").Deployments
	require.Equal(t, []string{"proxy"}, slices.Collect(maps.Keys(deployments)))
	assert.EqualValues(t, 2, *deployments["proxy"].Spec.Replicas)
	assert.Zero(t, deployments["proxy"].Spec.Strategy.RollingUpdate.MaxSurge.IntValue())
}
