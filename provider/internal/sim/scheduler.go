package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// retryUnschedulable is how long the scheduler leaves a pod alone if nothing that it notices has changed.
const retryUnschedulable = 5 * time.Minute

var classes = []*storagev1.StorageClass{class(standardClass), class(localClass)}

func class(name string) *storagev1.StorageClass {
	return &storagev1.StorageClass{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Provisioner: "volumes.test/provisioner",
		AllowVolumeExpansion: new(true), VolumeBindingMode: new(storagev1.VolumeBindingWaitForFirstConsumer),
	}
}

func (w *world) scheduleAll() {
	for _, node := range w.nodes {
		if pod := w.pods[node]; pod != nil && pod.Spec.NodeName == "" {
			w.whileThere(pod, w.upTo(time.Second), w.schedule)
		}
	}
}

func (w *world) schedule(pod *corev1.Pod) {
	if pod.Spec.NodeName != "" {
		return
	}
	var tenants []tenant
	for _, other := range w.pods {
		tenants = append(tenants, tenant{other.Spec.NodeName, repels(&other.Spec)})
	}
	hosts := w.hostsFor(pod.Name, &pod.Spec, tenants)
	if len(hosts) == 0 || !w.hasClaims(pod) {
		if len(pod.Status.Conditions) == 0 {
			w.tell("%s finds no host", pod.Name)
			w.provisionFor(pod.Name, func() bool { return w.pods[pod.Name] != nil && w.pods[pod.Name].Spec.NodeName == "" }, func(string) {})
			w.editPod(pod.Name, func(pod *corev1.Pod) {
				pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable, Message: "no host is available"}}
			})
		}
		w.whileThere(pod, retryUnschedulable, w.schedule)
		return
	}
	// A preference is one among several, so it does not always win.
	if apart := slices.DeleteFunc(slices.Clone(hosts), w.isTaken); len(apart) > 0 && spreads(&pod.Spec) && (w.history.Plain || !w.oneIn(10)) {
		hosts = apart
	}
	host := pick(w.dice, hosts...)
	w.tell("%s lands on %s with %s", pod.Name, host, imageOf(&pod.Spec))
	for _, claim := range network.ClaimsOf(pod) {
		w.provision(pod.Name, claim, host)
	}
	w.placementChanged, w.records[pod.Name].zone = w.now, zoneOf(host)
	w.editPod(pod.Name, func(pod *corev1.Pod) { pod.Spec.NodeName, pod.Status.Conditions = host, nil })
	w.whileThere(pod, w.upTo(time.Second), w.start)
}

// tenant is a pod as anti-affinity sees it.
type tenant struct {
	host   string
	repels bool
}

// hostsFor lists the hosts that would take a pod of a node.
func (w *world) hostsFor(node string, spec *corev1.PodSpec, tenants []tenant) (hosts []string) {
	for _, host := range w.hosts.Hosts {
		pinned := w.records[node].pinnedTo
		if node == w.unpinned {
			pinned = ""
		}
		repelled := slices.ContainsFunc(tenants, func(t tenant) bool { return t.host == host.Name && (t.repels || repels(spec)) })
		if len(host.Spec.Taints) == 0 && (pinned == "" || pinned == host.Name) && !repelled && shunnedBy(spec) != host.Name {
			hosts = append(hosts, host.Name)
		}
	}
	return hosts
}

// hostless counts the nodes that the best scheduler would leave with no host, if the named one were stopped.
func (w *world) hostless(stopped string) int {
	var tenants []tenant
	var waiting []string
	for _, node := range w.nodes {
		if pod := w.pods[node]; !w.isAskedFor(node) {
			continue
		} else if node == stopped || pod == nil || pod.DeletionTimestamp != nil || pod.Spec.NodeName == "" {
			waiting = append(waiting, node)
		} else {
			tenants = append(tenants, tenant{pod.Spec.NodeName, repels(&pod.Spec)})
		}
	}
	return w.fewestHostless(waiting, tenants)
}

func (w *world) fewestHostless(waiting []string, tenants []tenant) int {
	if len(waiting) == 0 {
		return 0
	}
	spec, fewest := new(w.admitted(w.nextSpec(waiting[0]))), len(waiting)
	if pod := w.pods[waiting[0]]; pod != nil && pod.Spec.NodeName == "" && w.isCurrent(pod) {
		spec = &pod.Spec
	}
	for _, host := range w.hostsFor(waiting[0], spec, tenants) {
		if fewest = min(fewest, w.fewestHostless(waiting[1:], append(tenants, tenant{host, repels(spec)}))); fewest == 0 {
			return 0
		}
	}
	return min(fewest, 1+w.fewestHostless(waiting[1:], tenants))
}

func spreads(spec *corev1.PodSpec) bool {
	return spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil
}

func repels(spec *corev1.PodSpec) bool {
	return spreads(spec) && len(spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution) > 0
}

func (w *world) isTaken(host string) bool { return len(w.podsOn(host)) > 0 }

func (w *world) podsOn(host string) (pods []*corev1.Pod) {
	for _, node := range w.nodes {
		if pod := w.pods[node]; pod != nil && pod.Spec.NodeName == host {
			pods = append(pods, pod)
		}
	}
	return pods
}

func (w *world) provision(node, name, host string) {
	unbound := w.claims[name]
	if unbound == nil || unbound.Spec.VolumeName != "" {
		return
	}
	claim, volume := *unbound, &corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "volume-" + w.next()}}
	if *claim.Spec.StorageClassName == localClass {
		w.records[node].pinnedTo = host
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: onHost(corev1.NodeSelectorOpIn, host)}
	}
	w.hosts.Volumes = append(slices.Clip(w.hosts.Volumes), volume)
	w.watch.sendHosts()
	claim.Spec.VolumeName, claim.Status.Phase, claim.Status.Capacity = volume.Name, corev1.ClaimBound, claim.Spec.Resources.Requests
	w.putClaim(&claim)
}
