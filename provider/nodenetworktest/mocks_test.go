package nodenetworktest_test

import (
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree/treetest"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/nodenetworktest"
)

// component stands in for the generated SDK's resources, which are in another module.
type component struct {
	pulumi.ResourceState
	Outputs pulumi.MapOutput `pulumi:""`
}

func template(image pulumi.Input) pulumi.Map {
	return pulumi.Map{"spec": pulumi.Map{"containers": pulumi.Array{pulumi.Map{
		"name":  pulumi.String("node"),
		"image": image,
		"volumeMounts": pulumi.ToMapArray([]map[string]any{
			{"name": "conf", "mountPath": "/conf"}, {"name": "keys", "mountPath": "/keys"},
		}),
	}}}}
}

func networkInputs(image pulumi.Input) pulumi.Map {
	return pulumi.Map{
		"template":            template(image),
		"spreadHostsRequired": pulumi.Bool(true),
		"instances":           pulumi.Map{"a": pulumi.Map{}},
		"services":            pulumi.Map{"p2p": pulumi.Map{"spec": pulumi.Map{"clusterIP": pulumi.String("None")}}},
		"files": pulumi.Map{
			"conf": pulumi.Map{"data": pulumi.Map{"node.conf": pulumi.String("port 1")}},
			"keys": pulumi.Map{"secret": pulumi.Bool(true), "data": pulumi.Map{"key": pulumi.ToSecret("hunter2")}},
		},
	}
}

// register runs a program that makes one component named net, and returns its outputs.
func register(mocks *nodenetworktest.Mocks, typeToken string, inputs pulumi.Map) (outputs map[string]any, err error) {
	err = pulumi.RunErr(func(ctx *pulumi.Context) error {
		var c component
		if err := ctx.RegisterRemoteComponentResource(typeToken, "net", inputs, &c); err != nil {
			return err
		}
		ctx.Export("outputs", c.Outputs.ApplyT(func(known map[string]any) bool {
			outputs = known
			delete(outputs, "id") // added by the Go SDK
			return true
		}))
		return nil
	}, pulumi.WithMocks("project", "stack", mocks))
	return outputs, err
}

func TestMocksShowANetworksObjectsAndAnswerItsOutputs(t *testing.T) {
	mocks := &nodenetworktest.Mocks{}
	outputs, err := register(mocks, nodenetworktest.NodeNetworkType, networkInputs(pulumi.String("node:1")))
	require.NoError(t, err)

	objects := mocks.Network("net")
	terms := objects.StatefulSets["net-a"].Spec.Template.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
	assert.Equal(t, "kubernetes.io/hostname", terms[0].TopologyKey)
	assert.Len(t, objects.Services, 2)
	assert.Contains(t, objects.DisruptionBudgets, "net")
	assert.Equal(t, map[string]string{"node.conf": "port 1"}, objects.Files("net-a", "conf"))
	assert.Equal(t, map[string]string{"key": "hunter2"}, objects.Files("net-a", "keys"))
	assert.Nil(t, objects.Files("net-a", "other"))
	require.Len(t, objects.Warnings, 1)
	assert.Contains(t, objects.Warnings[0], "template.spec.containers: no container has a readinessProbe")
	assert.Nil(t, mocks.Deployment("net"))

	assert.Equal(t, map[string]any{
		"network":      "net",
		"namespace":    "default",
		"selector":     map[string]any{"role": "node", "network": "net"},
		"statefulSets": map[string]any{"a": "net-a"},
		"nodes":        []any{map[string]any{"name": "net-a-0", "instance": "a", "ordinal": 0.0, "address": "net-a-0.net-nodes.default.svc"}},
		"endpoints":    map[string]any{"net-p2p": map[string]any{"cluster": "net-p2p.default.svc"}},
		"placement":    map[string]any{},
	}, outputs)
}

func TestAnUnknownImageIsNotTakenForAMissingOne(t *testing.T) {
	mocks := &nodenetworktest.Mocks{}
	_, err := register(mocks, nodenetworktest.NodeNetworkType, networkInputs(pulumi.UnsafeUnknownOutput(nil)))
	require.NoError(t, err)
	assert.Equal(t, "node", mocks.Network("net").StatefulSets["net-a"].Spec.Template.Spec.Containers[0].Name)
}

func TestRefusedInputsFailTheProgram(t *testing.T) {
	_, err := register(&nodenetworktest.Mocks{}, nodenetworktest.NodeNetworkType, networkInputs(pulumi.String("")))
	assert.ErrorContains(t, err, "template.spec.containers[0].image: is required")
}

func TestMocksShowADeploymentsObjectsAndAnswerItsOutputs(t *testing.T) {
	mocks := &nodenetworktest.Mocks{}
	_, outputs, err := mocks.NewResource(pulumi.MockResourceArgs{
		TypeToken: nodenetworktest.SpreadDeploymentType,
		Name:      "front",
		Inputs:    resource.ToResourcePropertyMap(treetest.Deployment(t, "replicas = 3")),
	})
	require.NoError(t, err)
	assert.Equal(t, int32(3), *mocks.Deployment("front").Deployments["proxy"].Spec.Replicas)
	assert.Equal(t, map[string]any{"name": "proxy", "namespace": "ns", "selector": map[string]any{"deployment": "proxy"}}, outputs.Mappable())
}

func TestMocksAnswerGetNodes(t *testing.T) {
	call := func(args string) (resource.PropertyMap, error) {
		return new(nodenetworktest.Mocks).Call(pulumi.MockCallArgs{
			Token: nodenetworktest.GetNodesToken,
			Args:  resource.ToResourcePropertyMap(treetest.Value(t, args).AsMap()),
		})
	}
	result, err := call("{network: net, namespace: ns, instances: {a: {}}}")
	require.NoError(t, err)
	treetest.Equal(t, "[{name: net-a-0, instance: a, ordinal: 0, address: net-a-0.net-nodes.ns.svc}]", resource.FromResourcePropertyValue(result["nodes"]))

	_, err = call("{network: net, instances: {a: {}}}")
	assert.ErrorContains(t, err, "namespace: is required")
}

type ownMocks struct{}

func (ownMocks) NewResource(pulumi.MockResourceArgs) (string, resource.PropertyMap, error) {
	return "own", nil, nil
}

func (ownMocks) Call(args pulumi.MockCallArgs) (resource.PropertyMap, error) { return args.Args, nil }

func TestEverythingElseGoesToTheNextMocksOrIsEchoed(t *testing.T) {
	inputs := resource.PropertyMap{"size": resource.NewProperty(1.0)}
	bucket := pulumi.MockResourceArgs{TypeToken: "cloud:index:Bucket", Name: "b", Inputs: inputs}
	call := pulumi.MockCallArgs{Token: "cloud:index:getZones", Args: inputs}

	alone := &nodenetworktest.Mocks{}
	_, outputs, err := alone.NewResource(bucket)
	require.NoError(t, err)
	assert.Equal(t, inputs, outputs)
	_, err = alone.Call(call)
	assert.ErrorContains(t, err, "set Mocks.Next")

	chained := &nodenetworktest.Mocks{Next: ownMocks{}}
	id, _, err := chained.NewResource(bucket)
	require.NoError(t, err)
	assert.Equal(t, "own", id)
	outputs, err = chained.Call(call)
	require.NoError(t, err)
	assert.Equal(t, inputs, outputs)
}

func TestRenderServesMocksOfYourOwn(t *testing.T) {
	args := pulumi.MockResourceArgs{TypeToken: nodenetworktest.NodeNetworkType, Inputs: resource.ToResourcePropertyMap(treetest.Network(t))}
	objects, err := nodenetworktest.Render(args)
	require.NoError(t, err)
	assert.Len(t, objects.StatefulSets, 2)

	args.TypeToken = "cloud:index:Bucket"
	_, err = nodenetworktest.Render(args)
	assert.ErrorContains(t, err, "is a cloud:index:Bucket")
}
