package checks

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// culprit names the spread input without which a stranded node would get a host, if there is one.
func (c *check) culprit(hosts network.Hosts, live network.Snapshot, nodes []placement.Node, stranded int) string {
	isOurs := func(selector *metav1.LabelSelector) bool {
		return selector != nil && len(selector.MatchExpressions) == 0 && maps.Equal(selector.MatchLabels, c.Live.Selector())
	}
	fitsAfter := func(drop func(*corev1.PodSpec)) bool {
		relaxed := func(pod *corev1.Pod) *corev1.Pod {
			pod = pod.DeepCopy()
			drop(&pod.Spec)
			return pod
		}
		live, nodes := live, slices.Clone(nodes)
		live.Pods = maps.Clone(live.Pods)
		for name, pod := range live.Pods {
			live.Pods[name] = relaxed(pod)
		}
		for i := range nodes {
			nodes[i].Pod = relaxed(nodes[i].Pod)
		}
		return !plan.Strands(c.plan.Forecast(hosts, live, nodes)[stranded])
	}
	hostTerm := func(spec *corev1.PodSpec) {
		if spec.Affinity != nil && spec.Affinity.PodAntiAffinity != nil {
			terms := &spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
			*terms = slices.DeleteFunc(*terms, func(term corev1.PodAffinityTerm) bool {
				return term.TopologyKey == corev1.LabelHostname && isOurs(term.LabelSelector)
			})
		}
	}
	zoneConstraint := func(spec *corev1.PodSpec) {
		spec.TopologySpreadConstraints = slices.DeleteFunc(spec.TopologySpreadConstraints, func(constraint corev1.TopologySpreadConstraint) bool {
			return constraint.TopologyKey == corev1.LabelTopologyZone && isOurs(constraint.LabelSelector)
		})
	}
	switch {
	case c.anyInstance(func(i Instance) bool { return i.HostsRequired }) && fitsAfter(hostTerm):
		return "spreadHostsRequired"
	case c.anyInstance(func(i Instance) bool { return i.ZonesRequired }) && fitsAfter(zoneConstraint):
		return "spreadZonesRequired"
	}
	return ""
}
