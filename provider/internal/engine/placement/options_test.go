package placement

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func term(key string, labels map[string]string) corev1.PodAffinityTerm {
	return corev1.PodAffinityTerm{TopologyKey: key, LabelSelector: &metav1.LabelSelector{MatchLabels: labels}}
}

func app(name string) map[string]string {
	return map[string]string{"app": name}
}

func affinityOf(pod *corev1.Pod) *corev1.Affinity {
	if pod.Spec.Affinity == nil {
		pod.Spec.Affinity = &corev1.Affinity{PodAffinity: &corev1.PodAffinity{}, PodAntiAffinity: &corev1.PodAntiAffinity{}}
	}
	return pod.Spec.Affinity
}

func avoiding(key string, labels map[string]string, edits ...func(*corev1.PodAffinityTerm)) option {
	return func(pod *corev1.Pod) {
		added := term(key, labels)
		for _, edit := range edits {
			edit(&added)
		}
		terms := &affinityOf(pod).PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, added)
	}
}

func joining(key string, labels map[string]string) option {
	return func(pod *corev1.Pod) {
		terms := &affinityOf(pod).PodAffinity.RequiredDuringSchedulingIgnoredDuringExecution
		*terms = append(*terms, term(key, labels))
	}
}

var required = avoiding(hostname, networkLabels)

func zonesRequired(edits ...func(*corev1.TopologySpreadConstraint)) option {
	return func(pod *corev1.Pod) {
		constraint := corev1.TopologySpreadConstraint{
			TopologyKey:       zone,
			MaxSkew:           1,
			WhenUnsatisfiable: corev1.DoNotSchedule,
			NodeTaintsPolicy:  new(corev1.NodeInclusionPolicyHonor),
			LabelSelector:     &metav1.LabelSelector{MatchLabels: networkLabels},
		}
		for _, edit := range edits {
			edit(&constraint)
		}
		pod.Spec.TopologySpreadConstraints = append(pod.Spec.TopologySpreadConstraints, constraint)
	}
}

func asking(pairs ...string) option {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Requests = quantities(pairs...) }
}

func cpu(amount string) option {
	return asking("cpu", amount)
}

func selecting(key, value string) option {
	return func(pod *corev1.Pod) { pod.Spec.NodeSelector = map[string]string{key: value} }
}

func tolerating(key string) option {
	return func(pod *corev1.Pod) {
		pod.Spec.Tolerations = append(pod.Spec.Tolerations, corev1.Toleration{Key: key, Operator: corev1.TolerationOpExists})
	}
}

func labelled(key, value string) option {
	return func(pod *corev1.Pod) { pod.Labels[key] = value }
}

func inNamespace(name string) option {
	return func(pod *corev1.Pod) { pod.Namespace = name }
}

func listening(port corev1.ContainerPort) option {
	return func(pod *corev1.Pod) { pod.Spec.Containers[0].Ports = append(pod.Spec.Containers[0].Ports, port) }
}

func mounts(claim string) option {
	return func(pod *corev1.Pod) {
		source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim}}
		pod.Spec.Volumes = append(pod.Spec.Volumes, corev1.Volume{Name: "data", VolumeSource: source})
	}
}

func terminating(pod *corev1.Pod) {
	pod.DeletionTimestamp = new(metav1.Now())
}

func spec(edit func(*corev1.PodSpec)) option {
	return func(pod *corev1.Pod) { edit(&pod.Spec) }
}
