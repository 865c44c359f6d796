package program

import (
	"fmt"
	"strconv"

	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

const peerPort = 3001

// chain is a public Cardano network, with the figures of the image's own configuration.
type chain struct {
	name               string
	magic              int
	useLedgerAfterSlot int
	// slotOffset makes the Unix time of a recent slot from its number.
	slotOffset int
}

// portName differs from chain to chain, so that one Service can tell their nodes apart.
func (c chain) portName() pulumi.String { return pulumi.String("n2n-" + c.name) }

func (c chain) template() corev1.PodTemplateSpecArgs {
	isSynced := "cardano-cli query tip | jq -e '.syncProgress | tonumber >= 99.99'"
	node := corev1.ContainerArgs{
		Name: pulumi.String("node"),
		Args: pulumi.ToStringArray([]string{"run"}),
		Env: corev1.EnvVarArray{
			// NETWORK would select another entrypoint, which ignores these settings.
			env("CARDANO_NETWORK", c.name),
			env("CARDANO_TOPOLOGY", "/topology/topology.json"),
			env("CARDANO_NODE_NETWORK_ID", strconv.Itoa(c.magic)),
			env("CARDANO_NODE_SOCKET_PATH", "/ipc/node.socket"),
		},
		Ports: corev1.ContainerPortArray{
			corev1.ContainerPortArgs{Name: c.portName(), ContainerPort: pulumi.Int(peerPort)},
			corev1.ContainerPortArgs{Name: pulumi.String("metrics"), ContainerPort: pulumi.Int(12798)},
		},
		Resources: corev1.ResourceRequirementsArgs{Requests: pulumi.ToStringMap(map[string]string{"cpu": "1", "memory": "4Gi"})},
		ReadinessProbe: corev1.ProbeArgs{
			Exec:           corev1.ExecActionArgs{Command: pulumi.ToStringArray([]string{"bash", "-o", "pipefail", "-c", isSynced})},
			PeriodSeconds:  pulumi.Int(20),
			TimeoutSeconds: pulumi.Int(10),
		},
		VolumeMounts: corev1.VolumeMountArray{mountAtRoot("data"), mountAtRoot("ipc"), mountAtRoot("topology")},
	}
	return corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{
		// A node that is killed before it closes its database validates all of it at the next start.
		TerminationGracePeriodSeconds: pulumi.Int(600),
		Containers:                    corev1.ContainerArray{node},
		Volumes:                       corev1.VolumeArray{corev1.VolumeArgs{Name: pulumi.String("ipc"), EmptyDir: corev1.EmptyDirVolumeSourceArgs{}}},
	}}
}

// steps asks more than the probe, whose 99.99% is hours of a chain that is years old. A node that follows it has a block of the last ten minutes.
func (c chain) steps() *nodenetwork.LifecycleArgs {
	hasRecentTip := fmt.Sprintf("cardano-cli query tip | jq -e 'now - .slot - %d < 600'", c.slotOffset)
	return &nodenetwork.LifecycleArgs{IsHealthy: &nodenetwork.StepArgs{
		Exec: corev1.ExecActionArgs{Command: pulumi.ToStringArray([]string{"bash", "-o", "pipefail", "-c", hasRecentTip})},
	}}
}

func env(name, value string) corev1.EnvVarArgs {
	return corev1.EnvVarArgs{Name: pulumi.String(name), Value: pulumi.String(value)}
}

func mountAtRoot(volume pulumi.String) corev1.VolumeMountArgs {
	return corev1.VolumeMountArgs{Name: volume, MountPath: "/" + volume}
}
