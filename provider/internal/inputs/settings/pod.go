package settings

import (
	"maps"
	"math"
	"net/netip"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation"
)

// The checks of a pod template cover the common faults, because the API server accepts a StatefulSet whose
// pods it will reject. They refuse only what every supported version of Kubernetes refuses or ignores.

// podContext is what a template's validity depends on, besides the template.
type podContext struct {
	workload string
	replicas int
	spread   Spread
	// labels are those that the component adds to the pod; peers are those that its terms select.
	labels, peers map[string]string
	// volumes says, by name, which input adds a volume to the pod.
	volumes map[string]string
}

var containerKinds = []string{"containers", "initContainers"}

func checkPod(template input, pod podContext) {
	checkPodMetadata(template.field("metadata"), pod)
	spec := template.field("spec")
	checkPodSpec(spec, pod)
	checkContainers(spec, checkVolumes(spec.field("volumes"), pod.volumes))
	checkScheduling(template, pod)
	checkSomeHostCanMatch(template, pod)
}

func checkPodMetadata(metadata input, pod podContext) {
	checkLabels(metadata.field("labels"))
	checkReserved(metadata.field("labels"), pod.labels)
	annotations := metadata.field("annotations")
	checkAnnotations(annotations)
	for _, key := range slices.Sorted(maps.Keys(RetiredAnnotations)) {
		if annotation := annotations.field(key); annotations.IsMap() && !annotation.IsNull() {
			annotation.fail("is ignored by Kubernetes: move it to the template's %s", RetiredAnnotations[key])
		}
	}
}

func checkPodSpec(spec input, pod podContext) {
	spec.field("restartPolicy").optional().oneOf("Always")
	for _, name := range []string{"activeDeadlineSeconds", "ephemeralContainers"} {
		if field := spec.field(name); field.filled() {
			field.fail("is not allowed in the template of a %s: remove it", pod.workload)
		}
	}
	for _, name := range []string{"serviceAccountName", "priorityClassName", "runtimeClassName", "nodeName"} {
		spec.field(name).optional().valid("name", validation.IsDNS1123Subdomain)
	}
	for _, name := range []string{"hostname", "subdomain"} {
		field := spec.field(name).optional()
		field.valid("name", dnsLabel)
		if field.filled() && pod.workload == "StatefulSet" {
			field.warn("has no effect, because a StatefulSet gives each pod its own: remove it")
		}
	}
	if host := spec.field("nodeName"); host.filled() && pod.spread != (Spread{}) {
		host.warn("bypasses the scheduler, so the spread inputs do nothing: use a nodeSelector, or turn them off")
	}
	if spec.field("hostPID").isTrue() && spec.field("shareProcessNamespace").isTrue() {
		spec.field("shareProcessNamespace").fail("cannot be combined with hostPID: remove one of them")
	}
	pullSecrets := map[string]bool{}
	for _, secret := range spec.field("imagePullSecrets").items() {
		secret.field("name").unique(pullSecrets, "name each Secret once")
	}
	spec.field("os", "name").oneOf("linux", "windows")
	spec.field("preemptionPolicy").oneOf("PreemptLowerPriority", "Never")
	checkDNS(spec)
	checkResources(spec.field("resources"))

	security := spec.field("securityContext")
	checkSecurityContext(security)
	security.field("fsGroupChangePolicy").oneOf("Always", "OnRootMismatch")
	for _, id := range append(security.field("supplementalGroups").items(), security.field("fsGroup")) {
		id.between(0, math.MaxInt32)
	}
}

func checkDNS(spec input) {
	policy, servers := spec.field("dnsPolicy").optional(), spec.field("dnsConfig", "nameservers")
	policy.oneOf("ClusterFirst", "ClusterFirstWithHostNet", "Default", "None")
	if policy.text() == "None" {
		servers.required("with this dnsPolicy the pod has no other name server")
	}
	addresses, aliased := servers.items(), map[string]bool{}
	for _, alias := range spec.field("hostAliases").items() {
		addresses = append(addresses, alias.field("ip").required("give the address that the names stand for"))
		alias.field("ip").unique(aliased, "give all its hostnames in one entry")
	}
	for _, address := range addresses {
		if _, err := netip.ParseAddr(address.text()); err != nil && address.IsString() {
			address.fail("%s is not an IP address: write one such as 10.0.0.10", address)
		}
	}
}

// checkSecurityContext covers what a pod's and a container's have in common.
func checkSecurityContext(security input) {
	security.field("runAsUser").between(0, math.MaxInt32)
	security.field("runAsGroup").between(0, math.MaxInt32)
	for _, name := range []string{"seccompProfile", "appArmorProfile"} {
		profile := security.field(name)
		if !profile.IsMap() {
			continue
		}
		profile.field("type").required("RuntimeDefault is the usual one").oneOf("RuntimeDefault", "Localhost", "Unconfined")
		if profile.field("type").text() == "Localhost" {
			profile.field("localhostProfile").required("name the profile on the host")
		}
	}
}

// RetiredAnnotations leads from each annotation of a pod that Kubernetes no longer reads to the field that has taken its place.
var RetiredAnnotations = map[string]string{
	"scheduler.alpha.kubernetes.io/affinity":    "spec.affinity",
	"scheduler.alpha.kubernetes.io/tolerations": "spec.tolerations",
	"pod.alpha.kubernetes.io/init-containers":   "spec.initContainers",
	"pod.beta.kubernetes.io/init-containers":    "spec.initContainers",
}
