package placement

import (
	"testing"

	corev1 "k8s.io/api/core/v1"
)

func TestWhatIsNotModelledWarnsAndNeverRefuses(t *testing.T) {
	aAtRisk := troubles{"a": atRisk}
	class := func(name string) option { return spec(func(s *corev1.PodSpec) { s.PriorityClassName = name }) }
	high := spec(func(s *corev1.PodSpec) { s.PriorityClassName, s.Priority = "high", new(int32(1000)) })
	polite := spec(func(s *corev1.PodSpec) { s.PreemptionPolicy = new(corev1.PreemptNever) })
	volcano := spec(func(s *corev1.PodSpec) { s.SchedulerName = "volcano" })
	sandboxed := spec(func(s *corev1.PodSpec) { s.RuntimeClassName = new("sandbox") })
	overhead := spec(func(s *corev1.PodSpec) { s.Overhead = quantities("cpu", "1") })
	gated := spec(func(s *corev1.PodSpec) { s.SchedulingGates = []corev1.PodSchedulingGate{{Name: "quota"}} })
	devices := spec(func(s *corev1.PodSpec) { s.ResourceClaims = []corev1.PodResourceClaim{{Name: "gpu"}} })
	full := func(options ...option) *world { return hosts(1).other("x", 1, append(options, cpu("4"))...) }
	gpuHost := func() *world { return hosts(1).offer(1, gpu, "1").taint(1, gpu, corev1.TaintEffectNoSchedule) }
	check(t, []scenario{
		{"a node may preempt a lesser pod", full().running("a", 1).all(Restart, cpu("1"), class("unheard-of")), aAtRisk},
		{"but not an equal one", full(high).running("a", 1).all(Restart, cpu("1"), class("high")), aRefused},
		{"nor if it never preempts", full().running("a", 1).all(Restart, cpu("1"), class("high"), polite), aRefused},
		{"priority does not make hosts for a required term",
			hosts(1).other("x", 1).running("a", 1).running("b", 1).all(Restart, required, class("high")), aRefused},
		{"priority is no worry where there is room", hosts(1).other("x", 1).want(Start, "a", class("high")), nil},
		{"another scheduler may find a host", full().running("a", 1, volcano).all(Restart, cpu("1"), volcano), aAtRisk},
		{"or none", hosts(1).running("a", 1).all(Restart, volcano), aAtRisk},
		{"but has shown that it does", hosts(1).running("a", 1, volcano).all(Restart, volcano), nil},
		{"nodeName bypasses the scheduler",
			hosts(1).cordon(1).want(Start, "a", spec(func(s *corev1.PodSpec) { s.NodeName = "host-1" })), aAtRisk},
		{"a gate may stay shut", hosts(1).want(Start, "a", gated), aAtRisk},
		{"a new RuntimeClass may confine", hosts(1).running("a", 1).all(Restart, sandboxed), aAtRisk},
		{"or tolerate", hosts(1).taint(1, "sandbox", corev1.TaintEffectNoSchedule).want(Start, "a", sandboxed), aAtRisk},
		{"the same RuntimeClass tolerates the same",
			hosts(1).taint(1, "sandbox", corev1.TaintEffectNoSchedule).running("a", 1, sandboxed, tolerating("sandbox")).all(Restart, sandboxed), nil},
		{"and costs the same", hosts(1).running("a", 1, sandboxed, overhead).all(Restart, sandboxed, cpu("4")), aRefused},
		{"new resource claims may find no device", hosts(1).running("a", 1).all(Restart, devices), aAtRisk},
		{"the same ones have", hosts(1).running("a", 1, devices).all(Restart, devices), nil},
		{"asking for a resource may tolerate its taint", gpuHost().want(Start, "a", asking(gpu, "1")), aAtRisk},
		{"as it did before", gpuHost().running("a", 1, asking(gpu, "1"), tolerating(gpu)).all(Restart, asking(gpu, "1")), nil},
		{"a running node's claim may never come", hosts(1).running("a", 1).all(Restart, mounts("typo")), aAtRisk},
		{"a new node's claim may be on its way", hosts(1).want(Start, "a", mounts("shared")), nil},
	})
}
