package program

import (
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func certificateVolumes(secrets ...pulumi.String) corev1.VolumeArray {
	var sources corev1.VolumeProjectionArray
	for _, secret := range secrets {
		sources = append(sources, corev1.VolumeProjectionArgs{Secret: corev1.SecretProjectionArgs{Name: secret}})
	}
	return corev1.VolumeArray{
		corev1.VolumeArgs{Name: pulumi.String("issued"), Projected: corev1.ProjectedVolumeSourceArgs{Sources: sources}},
		corev1.VolumeArgs{Name: pulumi.String("certs"), EmptyDir: corev1.EmptyDirVolumeSourceArgs{Medium: pulumi.String("Memory")}},
	}
}

// copyCertificates fills /certs with files that only their owner can read: cockroach refuses a looser key.
func copyCertificates(image pulumi.String) corev1.ContainerArray {
	return corev1.ContainerArray{corev1.ContainerArgs{
		Name:         pulumi.String("copy-certificates"),
		Image:        image,
		Command:      pulumi.ToStringArray([]string{"sh", "-c", "install -m 0400 /issued/* /certs"}),
		VolumeMounts: corev1.VolumeMountArray{mountAtRoot("issued"), mountAtRoot("certs")},
	}}
}

func mountAtRoot(volume pulumi.String) corev1.VolumeMountArgs {
	return corev1.VolumeMountArgs{Name: volume, MountPath: "/" + volume}
}
