package placement

import (
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

var aPending, aRefused = troubles{"a": staysPending}, troubles{"a": refused}

func TestEligibility(t *testing.T) {
	notLinux := func(pod *corev1.Pod) {
		affinityOf(pod).NodeAffinity = &corev1.NodeAffinity{RequiredDuringSchedulingIgnoredDuringExecution: hostsWith("os", "windows")}
	}
	check(t, []scenario{
		{"a node cannot return to its cordoned host", hosts(1).cordon(1).running("a", 1).all(Restart), aRefused},
		{"unless it tolerates that", hosts(1).cordon(1).running("a", 1).all(Restart, tolerating(corev1.TaintNodeUnschedulable)), nil},
		{"a dead host is out whatever is tolerated", hosts(1).kill(1).want(Start, "a", tolerating("")), aPending},
		{"a NoExecute taint forbids", hosts(1).taint(1, "x", corev1.TaintEffectNoExecute).want(Start, "a"), aPending},
		{"a PreferNoSchedule taint does not", hosts(1).taint(1, "x", corev1.TaintEffectPreferNoSchedule).want(Start, "a"), nil},
		{"dropping a toleration strands",
			hosts(1).taint(1, "x", corev1.TaintEffectNoSchedule).running("a", 1, tolerating("x")).all(Restart), aRefused},
		{"a node selector must match", hosts(1).want(Start, "a", selecting("disk", "ssd")), aPending},
		{"node affinity must match", hosts(1).label(1, "os", "linux").want(Start, "a", notLinux), aPending},
	})
}

func TestRoom(t *testing.T) {
	limit := func(pairs ...string) option {
		return func(pod *corev1.Pod) { pod.Spec.Containers[0].Resources.Limits = quantities(pairs...) }
	}
	setUp := func(policy *corev1.ContainerRestartPolicy) option {
		container := corev1.Container{RestartPolicy: policy, Resources: corev1.ResourceRequirements{Requests: quantities("cpu", "3")}}
		return spec(func(s *corev1.PodSpec) { s.InitContainers = []corev1.Container{container} })
	}
	podLimit := spec(func(s *corev1.PodSpec) { s.Resources = &corev1.ResourceRequirements{Limits: quantities("cpu", "5")} })
	shrinking := func(pod *corev1.Pod) {
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: "main", AllocatedResources: quantities("cpu", "4")}}
	}
	check(t, []scenario{
		{"a node's old pod frees its share", hosts(1).running("a", 1, cpu("4")).all(Restart, cpu("4")), nil},
		{"a thousandth of a CPU too much is too much", hosts(1).other("x", 1, cpu("1")).want(Start, "a", cpu("3001m")), aPending},
		{"memory counts", hosts(1).other("x", 1, asking("memory", "10Gi")).want(Start, "a", asking("memory", "7Gi")), aPending},
		{"an overfull host takes a pod that asks for nothing", hosts(1).other("x", 1, cpu("5")).want(Start, "a"), nil},
		{"extended resources count",
			hosts(2).offer(1, gpu, "1").want(Start, "b", limit(gpu, "1")).want(Start, "a", limit(gpu, "1")), aPending},
		{"the number of pods is limited", hosts(1).offer(1, "pods", "1").other("x", 1).want(Start, "a"), aPending},
		{"nodes may fill a host to its last CPU and its last pod",
			hosts(1).offer(1, "pods", "2").running("a", 1, cpu("2")).running("b", 1, cpu("2")).
				want(Restart, "a", cpu("1")).want(Restart, "b", cpu("1"), setUp(nil)), nil},
		{"a limit stands for a missing request", hosts(1).want(Start, "a", limit("cpu", "5")), aPending},
		{"but not for a request of zero", hosts(1).want(Start, "a", limit("cpu", "5"), cpu("0")), nil},
		{"a pod's own limit stands for a missing request", hosts(1).want(Start, "a", podLimit), aPending},
		{"but not for its containers' requests", hosts(1).want(Start, "a", podLimit, cpu("1")), nil},
		{"an init container is over before the others start", hosts(1).want(Start, "a", cpu("2"), setUp(nil)), nil},
		{"a sidecar is not", hosts(1).want(Start, "a", cpu("2"), setUp(new(corev1.ContainerRestartPolicyAlways))), aPending},
		{"a pod that is being resized holds the larger amount", hosts(1).other("x", 1, cpu("1"), shrinking).want(Start, "a", cpu("1")), aPending},
	})
}

func TestHostPorts(t *testing.T) {
	port := func(address string, protocol corev1.Protocol) option {
		return listening(corev1.ContainerPort{HostPort: 80, HostIP: address, Protocol: protocol})
	}
	inside, hostNetwork := listening(corev1.ContainerPort{ContainerPort: 80}), spec(func(s *corev1.PodSpec) { s.HostNetwork = true })
	check(t, []scenario{
		{"a port is taken once", hosts(1).other("x", 1, port("", "TCP")).want(Start, "a", port("", "")), aPending},
		{"and stays taken while any holder is left",
			hosts(1).other("x", 1, port("", "")).running("a", 1, port("", "")).all(Restart, port("10.0.0.2", "")), aRefused},
		{"protocols are apart", hosts(1).other("x", 1, port("", "UDP")).want(Start, "a", port("", "")), nil},
		{"addresses are apart", hosts(1).other("x", 1, port("10.0.0.1", "")).want(Start, "a", port("10.0.0.2", "")), nil},
		{"every address includes each", hosts(1).other("x", 1, port("", "")).want(Start, "a", port("10.0.0.2", "")), aPending},
		{"a container's port is its own", hosts(1).other("x", 1, port("", "")).want(Start, "a", inside), nil},
		{"except on the host's network", hosts(1).want(Start, "b", inside, hostNetwork).want(Start, "a", inside, hostNetwork), aPending},
	})
}

func TestAffinityTerms(t *testing.T) {
	web := inNamespace("web")
	named := func(term *corev1.PodAffinityTerm) { term.Namespaces = []string{namespace} }
	team := func(term *corev1.PodAffinityTerm) {
		term.NamespaceSelector = &metav1.LabelSelector{MatchLabels: map[string]string{"team": "ops"}}
	}
	ofOps := func(w *world) {
		w.Namespaces = []*corev1.Namespace{{ObjectMeta: metav1.ObjectMeta{Name: namespace, Labels: map[string]string{"team": "ops"}}}}
	}
	same := func(key string) option {
		return avoiding(hostname, networkLabels, func(term *corev1.PodAffinityTerm) { term.MatchLabelKeys = []string{key} })
	}
	otherVersion := avoiding(hostname, networkLabels, func(term *corev1.PodAffinityTerm) { term.MismatchLabelKeys = []string{"version"} })
	v1, v2, revision := labelled("version", "1"), labelled("version", "2"), appsv1.StatefulSetRevisionLabel
	check(t, []scenario{
		{"another network's nodes do not repel", hosts(1).running("x", 1, labelled("network", "main")).want(Start, "a", required), nil},
		{"another workload's term repels", hosts(1).other("x", 1, avoiding(hostname, networkLabels)).want(Start, "a"), aPending},
		{"from a whole zone", hostsIn("east", "east").other("x", 1, avoiding(zone, networkLabels)).want(Start, "a"), aPending},
		{"but not from a host without the key", hosts(1).other("x", 1, avoiding(zone, networkLabels)).want(Start, "a"), nil},
		{"a term keeps to its own namespace", hosts(1).other("x", 1, web, avoiding(hostname, networkLabels)).want(Start, "a"), nil},
		{"unless it names others", hosts(1).other("x", 1, web, avoiding(hostname, networkLabels, named)).want(Start, "a"), aPending},
		{"or selects them", hosts(1).edit(ofOps).other("x", 1, web, avoiding(hostname, networkLabels, team)).want(Start, "a"), aPending},
		{"by labels that they have", hosts(1).other("x", 1, web, avoiding(hostname, networkLabels, team)).want(Start, "a"), nil},
		{"matchLabelKeys spares the old version, so only the second node is stranded",
			hosts(1).running("b", 1, v1).running("a", 1, v1).all(Restart, v2, same("version")), aRefused},
		{"and the old revision, though the new one has no name yet",
			hosts(1).running("n-0", 1, labelled(revision, "old")).running("n-1", 1, labelled(revision, "old")).all(Restart, same(revision)),
			troubles{"n-1": refused}},
		{"mismatchLabelKeys spares the same version", hosts(1).running("b", 1, v2).want(Start, "a", v2, otherVersion), nil},
		{"and no other", hosts(1).running("b", 1, v1).want(Start, "a", v2, otherVersion), aPending},
		{"affinity needs its pod", hosts(1).want(Start, "a", joining(hostname, app("db"))), aPending},
		{"in the same domain", hostsIn("east", "east").cordon(1).other("db", 1).want(Start, "a", joining(zone, app("db"))), nil},
		{"one pod must match all the terms",
			hosts(1).other("db", 1).other("cache", 1).want(Start, "a", joining(hostname, app("db")), joining(hostname, app("cache"))), aPending},
		{"the first node that attracts its like goes anywhere, and the rest follow",
			hostsIn("east", "west").want(Start, "b", required, joining(zone, networkLabels)).want(Start, "a", required, joining(zone, networkLabels)),
			aPending},
		{"a node waits for the node that it joins",
			hosts(1).want(Start, "a", joining(hostname, app("seed"))).want(Start, "b", labelled("app", "seed")), nil},
	})
}

func TestSpreadConstraints(t *testing.T) {
	type constraint = corev1.TopologySpreadConstraint
	lopsided := func() *world { return hostsIn("east", "west").running("b", 1).all(Keep) }
	tainted := func() *world { return lopsided().taint(2, "x", corev1.TaintEffectNoSchedule) }
	check(t, []scenario{
		{"a full zone holds the others back", lopsided().other("x", 2, cpu("4")).want(Start, "a", cpu("1"), zonesRequired()), aPending},
		{"unless the constraint is only a wish",
			lopsided().other("x", 2, cpu("4")).want(Start, "a", cpu("1"), zonesRequired(func(c *constraint) { c.WhenUnsatisfiable = corev1.ScheduleAnyway })),
			nil},
		{"a tainted zone does not count", tainted().want(Start, "a", zonesRequired()), nil},
		{"by default it does", tainted().want(Start, "a", zonesRequired(func(c *constraint) { c.NodeTaintsPolicy = nil })), aPending},
		{"a wider skew allows more",
			tainted().want(Start, "a", zonesRequired(func(c *constraint) { c.NodeTaintsPolicy, c.MaxSkew = nil, 2 })), nil},
		{"too few zones count as an empty one",
			tainted().want(Start, "a", zonesRequired(func(c *constraint) { c.MinDomains = new(int32(2)) })), aPending},
		{"a zone that the node does not select does not count", lopsided().want(Start, "a", selecting(zone, "east"), zonesRequired()), nil},
		{"a zone that its volume rules out does", lopsided().volume("a", zone, "east").want(Start, "a", zonesRequired()), aPending},
		{"a host with no zone is out", hosts(1).want(Start, "a", zonesRequired()), aPending},
		{"nodes that are not restarted yet count",
			hostsIn("east", "west").running("a", 1).running("b", 1).running("c", 2).running("d", 2).
				volume("a", zone, "east").volume("b", zone, "east").volume("c", zone, "west").volume("d", zone, "west").all(Restart, zonesRequired()),
			nil},
	})
}

func TestVolumes(t *testing.T) {
	labelledZones := func(key, zones string) func(*world) {
		return func(w *world) {
			w.Volumes[0].Spec.NodeAffinity, w.Volumes[0].Labels = nil, map[string]string{key: zones}
		}
	}
	eastIsOut := func() *world { return hostsIn("east", "west").cordon(1).running("a", 1).volume("a", zone, "east") }
	reserve := func(w *world) {
		w.Volumes[0].Spec.ClaimRef = &corev1.ObjectReference{Namespace: namespace, Name: "data-a"}
	}
	provisioningOnHost1 := func(w *world) {
		w.Claims[0].Spec.VolumeName, w.Claims[0].Annotations = "", map[string]string{"volume.kubernetes.io/selected-node": "host-1"}
	}
	ephemeral := spec(func(s *corev1.PodSpec) {
		source := &corev1.EphemeralVolumeSource{VolumeClaimTemplate: &corev1.PersistentVolumeClaimTemplate{}}
		s.Volumes = []corev1.Volume{{Name: "scratch", VolumeSource: corev1.VolumeSource{Ephemeral: source}}}
	})
	check(t, []scenario{
		{"a zonal volume moves within its zone",
			hostsIn("east", "east").running("a", 1).running("b", 1).volume("a", zone, "east").volume("b", zone, "east").all(Restart, required), nil},
		{"a zone label confines", eastIsOut().edit(labelledZones(zone, "east")).all(Restart), aRefused},
		{"so does the old label", eastIsOut().edit(labelledZones(corev1.LabelFailureDomainBetaZone, "east")).all(Restart), aRefused},
		{"a label may list several zones", eastIsOut().edit(labelledZones(corev1.LabelFailureDomainBetaZone, "east__west")).all(Restart), nil},
		{"a host with no zone mounts any", hosts(1).volume("a", zone, "").edit(labelledZones(zone, "east")).want(Start, "a"), nil},
		{"a volume that cannot be read confines nothing", eastIsOut().edit(func(w *world) { w.Volumes = nil }).all(Restart), nil},
		{"a claim that is being provisioned has its host", eastIsOut().class("east", "west").edit(provisioningOnHost1).all(Restart), aRefused},
		{"a new claim needs a zone that its class allows", hostsIn("east", "west").cordon(1).class("east").withNewClaim("a"), aPending},
		{"so does an ephemeral one", hostsIn("east", "west").cordon(1).class("east").want(Start, "a", ephemeral), aPending},
		{"or a volume that is waiting", hostsIn("east", "west").cordon(1).class("east").unclaimed(2, "10Gi").withNewClaim("a"), nil},
		{"a volume made by hand serves one claim", hosts(2).class().unclaimed(1, "10Gi").withNewClaim("b").withNewClaim("a"), aPending},
		{"and must be large enough", hosts(1).class().unclaimed(1, "9Gi").withNewClaim("a"), aPending},
		{"a reserved volume decides", hosts(2).cordon(1).class().unclaimed(1, "10Gi").unclaimed(2, "10Gi").edit(reserve).withNewClaim("a"), aPending},
		{"a class that is not there yet confines nothing", hosts(1).withNewClaim("a"), nil},
	})
}
