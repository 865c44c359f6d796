// Package program declares two Cardano networks in one namespace, behind one relay Service.
package program

import (
	"cmp"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/config"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

// The slots are the image's own. A node refuses to start if its slot is later than the image's peer snapshot.
var (
	preview = chain{name: "preview", magic: 2, useLedgerAfterSlot: 107222465, slotOffset: 1_666_656_000}
	preprod = chain{name: "preprod", magic: 1, useLedgerAfterSlot: 118022427, slotOffset: 1_655_683_200}
)

// Run is the Pulumi program.
func Run(ctx *pulumi.Context) error {
	namespace := pulumi.String(cmp.Or(config.Get(ctx, "namespace"), "cardano"))
	image := cmp.Or(config.Get(ctx, "image"), "ghcr.io/blinklabs-io/cardano-node:11.0.1-1")

	previewNodes, err := nodenetwork.NewNodeNetwork(ctx, preview.name, &nodenetwork.NodeNetworkArgs{
		Namespace:   namespace,
		Template:    preview.template(),
		Image:       pulumi.String(image),
		SpreadHosts: new(true),
		Storage:     dataVolume("50Gi"),
		Rollout:     patientRollout("canary"),
		Lifecycle:   preview.steps(),
		Instances: preview.withTopology(ctx, namespace, map[string]nodenetwork.InstanceArgs{
			"a":      {},
			"canary": {Image: pulumi.String(cmp.Or(config.Get(ctx, "canaryImage"), image))},
		}),
	})
	if err != nil {
		return err
	}

	preprodNodes, err := nodenetwork.NewNodeNetwork(ctx, preprod.name, &nodenetwork.NodeNetworkArgs{
		Namespace:           namespace,
		Template:            preprod.template(),
		Image:               pulumi.String(image),
		SpreadHostsRequired: new(true),
		Storage:             dataVolume("80Gi"),
		Rollout:             patientRollout(),
		Lifecycle:           preprod.steps(),
		Instances: preprod.withTopology(ctx, namespace, map[string]nodenetwork.InstanceArgs{
			"a": {},
			"b": {Storage: dataVolume("120Gi"), Template: preferPool("cardano")},
		}),
	})
	if err != nil {
		return err
	}
	ctx.Export("placement", pulumi.Map{preview.name: previewNodes.Placement, preprod.name: preprodNodes.Placement})

	// A network's own Services select only its nodes, so the one that spans both is a plain Service.
	_, err = corev1.NewService(ctx, "relay", &corev1.ServiceArgs{
		Metadata: metav1.ObjectMetaArgs{
			Name:      pulumi.String("relay"),
			Namespace: namespace,
			// Pulumi would otherwise wait for a node to finish syncing.
			Annotations: pulumi.StringMap{"pulumi.com/skipAwait": pulumi.String("true")},
		},
		Spec: corev1.ServiceSpecArgs{
			Type:     pulumi.String("LoadBalancer"),
			Selector: pulumi.StringMap{"role": pulumi.String("node")},
			Ports: corev1.ServicePortArray{
				corev1.ServicePortArgs{Name: pulumi.String(preprod.name), Port: pulumi.Int(3001), TargetPort: preprod.portName()},
				corev1.ServicePortArgs{Name: pulumi.String(preview.name), Port: pulumi.Int(3002), TargetPort: preview.portName()},
			},
		},
	})
	return err
}

func dataVolume(size pulumi.String) map[string]nodenetwork.VolumeArgs {
	return map[string]nodenetwork.VolumeArgs{"data": {Size: size}}
}

// A new node syncs for hours, and an upgraded one may replay its ledger.
func patientRollout(first ...string) *nodenetwork.RolloutArgs {
	return &nodenetwork.RolloutArgs{Order: first, WaitForNewNodes: new(false), TimeoutSeconds: new(4 * 3600)}
}

// preferPool draws an instance to the hosts that are labelled and tainted pool=<name>.
func preferPool(name pulumi.String) corev1.PodTemplateSpecPatchArgs {
	inPool := corev1.NodeSelectorRequirementPatchArgs{Key: pulumi.String("pool"), Operator: pulumi.String("In"), Values: pulumi.StringArray{name}}
	return corev1.PodTemplateSpecPatchArgs{Spec: corev1.PodSpecPatchArgs{
		Tolerations: corev1.TolerationPatchArray{
			corev1.TolerationPatchArgs{Key: pulumi.String("pool"), Value: name, Effect: pulumi.String("NoSchedule")},
		},
		Affinity: corev1.AffinityPatchArgs{NodeAffinity: corev1.NodeAffinityPatchArgs{
			PreferredDuringSchedulingIgnoredDuringExecution: corev1.PreferredSchedulingTermPatchArray{
				corev1.PreferredSchedulingTermPatchArgs{
					Weight:     pulumi.Int(100),
					Preference: corev1.NodeSelectorTermPatchArgs{MatchExpressions: corev1.NodeSelectorRequirementPatchArray{inPool}},
				},
			},
		}},
	}}
}
