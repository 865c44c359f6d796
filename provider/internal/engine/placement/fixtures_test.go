package placement

import (
	"fmt"
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	namespace = "chain"
	hostname  = corev1.LabelHostname
	zone      = corev1.LabelTopologyZone
	gpu       = "example.com/gpu"
)

var networkLabels = map[string]string{"role": "node", "network": "preview"}

// world is a cluster and a wanted network. Its hosts are host-1, host-2 and so on, each with 4 CPUs.
type world struct {
	Cluster
	nodes []Node
}

type option = func(*corev1.Pod)

func hosts(count int) *world {
	w := &world{}
	for i := range count {
		name := fmt.Sprint("host-", i+1)
		w.Hosts = append(w.Hosts, &corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{hostname: name}},
			Status: corev1.NodeStatus{
				Allocatable: quantities("cpu", "4", "memory", "16Gi", "pods", "110"),
				Conditions:  []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}},
			},
		})
	}
	return w
}

func hostsIn(zones ...string) *world {
	w := hosts(len(zones))
	for i, name := range zones {
		w.label(i+1, zone, name)
	}
	return w
}

func quantities(pairs ...string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range slices.Chunk(pairs, 2) {
		list[corev1.ResourceName(pair[0])] = resource.MustParse(pair[1])
	}
	return list
}

func (w *world) label(host int, key, value string) *world {
	w.Hosts[host-1].Labels[key] = value
	return w
}

func (w *world) taint(host int, key string, effect corev1.TaintEffect) *world {
	w.Hosts[host-1].Spec.Taints = append(w.Hosts[host-1].Spec.Taints, corev1.Taint{Key: key, Value: "yes", Effect: effect})
	return w
}

func (w *world) cordon(host int) *world {
	w.Hosts[host-1].Spec.Unschedulable = true
	return w
}

func (w *world) kill(host int) *world {
	w.Hosts[host-1].Status.Conditions[0].Status = corev1.ConditionUnknown
	return w.taint(host, corev1.TaintNodeUnreachable, corev1.TaintEffectNoSchedule)
}

func (w *world) offer(host int, name, amount string) *world {
	maps.Copy(w.Hosts[host-1].Status.Allocatable, quantities(name, amount))
	return w
}

// newPod is Pending on host 0.
func newPod(name string, host int, labels map[string]string, options []option) *corev1.Pod {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, Namespace: namespace, Labels: maps.Clone(labels)},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "main"}}},
	}
	if host > 0 {
		pod.Spec.NodeName = fmt.Sprint("host-", host)
	}
	for _, apply := range options {
		apply(pod)
	}
	return pod
}

// running adds a present pod of the network.
func (w *world) running(name string, host int, options ...option) *world {
	w.Pods = append(w.Pods, newPod(name, host, networkLabels, options))
	return w
}

func (w *world) pending(name string, options ...option) *world {
	return w.running(name, 0, options...)
}

// other adds a pod of another workload, labelled app=name.
func (w *world) other(name string, host int, options ...option) *world {
	w.Pods = append(w.Pods, newPod(name, host, map[string]string{"app": name}, options))
	return w
}

// want adds a node, which mounts the claim data-NAME if there is one.
func (w *world) want(action Action, name string, options ...option) *world {
	if slices.ContainsFunc(w.Claims, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == "data-"+name }) {
		options = append(options, mounts("data-"+name))
	}
	w.nodes = append(w.nodes, Node{Pod: newPod(name, 0, networkLabels, options), Action: action})
	return w
}

// all wants every present pod of the network with the same options.
func (w *world) all(action Action, options ...option) *world {
	for _, pod := range w.Pods {
		if pod.Labels["role"] == "node" {
			w.want(action, pod.Name, options...)
		}
	}
	return w
}

// volume binds the claim data-NODE to a volume that hosts with the label can mount.
func (w *world) volume(node, key, value string) *world {
	volume := newVolume("pv-"+node, key, value)
	w.Volumes = append(w.Volumes, volume)
	w.Claims = append(w.Claims, &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data-" + node, Namespace: namespace},
		Spec:       corev1.PersistentVolumeClaimSpec{VolumeName: volume.Name},
	})
	return w
}

func newVolume(name, key, value string) *corev1.PersistentVolume {
	return &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec:       corev1.PersistentVolumeSpec{NodeAffinity: &corev1.VolumeNodeAffinity{Required: hostsWith(key, value)}},
	}
}

func hostsWith(key string, values ...string) *corev1.NodeSelector {
	return &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
		MatchExpressions: []corev1.NodeSelectorRequirement{{Key: key, Operator: corev1.NodeSelectorOpIn, Values: values}},
	}}}
}

// class adds the default class, which provisions in the given zones, or not at all if there are none.
func (w *world) class(zones ...string) *world {
	class := &storagev1.StorageClass{
		ObjectMeta:  metav1.ObjectMeta{Name: "disk", Annotations: map[string]string{defaultClassAnnotation: "true"}},
		Provisioner: noProvisioner,
	}
	if len(zones) > 0 {
		class.Provisioner = "disks.example.com"
		class.AllowedTopologies = []corev1.TopologySelectorTerm{{
			MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zone, Values: zones}},
		}}
	}
	w.Classes = append(w.Classes, class)
	return w
}

func (w *world) unclaimed(host int, size string) *world {
	volume := newVolume(fmt.Sprint("pv-", len(w.Volumes)), hostname, w.Hosts[host-1].Name)
	volume.Spec.StorageClassName, volume.Spec.Capacity = "disk", quantities("storage", size)
	volume.Status.Phase = corev1.VolumeAvailable
	w.Volumes = append(w.Volumes, volume)
	return w
}

// withNewClaim starts a node whose claim of 10Gi has yet to be made.
func (w *world) withNewClaim(name string) *world {
	w.want(Start, name, mounts("data-"+name))
	claim := &corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: "data-" + name}}
	claim.Spec.Resources.Requests = quantities("storage", "10Gi")
	w.nodes[len(w.nodes)-1].Claims = []*corev1.PersistentVolumeClaim{claim}
	return w
}

func (w *world) edit(change func(*world)) *world {
	change(w)
	return w
}

// forecast also checks that trimming changes nothing, and that the forecast leaves its input alone.
func (w *world) forecast(t *testing.T) map[string]Outcome {
	t.Helper()
	before := fmt.Sprint(w.Cluster, w.nodes)
	outcomes := Forecast(w.Cluster, w.nodes)
	require.Equal(t, before, fmt.Sprint(w.Cluster, w.nodes))
	require.Equal(t, outcomes, Forecast(w.trimmed(), w.nodes))
	require.Len(t, outcomes, len(w.nodes))
	byName := map[string]Outcome{}
	for i, outcome := range outcomes {
		require.Equal(t, w.nodes[i].Pod.Name, outcome.Node)
		byName[outcome.Node] = outcome
	}
	return byName
}

func (w *world) trimmed() Cluster {
	c := w.Cluster
	c.Hosts, c.Pods = nil, nil
	for _, host := range w.Hosts {
		c.Hosts = append(c.Hosts, TrimHost(host))
	}
	trim := PodTrimmer()
	for _, pod := range w.Pods {
		c.Pods = append(c.Pods, trim(pod))
	}
	return c
}

// troubles maps each node that is not plainly placed to a word for what becomes of it.
type troubles = map[string]string

const (
	refused      = "stranded and displaced"
	staysPending = "stranded"
	atRisk       = "at risk"
	heldUp       = "held up"
)

type scenario struct {
	name  string
	world *world
	want  troubles
}

func check(t *testing.T, scenarios []scenario) {
	t.Helper()
	for _, s := range scenarios {
		t.Run(s.name, func(t *testing.T) {
			var got troubles
			outcomes := s.world.forecast(t)
			for name, outcome := range outcomes {
				if trouble := troubleOf(outcome); trouble != "" {
					require.NotEmpty(t, outcome.Cause)
					if got == nil {
						got = troubles{}
					}
					got[name] = trouble
				}
			}
			require.Equal(t, s.want, got, "%+v", outcomes)
		})
	}
}

func troubleOf(outcome Outcome) string {
	switch {
	case outcome.Verdict == Stranded && outcome.Displaced:
		return refused
	case outcome.Verdict == Stranded:
		return staysPending
	case outcome.Verdict == AtRisk:
		return atRisk
	case outcome.HeldUp:
		return heldUp
	}
	return ""
}
