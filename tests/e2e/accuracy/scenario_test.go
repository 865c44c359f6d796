package accuracy

import (
	"fmt"
	"math/rand/v2"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

const (
	namespace      = "chain"
	otherNamespace = "web"
	gpu            = "example.com/gpu"
	// eastClass provisions in one zone only; the volumes of manualClass are made by hand.
	eastClass   = "east-only"
	manualClass = "manual"
)

var zones = []string{"east", "west", "north"}

// scenario is a cluster, and an update to a network that runs on it.
type scenario struct {
	dice
	seed           int
	hosts          []cluster.Host
	cordoned, dead []string
	// pods exist before the update. Those with no nodeName are left to the scheduler.
	pods    []*corev1.Pod
	volumes []*corev1.PersistentVolume
	claims  []*corev1.PersistentVolumeClaim
	nodes   []placement.Node
}

type dice struct{ *rand.Rand }

func (d dice) percent(chance int) bool { return d.IntN(100) < chance }

func oneOf[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

func newScenario(seed int) *scenario {
	s := &scenario{dice: dice{rand.New(rand.NewPCG(uint64(seed), 0))}, seed: seed}
	s.addHosts()
	s.addOtherWorkloads()
	s.addNetwork()
	return s
}

// name keeps a scenario's objects apart from those of the last one, which may still be going away.
func (s *scenario) name(kind string, number int) string {
	return fmt.Sprintf("s%d-%s-%d", s.seed, kind, number)
}

func (s *scenario) addHosts() {
	used := zones[:oneOf(s.dice, 1, 2, 2, 3, 3)]
	for i := range 3 + s.IntN(5) {
		host := cluster.Host{Name: s.name("host", i), Capacity: map[corev1.ResourceName]string{
			"cpu": oneOf(s.dice, "4", "6", "8"), "memory": oneOf(s.dice, "8Gi", "16Gi"), "pods": oneOf(s.dice, "2", "110", "110", "110", "110"),
			gpu: oneOf(s.dice, "0", "1", "1", "2"),
		}}
		if s.percent(96) {
			host.Zone = used[i%len(used)]
		}
		if s.percent(75) {
			host.Labels = map[string]string{"disk": "ssd"}
		}
		switch roll := s.IntN(100); {
		case roll < 12:
			effect := oneOf(s.dice, corev1.TaintEffectNoSchedule, corev1.TaintEffectNoExecute, corev1.TaintEffectPreferNoSchedule)
			host.Taints = []corev1.Taint{{Key: "dedicated", Value: "batch", Effect: effect}}
		case roll < 17:
			s.cordoned = append(s.cordoned, host.Name)
		case roll < 22:
			s.dead = append(s.dead, host.Name)
		}
		s.hosts = append(s.hosts, host)
	}
}

func (s *scenario) addOtherWorkloads() {
	for i := range s.IntN(7) {
		labels := map[string]string{"app": oneOf(s.dice, "db", "cache", "cache")}
		pod := newPod(s.name("other", i), oneOf(s.dice, namespace, otherNamespace), labels)
		pod.Spec.NodeName = oneOf(s.dice, s.hosts...).Name
		pod.Spec.Containers[0].Resources.Requests = corev1.ResourceList{
			"cpu": resource.MustParse(oneOf(s.dice, "100m", "1", "2500m")), "memory": resource.MustParse(oneOf(s.dice, "1Gi", "5Gi")),
		}
		if s.percent(20) {
			s.hostPort()(pod)
		}
		if s.percent(15) {
			avoid(s.anyNamespaces(term(oneOf(s.dice, hostname, hostname, hostname, zone), networkLabels())))(pod)
		}
		s.addPod(pod)
	}
}

func (s *scenario) addNetwork() {
	wasRequired := s.percent(30)
	before, after := s.template(wasRequired), s.template(s.percent(60))
	if s.percent(25) {
		after = slices.Concat(before, s.template(s.percent(40)))
	}
	pinning := oneOf(s.dice, nil, nil, nil, onHost, inZone, labelledWithZone)
	free := slices.Clone(s.hosts)
	s.Shuffle(len(free), func(i, j int) { free[i], free[j] = free[j], free[i] })

	for i := range 2 + s.IntN(4) {
		name, wanted := s.name("node", i), after
		if s.percent(15) {
			wanted = slices.Concat(after, s.template(s.percent(30)))
		}
		present := nodePod(name, "1", before)
		node := placement.Node{Pod: nodePod(name, "2", wanted), Action: placement.Restart}
		host := oneOf(s.dice, s.hosts...)
		if len(free) > 0 && (wasRequired || s.percent(65)) {
			host = free[0]
		}
		present.Spec.NodeName = host.Name

		switch {
		case s.percent(15):
			present, node.Action = nil, placement.Start
			s.addNewClaim(&node)
		case wasRequired && len(free) == 0 || s.percent(4):
			present.Spec.NodeName, node.Action = "", oneOf(s.dice, placement.Keep, placement.Start)
		case slices.Contains(s.dead, host.Name) || s.percent(15):
			node.Action = oneOf(s.dice, placement.Keep, placement.Keep, placement.Start)
		}
		if present != nil {
			if pinning != nil {
				s.addBoundClaim(name, host, pinning, present, node.Pod)
			}
			free = slices.DeleteFunc(free, func(h cluster.Host) bool { return h.Name == present.Spec.NodeName })
			s.addPod(present)
			if node.Action == placement.Keep {
				node.Pod = present.DeepCopy()
				node.Pod.Spec.NodeName = ""
			}
		}
		s.nodes = append(s.nodes, node)
	}
}

// addPod drops a port that may be taken on the pod's host. A kubelet would refuse such a pod, so the scheduler does not
// count a port's holders, and would think it free when either had gone.
func (s *scenario) addPod(pod *corev1.Pod) {
	if pod.Spec.NodeName != "" && slices.ContainsFunc(s.pods, func(other *corev1.Pod) bool {
		return other.Spec.NodeName == pod.Spec.NodeName && len(other.Spec.Containers[0].Ports) > 0
	}) {
		pod.Spec.Containers[0].Ports = nil
	}
	s.pods = append(s.pods, pod)
}

type pinning = func(*corev1.PersistentVolume, cluster.Host)

func onHost(volume *corev1.PersistentVolume, host cluster.Host) {
	volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: hostsWith(hostname, corev1.NodeSelectorOpIn, host.Name)}
}

func inZone(volume *corev1.PersistentVolume, host cluster.Host) {
	if host.Zone != "" {
		volume.Spec.NodeAffinity = &corev1.VolumeNodeAffinity{Required: hostsWith(zone, corev1.NodeSelectorOpIn, host.Zone)}
	}
}

func labelledWithZone(volume *corev1.PersistentVolume, host cluster.Host) {
	if host.Zone != "" {
		volume.Labels = map[string]string{corev1.LabelFailureDomainBetaZone: host.Zone}
	}
}

func (s *scenario) addBoundClaim(node string, host cluster.Host, pin pinning, pods ...*corev1.Pod) {
	volume, claim := s.addVolume(""), newClaim(node, "")
	pin(volume, host)
	claim.Spec.VolumeName = volume.Name
	s.claims = append(s.claims, claim)
	for _, pod := range pods {
		mount(pod, claim)
	}
}

func (s *scenario) addNewClaim(node *placement.Node) {
	class := oneOf(s.dice, "", "", eastClass, manualClass)
	if class == "" {
		return
	}
	node.Claims = []*corev1.PersistentVolumeClaim{newClaim(node.Pod.Name, class)}
	mount(node.Pod, node.Claims[0])
	if class == manualClass {
		for range s.IntN(4) {
			onHost(s.addVolume(manualClass), oneOf(s.dice, s.hosts...))
		}
	}
}

func (s *scenario) addVolume(class string) *corev1.PersistentVolume {
	name := s.name("volume", len(s.volumes))
	s.volumes = append(s.volumes, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:       class,
			Capacity:               corev1.ResourceList{"storage": resource.MustParse("1Gi")},
			AccessModes:            []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			PersistentVolumeSource: corev1.PersistentVolumeSource{CSI: &corev1.CSIPersistentVolumeSource{Driver: "volumes.test", VolumeHandle: name}},
		},
	})
	return s.volumes[len(s.volumes)-1]
}

func newClaim(node, class string) *corev1.PersistentVolumeClaim {
	return &corev1.PersistentVolumeClaim{
		ObjectMeta: metav1.ObjectMeta{Name: "data-" + node, Namespace: namespace},
		Spec: corev1.PersistentVolumeClaimSpec{
			StorageClassName: &class,
			AccessModes:      []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			Resources:        corev1.VolumeResourceRequirements{Requests: corev1.ResourceList{"storage": resource.MustParse("1Gi")}},
		},
	}
}

func mount(pod *corev1.Pod, claim *corev1.PersistentVolumeClaim) {
	source := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: claim.Name}}
	pod.Spec.Volumes = []corev1.Volume{{Name: "data", VolumeSource: source}}
}
