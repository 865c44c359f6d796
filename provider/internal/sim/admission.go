package sim

import (
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

func cpusOf(spec *corev1.PodSpec) int64 { return spec.Containers[0].Resources.Requests.Cpu().Value() }

func cpus(count int64) corev1.ResourceList {
	return corev1.ResourceList{corev1.ResourceRequestsCPU: *resource.NewQuantity(count, resource.DecimalSI)}
}

func (w *world) usedCPUs() (used int64) {
	for _, pod := range w.pods {
		used += cpusOf(&pod.Spec)
	}
	for _, pod := range w.pulls {
		used += cpusOf(&pod.Spec)
	}
	return used
}

// hasRoom says whether the quota admits a pod, once some CPUs have been freed.
func (w *world) hasRoom(spec *corev1.PodSpec, freed int64) bool {
	return w.quota == 0 || cpusOf(spec) == 0 || w.usedCPUs()-freed+cpusOf(spec) <= w.quota
}

func (w *world) setQuota(limit int64) {
	w.quota, w.admissionChanged = limit, w.now
	w.poke(&w.setLoop, 400*time.Millisecond)
}

// shun changes the host that admission rules out. The operator deletes the pods that the old rule has left Pending.
func (w *world) shun(host string) {
	w.shunned, w.admissionChanged = host, w.now
	for _, node := range w.nodes {
		if pod := w.pods[node]; pod != nil && pod.Spec.NodeName == "" && shunnedBy(&pod.Spec) != "" {
			w.terminate(pod)
		}
	}
}

// admitted is a pod's spec as admission changes it.
func (w *world) admitted(spec corev1.PodSpec) corev1.PodSpec {
	if w.shunned != "" {
		affinity := ptr.Deref(spec.Affinity, corev1.Affinity{})
		affinity.NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: onHost(corev1.NodeSelectorOpNotIn, w.shunned)}
		spec.Affinity = &affinity
	}
	return spec
}

func onHost(operator corev1.NodeSelectorOperator, host string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: corev1.LabelHostname, Operator: operator, Values: []string{host}}},
	}}}
}

func shunnedBy(spec *corev1.PodSpec) string {
	if spec.Affinity == nil || spec.Affinity.NodeAffinity == nil {
		return ""
	}
	return spec.Affinity.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms[0].MatchExpressions[0].Values[0]
}

func (s *session) TryPods(ctx context.Context, pods ...*corev1.Pod) []cluster.Trial {
	trials := make([]cluster.Trial, len(pods))
	err := s.request(ctx, func() error {
		for i, pod := range pods {
			trials[i] = s.try(*pod)
		}
		return nil
	})
	if err != nil {
		return slices.Repeat([]cluster.Trial{{Err: err}}, len(pods))
	}
	return trials
}

func (w *world) try(pod corev1.Pod) cluster.Trial {
	if imageOf(&pod.Spec) == rejectedImage {
		return cluster.Trial{Err: &cluster.Rejection{Message: "a policy forbids this image"}}
	}
	pod.Spec = w.admitted(pod.Spec)
	trial := cluster.Trial{Admitted: &pod}
	if !w.hasRoom(&pod.Spec, 0) {
		trial.Excess = &quota.Excess{Quota: "compute", Requested: cpus(cpusOf(&pod.Spec)), Used: cpus(w.usedCPUs()), Limited: cpus(w.quota)}
	}
	return trial
}

func (s *session) Quotas(ctx context.Context, _ string) ([]*corev1.ResourceQuota, error) {
	if s.history.QuotasHidden {
		return nil, cluster.ErrNoRight
	}
	return read(ctx, s, func() []*corev1.ResourceQuota {
		if s.quota == 0 {
			return nil
		}
		return []*corev1.ResourceQuota{{ObjectMeta: metav1.ObjectMeta{Name: "compute"}, Status: corev1.ResourceQuotaStatus{Hard: cpus(s.quota), Used: cpus(s.usedCPUs())}}}
	})
}

func (s *session) TryClaim(ctx context.Context, _ *corev1.PersistentVolumeClaim) error {
	return s.request(ctx, func() error { return nil })
}
