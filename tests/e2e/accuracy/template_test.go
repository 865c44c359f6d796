package accuracy

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	hostname = corev1.LabelHostname
	zone     = corev1.LabelTopologyZone
)

// A feature is one thing that a pod template asks of the scheduler.
type feature = func(*corev1.Pod)

func networkLabels() map[string]string {
	return map[string]string{"role": "node", "network": "preview"}
}

func newPod(name, namespace string, labels map[string]string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: labels},
		Spec: corev1.PodSpec{
			Containers: []corev1.Container{{Name: "main", Image: "registry.test/node:1"}},
			Affinity:   &corev1.Affinity{PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}},
		},
	}
}

func nodePod(name, version string, template []feature) *corev1.Pod {
	pod := newPod(name, namespace, networkLabels())
	pod.Labels["version"] = version
	for _, add := range template {
		add(pod)
	}
	return pod
}

func (d dice) template(required bool) []feature {
	var features []feature
	if required {
		features = append(features, avoid(term(hostname, networkLabels())))
	}
	for _, option := range []struct {
		percent int
		make    func() feature
	}{
		{55, d.requests}, {12, d.limitsOnly}, {10, d.initContainer}, {12, d.hostPort}, {15, d.hostSelection}, {35, d.toleration},
		{22, d.zonesRequired}, {10, d.ownSpread}, {10, d.ownAntiAffinity}, {7, d.affinity},
	} {
		if d.percent(option.percent) {
			features = append(features, option.make())
		}
	}
	return features
}

func (d dice) requests() feature {
	cpu, memory := oneOf(d, "500m", "1", "2", "3500m"), oneOf(d, "1Gi", "2Gi", "6Gi")
	return func(pod *corev1.Pod) {
		pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{
			Requests: corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory)},
		}
	}
}

func (d dice) limitsOnly() feature {
	limits := oneOf(d, corev1.ResourceList{gpu: resource.MustParse("1")}, corev1.ResourceList{"cpu": resource.MustParse("3")})
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources = corev1.ResourceRequirements{Limits: limits} }
}

func (d dice) initContainer() feature {
	container := corev1.Container{Name: "init", Image: "registry.test/node:1"}
	container.Resources.Requests = corev1.ResourceList{"cpu": resource.MustParse(oneOf(d, "1", "3"))}
	if d.percent(50) {
		container.RestartPolicy = new(corev1.ContainerRestartPolicyAlways)
	}
	return func(pod *corev1.Pod) { pod.Spec.InitContainers = []corev1.Container{container} }
}

func (d dice) hostPort() feature {
	port := corev1.ContainerPort{ContainerPort: 9000, Protocol: oneOf(d, "", "", corev1.ProtocolTCP, corev1.ProtocolUDP)}
	hostNetwork := d.percent(30)
	if !hostNetwork {
		port.HostPort, port.HostIP = 9000, oneOf(d, "", "", "127.0.0.1", "127.0.0.2")
	}
	return func(pod *corev1.Pod) {
		pod.Spec.HostNetwork, pod.Spec.Containers[0].Ports = hostNetwork, []corev1.ContainerPort{port}
	}
}

func (d dice) hostSelection() feature {
	if d.percent(50) {
		return func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{"disk": "ssd"} }
	}
	selector := hostsWith(zone, oneOf(d, corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn), oneOf(d, zones[:2]...))
	return func(pod *corev1.Pod) {
		pod.Spec.Affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: selector}
	}
}

func (d dice) toleration() feature {
	toleration := oneOf(d,
		corev1.Toleration{Key: "dedicated", Operator: corev1.TolerationOpExists},
		corev1.Toleration{Key: "dedicated", Value: "batch", Effect: corev1.TaintEffectNoSchedule},
		corev1.Toleration{Key: corev1.TaintNodeUnschedulable, Operator: corev1.TolerationOpExists})
	return func(pod *corev1.Pod) { pod.Spec.Tolerations = append(pod.Spec.Tolerations, toleration) }
}

func (dice) zonesRequired() feature {
	return spread(corev1.TopologySpreadConstraint{TopologyKey: zone, MaxSkew: 1, NodeTaintsPolicy: new(corev1.NodeInclusionPolicyHonor)})
}

func (d dice) ownSpread() feature {
	return spread(corev1.TopologySpreadConstraint{
		TopologyKey:        oneOf(d, hostname, zone),
		MaxSkew:            oneOf[int32](d, 1, 1, 2),
		MinDomains:         oneOf(d, nil, nil, new(int32(3))),
		NodeAffinityPolicy: oneOf(d, nil, new(corev1.NodeInclusionPolicyIgnore)),
		MatchLabelKeys:     oneOf(d, nil, []string{"version"}),
	})
}

// spread replaces a constraint on the same key, since a pod may have only one.
func spread(constraint corev1.TopologySpreadConstraint) feature {
	constraint.WhenUnsatisfiable, constraint.LabelSelector = corev1.DoNotSchedule, &metav1.LabelSelector{MatchLabels: networkLabels()}
	return func(pod *corev1.Pod) {
		others := slices.DeleteFunc(pod.Spec.TopologySpreadConstraints, func(other corev1.TopologySpreadConstraint) bool {
			return other.TopologyKey == constraint.TopologyKey
		})
		pod.Spec.TopologySpreadConstraints = append(others, constraint)
	}
}

func (d dice) ownAntiAffinity() feature {
	if d.percent(50) {
		return avoid(d.anyNamespaces(term(oneOf(d, hostname, hostname, zone), map[string]string{"app": "db"})))
	}
	peers := term(oneOf(d, hostname, hostname, zone), networkLabels())
	if d.percent(70) {
		peers.MatchLabelKeys = []string{"version"}
	} else {
		peers.MismatchLabelKeys = []string{"version"}
	}
	return avoid(peers)
}

func (d dice) affinity() feature {
	joined := oneOf(d, term(zone, networkLabels()), d.anyNamespaces(term(oneOf(d, hostname, zone), map[string]string{"app": "cache"})))
	return func(pod *corev1.Pod) {
		terms := &pod.Spec.Affinity.PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, joined)
	}
}

func (d dice) anyNamespaces(term corev1.PodAffinityTerm) corev1.PodAffinityTerm {
	switch d.IntN(4) {
	case 0:
		term.Namespaces = []string{namespace, otherNamespace}
	case 1:
		term.NamespaceSelector = &metav1.LabelSelector{}
	case 2:
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": oneOf(d, namespace, otherNamespace)}}
	}
	return term
}

func avoid(term corev1.PodAffinityTerm) feature {
	return func(pod *corev1.Pod) {
		terms := &pod.Spec.Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, term)
	}
}

func term(key string, labels map[string]string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: labels}}
}

func hostsWith(key string, operator corev1.NodeSelectorOperator, value string) *corev1.NodeSelector {
	requirement := corev1.NodeSelectorRequirement{Key: key, Operator: operator, Values: []string{value}}
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{requirement}}}}
}
