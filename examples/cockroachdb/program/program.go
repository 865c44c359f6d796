// Package program declares a CockroachDB cluster of three nodes, and the Job that initializes it.
package program

import (
	"cmp"
	"strings"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

const (
	network  = "cockroachdb"
	sqlPort  = 26257
	httpPort = 8080
)

// Run is the Pulumi program.
func Run(ctx *pulumi.Context) error {
	namespace := pulumi.String(cmp.Or(config.Get(ctx, "namespace"), network))
	image := pulumi.String(cmp.Or(config.Get(ctx, "image"), "cockroachdb/cockroach:v26.2.1"))

	replicas := new(3)
	peers, err := nodenetwork.GetNodes(ctx, &nodenetwork.GetNodesArgs{
		Network: network, Namespace: string(namespace), Instances: map[string]nodenetwork.InstanceLayout{"db": {Replicas: replicas}},
	})
	if err != nil {
		return err
	}

	database, err := nodenetwork.NewNodeNetwork(ctx, network, &nodenetwork.NodeNetworkArgs{
		Namespace:           namespace,
		Instances:           map[string]nodenetwork.InstanceArgs{"db": {Replicas: replicas}},
		SpreadHostsRequired: new(true),
		SpreadZones:         new(true),
		Lifecycle:           steps(peers.Nodes),
		Rollout: &nodenetwork.RolloutArgs{
			// No node is Ready until the init Job has run, and the Job comes after the network.
			WaitForNewNodes: new(false),
			// Ready means that a node takes SQL clients; its ranges need a moment more to catch up.
			MinReadySeconds: new(10),
		},
		Storage: map[string]nodenetwork.VolumeArgs{"data": {Size: pulumi.String("100Gi")}},
		Services: map[string]nodenetwork.ServiceArgs{"public": {Spec: corev1.ServiceSpecArgs{Ports: corev1.ServicePortArray{
			corev1.ServicePortArgs{Name: pulumi.String("sql"), Port: pulumi.Int(sqlPort)},
			corev1.ServicePortArgs{Name: pulumi.String("http"), Port: pulumi.Int(httpPort)},
		}}}},
		Template: corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{
			Affinity:       corev1.AffinityArgs{NodeAffinity: onLinux},
			Volumes:        certificateVolumes("cockroachdb-node", "cockroachdb-root"),
			InitContainers: copyCertificates(image),
			Containers:     corev1.ContainerArray{server(image, namespace, peers.Nodes)},
			// On SIGTERM a node drains its clients and leases before it exits.
			TerminationGracePeriodSeconds: pulumi.Int(300),
		}},
	})
	if err != nil {
		return err
	}
	ctx.Export("endpoints", database.Endpoints)
	return initialize(ctx, database, image)
}

var onLinux = corev1.NodeAffinityArgs{RequiredDuringSchedulingIgnoredDuringExecution: corev1.NodeSelectorArgs{
	NodeSelectorTerms: corev1.NodeSelectorTermArray{corev1.NodeSelectorTermArgs{
		MatchExpressions: corev1.NodeSelectorRequirementArray{corev1.NodeSelectorRequirementArgs{
			Key: pulumi.String("kubernetes.io/os"), Operator: pulumi.String("In"), Values: pulumi.ToStringArray([]string{"linux"}),
		}},
	}},
}}

func server(image, namespace pulumi.String, peers []nodenetwork.Node) corev1.ContainerArgs {
	var addresses []string
	for _, node := range peers {
		addresses = append(addresses, node.Address)
	}
	size := pulumi.ToStringMap(map[string]string{"cpu": "2", "memory": "8Gi"})
	return corev1.ContainerArgs{
		Name:    pulumi.String("cockroachdb"),
		Image:   image,
		Command: pulumi.ToStringArray([]string{"/cockroach/cockroach", "start"}),
		Args: pulumi.StringArray{
			pulumi.Sprintf("--advertise-addr=$(POD_NAME).%s-nodes.%s.svc", network, namespace),
			pulumi.String("--join=" + strings.Join(addresses, ",")),
			pulumi.String("--certs-dir=/certs"),
			pulumi.String("--store=/data"),
			pulumi.String("--cache=.25"),
			pulumi.String("--max-sql-memory=.25"),
			pulumi.String("--logtostderr"),
		},
		Env: corev1.EnvVarArray{corev1.EnvVarArgs{Name: pulumi.String("POD_NAME"), ValueFrom: corev1.EnvVarSourceArgs{
			FieldRef: corev1.ObjectFieldSelectorArgs{FieldPath: pulumi.String("metadata.name")},
		}}},
		Ports: corev1.ContainerPortArray{
			corev1.ContainerPortArgs{Name: pulumi.String("sql"), ContainerPort: pulumi.Int(sqlPort)},
			corev1.ContainerPortArgs{Name: pulumi.String("http"), ContainerPort: pulumi.Int(httpPort)},
		},
		// The two fractions above are of the memory limit.
		Resources: corev1.ResourceRequirementsArgs{Requests: size, Limits: size},
		ReadinessProbe: corev1.ProbeArgs{
			HttpGet:       corev1.HTTPGetActionArgs{Scheme: pulumi.String("HTTPS"), Path: pulumi.String("/health?ready=1"), Port: pulumi.Int(httpPort)},
			PeriodSeconds: pulumi.Int(5),
		},
		VolumeMounts: corev1.VolumeMountArray{mountAtRoot("data"), mountAtRoot("certs")},
	}
}
