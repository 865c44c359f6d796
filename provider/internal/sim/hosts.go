package sim

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var room = corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("64"), corev1.ResourceMemory: resource.MustParse("512Gi"), corev1.ResourcePods: resource.MustParse("110")}

// addHost brings a lost host back, or makes a new one if it is given no name.
func (w *world) addHost(name string) {
	if name == "" {
		w.hostsMade++
		name = fmt.Sprint("host-", w.hostsMade)
	}
	labels := map[string]string{corev1.LabelHostname: name, corev1.LabelTopologyZone: zoneOf(name)}
	if w.history.Autoscales {
		labels["karpenter.sh/nodepool"] = "default"
	}
	w.putHosts(append(slices.Clip(w.hosts.Hosts), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status:     corev1.NodeStatus{Allocatable: room, Conditions: []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}},
	}))
}

func (w *world) putHosts(hosts []*corev1.Node) {
	w.hosts.Hosts, w.placementChanged = hosts, w.now
	w.watch.sendHosts()
	w.scheduleAll()
}

func (w *world) hostAt(name string) int {
	return slices.IndexFunc(w.hosts.Hosts, func(host *corev1.Node) bool { return host.Name == name })
}

// taint sets or clears the mark of a cordoned or an unreachable host.
func (w *world) taint(name, key string, set bool) {
	at := w.hostAt(name)
	if at < 0 {
		return
	}
	host, hosts := *w.hosts.Hosts[at], slices.Clone(w.hosts.Hosts)
	host.Spec.Taints = slices.DeleteFunc(slices.Clone(host.Spec.Taints), func(taint corev1.Taint) bool { return taint.Key == key })
	if set {
		host.Spec.Taints = append(host.Spec.Taints, corev1.Taint{Key: key, Effect: corev1.TaintEffectNoSchedule})
	}
	if key == corev1.TaintNodeUnschedulable {
		host.Spec.Unschedulable = set
	}
	hosts[at] = &host
	w.putHosts(hosts)
}

func (w *world) isAlive(host string) bool {
	at := w.hostAt(host)
	return at >= 0 && !slices.ContainsFunc(w.hosts.Hosts[at].Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable })
}

func (w *world) loseHost(name string) {
	w.putHosts(slices.DeleteFunc(slices.Clone(w.hosts.Hosts), func(host *corev1.Node) bool { return host.Name == name }))
	for _, pod := range w.podsOn(name) {
		w.putPod(pod.Name, nil)
	}
	w.probe()
}

func zoneOf(host string) string { return []string{"east", "west"}[host[len(host)-1]%2] }
