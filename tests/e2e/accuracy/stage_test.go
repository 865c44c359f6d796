package accuracy

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	watchtools "k8s.io/client-go/tools/watch"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/tests/harness/cluster"
)

var (
	create     = metav1.CreateOptions{}
	everything = metav1.ListOptions{}
	atOnce     = *metav1.NewDeleteOptions(0)
)

// settling lets the scheduler's cache drop deleted pods before a rejected pod is tried again. Nothing tells when it has.
const settling = 200 * time.Millisecond

// stage is one control plane on which scenarios are played one after another.
type stage struct {
	*cluster.Cluster
	t *testing.T
	// latest has each pod's name in the cluster.
	latest map[string]string
}

func newStage(t *testing.T) *stage {
	s := &stage{Cluster: cluster.Start(t, cluster.Options{}), t: t, latest: map[string]string{}}
	for _, name := range []string{namespace, otherNamespace} {
		s.AddNamespace(name, map[string]string{"team": name})
	}
	late := new(storagev1.VolumeBindingWaitForFirstConsumer)
	east := []corev1.TopologySelectorTerm{{MatchLabelExpressions: []corev1.TopologySelectorLabelRequirement{{Key: zone, Values: zones[:1]}}}}
	for _, class := range []*storagev1.StorageClass{
		{ObjectMeta: metav1.ObjectMeta{Name: eastClass}, Provisioner: "volumes.test/provisioner", VolumeBindingMode: late, AllowedTopologies: east},
		{ObjectMeta: metav1.ObjectMeta{Name: manualClass}, Provisioner: "kubernetes.io/no-provisioner", VolumeBindingMode: late},
	} {
		s.ok(s.Client.StorageV1().StorageClasses().Create(t.Context(), class, create))
	}
	return s
}

func (s *stage) ok(_ any, err error) {
	s.t.Helper()
	require.NoError(s.t, err)
}

// set builds a scenario's cluster, and returns the pods that the scheduler left Pending. They are not in the cluster.
func (s *stage) set(sc *scenario) (pending []*corev1.Pod) {
	ctx, core := s.t.Context(), s.Client.CoreV1()
	for _, volume := range sc.volumes {
		s.ok(core.PersistentVolumes().Create(ctx, volume, create))
	}
	s.AddHosts(sc.hosts...)
	for _, pod := range sc.pods {
		if pod.Spec.NodeName == "" {
			pending = append(pending, pod)
		} else {
			s.createPod(pod)
		}
	}
	s.createClaims(sc.claims)
	for _, host := range sc.cordoned {
		s.Cordon(host)
	}
	for _, host := range sc.dead {
		s.KillHost(host)
	}
	for _, claim := range sc.claims {
		s.awaitBound(claim.Name)
	}
	for _, volume := range sc.volumes {
		s.Await("volume "+volume.Name, func() bool {
			seen, err := core.PersistentVolumes().Get(ctx, volume.Name, metav1.GetOptions{})
			return err == nil && seen.Status.Phase != corev1.VolumePending
		})
	}
	s.catchUp(sc.name("marker", 0))
	return s.schedule(pending...)
}

// createPod never reuses a name: KWOK follows a forced deletion with one of its own, by name, which could hit the successor.
func (s *stage) createPod(pod *corev1.Pod) *corev1.Pod {
	unique := pod.DeepCopy()
	unique.Name, unique.GenerateName = "", pod.Name
	made, err := s.Client.CoreV1().Pods(pod.Namespace).Create(s.t.Context(), unique, create)
	require.NoError(s.t, err)
	s.latest[pod.Name] = made.Name
	return made
}

func (s *stage) createClaims(claims []*corev1.PersistentVolumeClaim) {
	for _, claim := range claims {
		s.ok(s.Client.CoreV1().PersistentVolumeClaims(namespace).Create(s.t.Context(), claim, create))
	}
}

// awaitBound keeps touching the claim: after a conflict, the volume controller would leave it for 15 seconds.
func (s *stage) awaitBound(claim string) {
	s.Await("claim "+claim, func() bool {
		touch := fmt.Appendf(nil, `{"metadata": {"annotations": {"touched": "%d"}}}`, time.Now().UnixNano())
		seen, err := s.Client.CoreV1().PersistentVolumeClaims(namespace).Patch(s.t.Context(), claim, types.MergePatchType, touch, metav1.PatchOptions{})
		return err == nil && seen.Status.Phase == corev1.ClaimBound
	})
}

// catchUp returns when the scheduler has seen every change to the hosts: it sees them in order, so it is enough that
// it uses a host made last. That host is in no zone, and no other pod tolerates it.
func (s *stage) catchUp(marker string) {
	labels := map[string]string{"marker": marker}
	s.ok(s.Client.CoreV1().Nodes().Create(s.t.Context(), &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: marker, Labels: labels},
		Spec:       corev1.NodeSpec{Taints: []corev1.Taint{{Key: "marker", Effect: corev1.TaintEffectNoSchedule}}},
		Status:     corev1.NodeStatus{Allocatable: corev1.ResourceList{"pods": resource.MustParse("1")}},
	}, create))
	probe := newPod(marker, otherNamespace, nil)
	probe.Spec.NodeSelector, probe.Spec.Tolerations = labels, []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
	s.Await("the scheduler to catch up", func() bool { return len(s.schedule(probe)) == 0 })
}

func (s *stage) clear() {
	ctx, core := s.t.Context(), s.Client.CoreV1()
	for _, name := range []string{namespace, otherNamespace} {
		require.NoError(s.t, core.Pods(name).DeleteCollection(ctx, atOnce, everything))
	}
	require.NoError(s.t, core.PersistentVolumeClaims(namespace).DeleteCollection(ctx, atOnce, everything))
	require.NoError(s.t, core.PersistentVolumes().DeleteCollection(ctx, atOnce, everything))
	require.NoError(s.t, core.Nodes().DeleteCollection(ctx, atOnce, everything))
}

// read lists the cluster as the plugin does.
func (s *stage) read() placement.Cluster {
	ctx, core := s.t.Context(), s.Client.CoreV1()
	hosts, err := core.Nodes().List(ctx, everything)
	require.NoError(s.t, err)
	claims, err := core.PersistentVolumeClaims(namespace).List(ctx, everything)
	require.NoError(s.t, err)
	volumes, err := core.PersistentVolumes().List(ctx, everything)
	require.NoError(s.t, err)
	classes, err := s.Client.StorageV1().StorageClasses().List(ctx, everything)
	require.NoError(s.t, err)
	namespaces, err := core.Namespaces().List(ctx, everything)
	require.NoError(s.t, err)

	c := placement.Cluster{
		Claims: pointers(claims.Items), Volumes: pointers(volumes.Items), Classes: pointers(classes.Items), Namespaces: pointers(namespaces.Items),
	}
	for _, host := range hosts.Items {
		c.Hosts = append(c.Hosts, placement.TrimHost(&host))
	}
	for _, pod := range s.Pods("") {
		pod.Name = pod.GenerateName
		c.Pods = append(c.Pods, placement.TrimPod(&pod))
	}
	return c
}

func pointers[T any](items []T) []*T {
	all := make([]*T, len(items))
	for i := range items {
		all[i] = &items[i]
	}
	return all
}

// schedule offers pods to the scheduler all at once, and returns those that get no host. Each try is a new pod, since
// the scheduler can take minutes to retry an old one, and a pod is given up only after two tries with no change between.
func (s *stage) schedule(pods ...*corev1.Pod) []*corev1.Pod {
	tries := 0
	for idle := 0; len(pods) > 0 && idle < 2; idle++ {
		if tries++; tries > 1 {
			time.Sleep(settling)
		}
		var created, rejected []*corev1.Pod
		for _, pod := range pods {
			created = append(created, s.createPod(pod))
		}
		for i, pod := range created {
			if !s.getsHost(pod) {
				s.delete(pods[i])
				rejected = append(rejected, pods[i])
			}
		}
		if len(rejected) < len(pods) {
			idle = 0
		}
		pods = rejected
	}
	return pods
}

func (s *stage) getsHost(pod *corev1.Pod) bool {
	ctx, cancel := context.WithTimeout(s.t.Context(), 3*time.Minute)
	defer cancel()
	events, err := s.Client.CoreV1().Pods(pod.Namespace).Watch(ctx, metav1.SingleObject(pod.ObjectMeta))
	require.NoError(s.t, err)
	last, err := watchtools.UntilWithoutRetry(ctx, events, func(event watch.Event) (bool, error) {
		seen, ok := event.Object.(*corev1.Pod)
		return ok && (seen.Spec.NodeName != "" || cluster.IsUnschedulable(seen)), nil
	})
	if err != nil {
		require.NoError(s.t, err, "waiting for the scheduler:\n%s", s.Kubectl("describe", "pod/"+pod.Name, "--namespace", pod.Namespace))
	}
	return last.Object.(*corev1.Pod).Spec.NodeName != ""
}

func (s *stage) delete(pod *corev1.Pod) {
	require.NoError(s.t, s.Client.CoreV1().Pods(pod.Namespace).Delete(s.t.Context(), s.latest[pod.Name], atOnce))
}
