package program

import (
	batchv1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/batch/v1"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	metav1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/meta/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/sdk/go/nodenetwork"
)

// A new image replaces the Job, so finding the work done counts as success.
const initScript = `
until answer=$(/cockroach/cockroach init --certs-dir=/certs --host="$FIRST_NODE" 2>&1); do
  echo "$answer"
  case $answer in *"already been initialized"*) break ;; esac
  sleep 5
done`

// initialize runs `cockroach init`, which the nodes of a new cluster wait for.
func initialize(ctx *pulumi.Context, database *nodenetwork.NodeNetwork, image pulumi.String) error {
	firstNode := database.Nodes.Index(pulumi.Int(0)).Address()
	_, err := batchv1.NewJob(ctx, network+"-init", &batchv1.JobArgs{
		Metadata: metav1.ObjectMetaArgs{Namespace: database.Namespace},
		Spec: batchv1.JobSpecArgs{Template: corev1.PodTemplateSpecArgs{Spec: corev1.PodSpecArgs{
			RestartPolicy:  pulumi.String("OnFailure"),
			Affinity:       corev1.AffinityArgs{NodeAffinity: onLinux},
			Volumes:        certificateVolumes("cockroachdb-root"),
			InitContainers: copyCertificates(image),
			Containers: corev1.ContainerArray{corev1.ContainerArgs{
				Name:         pulumi.String("init"),
				Image:        image,
				Command:      pulumi.ToStringArray([]string{"sh", "-c", initScript}),
				Env:          corev1.EnvVarArray{corev1.EnvVarArgs{Name: pulumi.String("FIRST_NODE"), Value: firstNode}},
				VolumeMounts: corev1.VolumeMountArray{mountAtRoot("certs")},
			}},
		}}},
	}, pulumi.DependsOn([]pulumi.Resource{database}))
	return err
}
