// Package program declares a NATS JetStream cluster of three nodes.
package program

import (
	"cmp"
	"errors"
	"strings"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

// Run is the Pulumi program.
func Run(ctx *pulumi.Context) error {
	namespace, replicas := cmp.Or(config.Get(ctx, "namespace"), "nats"), new(3)
	spread, err := config.TryBool(ctx, "spreadHostsRequired")
	if errors.Is(err, config.ErrMissingVar) {
		spread = true
	} else if err != nil {
		return err
	}
	peers, err := nodenetwork.GetNodes(ctx, &nodenetwork.GetNodesArgs{
		Network: "nats", Namespace: namespace, Instances: map[string]nodenetwork.InstanceLayout{"server": {Replicas: replicas}},
	})
	if err != nil {
		return err
	}
	var routes []string
	for _, node := range peers.Nodes {
		routes = append(routes, "nats://"+node.Address+":6222")
	}
	server := corev1.ContainerArgs{
		Name:  pulumi.String("nats"),
		Image: pulumi.String(cmp.Or(config.Get(ctx, "image"), "nats:2.14.2-alpine")),
		Args: pulumi.ToStringArray([]string{
			"--config=/etc/nats/nats.conf",
			"--name=$(POD_NAME)", "--addr=0.0.0.0", "--http_port=8222", "--jetstream", "--store_dir=/data", "--pid=/data/nats.pid",
			"--cluster_name=nats", "--cluster=nats://0.0.0.0:6222", "--routes=" + strings.Join(routes, ","),
		}),
		Env: corev1.EnvVarArray{corev1.EnvVarArgs{Name: pulumi.String("POD_NAME"), ValueFrom: corev1.EnvVarSourceArgs{
			FieldRef: corev1.ObjectFieldSelectorArgs{FieldPath: pulumi.String("metadata.name")},
		}}},
		Resources: corev1.ResourceRequirementsArgs{Requests: pulumi.ToStringMap(map[string]string{"cpu": "500m", "memory": "1Gi"})},
		VolumeMounts: corev1.VolumeMountArray{
			corev1.VolumeMountArgs{Name: pulumi.String("data"), MountPath: pulumi.String("/data")},
			corev1.VolumeMountArgs{Name: pulumi.String("config"), MountPath: pulumi.String("/etc/nats")},
		},
		// With no query, /healthz fails until every stream on this node has caught up, so the rollout waits for that.
		ReadinessProbe: corev1.ProbeArgs{HttpGet: corev1.HTTPGetActionArgs{Path: pulumi.String("/healthz"), Port: pulumi.Int(8222)}},
		// Lame duck mode hands over the node's leaderships, then sheds its clients over two minutes at most.
		Lifecycle: corev1.LifecycleArgs{PreStop: corev1.LifecycleHandlerArgs{Exec: corev1.ExecActionArgs{
			Command: pulumi.ToStringArray([]string{"nats-server", "--signal=ldm=/data/nats.pid"}),
		}}},
	}
	pod := corev1.PodSpecArgs{Containers: corev1.ContainerArray{server}, TerminationGracePeriodSeconds: pulumi.Int(150)}
	ports := corev1.ServicePortArray{corev1.ServicePortArgs{Port: pulumi.Int(4222)}}
	settings := pulumi.Sprintf("max_payload: %s\n", cmp.Or(config.Get(ctx, "maxPayload"), "1MB"))
	_, err = nodenetwork.NewNodeNetwork(ctx, "nats", &nodenetwork.NodeNetworkArgs{
		Namespace:           pulumi.String(namespace),
		Instances:           map[string]nodenetwork.InstanceArgs{"server": {Replicas: replicas}},
		SpreadHostsRequired: &spread,
		Lifecycle:           steps(peers.Nodes),
		Rollout:             &nodenetwork.RolloutArgs{MinReadySeconds: new(10)},
		Storage:             map[string]nodenetwork.VolumeArgs{"data": {Size: pulumi.String("10Gi")}},
		Files:               map[string]nodenetwork.FilesArgs{"config": {Data: pulumi.StringMap{"nats.conf": settings}}},
		Services:            map[string]nodenetwork.ServiceArgs{"client": {Spec: corev1.ServiceSpecArgs{Ports: ports}}},
		Template:            corev1.PodTemplateSpecArgs{Spec: pod},
	})
	return err
}
