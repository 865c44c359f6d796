package convert

import (
	"reflect"
	"regexp"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

var fileMode = tree.Fields{"defaultMode": tree.Int(0o644)}

// fixedDefaults are what the API server fills in whatever else an object says. A map is given as it is once tidied.
var fixedDefaults = map[reflect.Type]tree.Fields{
	reflect.TypeFor[appsv1.StatefulSetSpec](): {
		"revisionHistoryLimit": tree.Int(10), "persistentVolumeClaimRetentionPolicy": emptyMap, "ordinals": emptyMap,
	},
	reflect.TypeFor[appsv1.StatefulSetPersistentVolumeClaimRetentionPolicy](): {
		"whenDeleted": property.New("Retain"), "whenScaled": property.New("Retain"),
	},
	reflect.TypeFor[appsv1.StatefulSetUpdateStrategy]():        {"rollingUpdate": emptyMap},
	reflect.TypeFor[appsv1.RollingUpdateStatefulSetStrategy](): {"partition": tree.Int(0), "maxUnavailable": tree.Int(1)},
	reflect.TypeFor[corev1.PersistentVolumeClaimSpec]():        {"volumeMode": property.New("Filesystem")},

	reflect.TypeFor[corev1.PodSpec](): {
		"restartPolicy": property.New("Always"), "dnsPolicy": property.New("ClusterFirst"), "securityContext": emptyMap,
		"schedulerName": property.New(corev1.DefaultSchedulerName), "terminationGracePeriodSeconds": tree.Int(corev1.DefaultTerminationGracePeriodSeconds),
	},
	reflect.TypeFor[corev1.Container](): {
		"terminationMessagePath": property.New(corev1.TerminationMessagePathDefault), "terminationMessagePolicy": property.New("File"),
	},
	reflect.TypeFor[corev1.Probe](): {
		"timeoutSeconds": tree.Int(1), "periodSeconds": tree.Int(10), "successThreshold": tree.Int(1), "failureThreshold": tree.Int(3),
	},
	reflect.TypeFor[corev1.ContainerPort]():         {"protocol": property.New("TCP")},
	reflect.TypeFor[corev1.HTTPGetAction]():         {"path": property.New("/"), "scheme": property.New("HTTP")},
	reflect.TypeFor[corev1.GRPCAction]():            {"service": property.New("")},
	reflect.TypeFor[corev1.ObjectFieldSelector]():   {"apiVersion": property.New("v1")},
	reflect.TypeFor[corev1.ResourceFieldSelector](): {"divisor": property.New("0")},

	reflect.TypeFor[corev1.ConfigMapVolumeSource]():         fileMode,
	reflect.TypeFor[corev1.SecretVolumeSource]():            fileMode,
	reflect.TypeFor[corev1.DownwardAPIVolumeSource]():       fileMode,
	reflect.TypeFor[corev1.ProjectedVolumeSource]():         fileMode,
	reflect.TypeFor[corev1.ServiceAccountTokenProjection](): {"expirationSeconds": tree.Int(3600)},
	reflect.TypeFor[corev1.HostPathVolumeSource]():          {"type": property.New("")},

	reflect.TypeFor[corev1.ServiceSpec](): {
		"type": property.New("ClusterIP"), "sessionAffinity": property.New("None"), "sessionAffinityConfig": emptyMap,
		"internalTrafficPolicy": property.New("Cluster"), "externalTrafficPolicy": property.New("Cluster"),
		"allocateLoadBalancerNodePorts": property.New(true), "ipFamilyPolicy": property.New("SingleStack"),
	},
	reflect.TypeFor[corev1.ServicePort]():           {"protocol": property.New("TCP")},
	reflect.TypeFor[corev1.SessionAffinityConfig](): {"clientIP": emptyMap},
	reflect.TypeFor[corev1.ClientIPConfig]():        {"timeoutSeconds": tree.Int(int(corev1.DefaultClientIPServiceAffinitySeconds))},
}

// dropDefaults removes the fields of a struct that the API server would fill in with the same value again.
func dropDefaults(fields tree.Fields, goType reflect.Type) {
	dropIf := func(name string, filledIn property.Value) {
		if fields[name].Equals(filledIn) {
			delete(fields, name)
		}
	}
	for name, value := range fixedDefaults[goType] {
		dropIf(name, value)
	}
	switch goType {
	case reflect.TypeFor[corev1.Container]():
		dropIf("imagePullPolicy", defaultPullPolicy(tree.Text(fields["image"])))
	case reflect.TypeFor[corev1.ServicePort]():
		dropIf("targetPort", fields["port"])
	case reflect.TypeFor[corev1.PodSpec]():
		// The older name counts only where the newer one is unset.
		if fields["serviceAccountName"].IsNull() {
			fields["serviceAccountName"] = fields["serviceAccount"]
		}
		delete(fields, "serviceAccount")
	case reflect.TypeFor[corev1.Volume]():
		if len(fields) == 1 && fields["name"].IsString() {
			fields["emptyDir"] = emptyMap // Here the default says more than its absence.
		}
	}
}

var imageReference = regexp.MustCompile(`^(?:[a-z0-9]+(?:[.-][a-z0-9]+)*(?::\d+)?/)?[a-z0-9]+(?:(?:[._/]|-+)[a-z0-9]+)*(?::(\w[\w.-]{0,127}))?(@sha256:[0-9a-f]{64})?$`)

// defaultPullPolicy is null for an unusual reference, which the server may read otherwise.
func defaultPullPolicy(image string) property.Value {
	parts := imageReference.FindStringSubmatch(image)
	if parts == nil {
		return property.Value{}
	}
	if tag, digest := parts[1], parts[2]; tag == "latest" || tag == "" && digest == "" {
		return property.New(string(corev1.PullAlways))
	}
	return property.New(string(corev1.PullIfNotPresent))
}
