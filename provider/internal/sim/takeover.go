package sim

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// This file models takeovers of StatefulSets and their pods. The model's Services and budgets are never someone else's.

// adoption is the state of the StatefulSets that are taken over.
type adoption struct {
	// hadForeign means that some StatefulSets and pods may lack the network's labels.
	hadForeign bool
	// orphaned has those that were deleted without their pods, and whether that is over. They stay in world.sets, for the judge.
	orphaned map[string]bool
}

// runForeign has someone else run the nodes of a program, under other labels.
func (w *world) runForeign(theirs Program) error {
	program, err := compile(theirs)
	if err != nil {
		return err
	}
	w.noteEdit(program)
	w.tell("someone else runs %v", program.nodes)
	for _, rendered := range program.whole.Sets {
		set, own := rendered.DeepCopy(), map[string]string{"app": rendered.Name}
		set.ObjectMeta = metav1.ObjectMeta{
			Name: set.Name, Namespace: namespace, UID: types.UID(w.next()), Generation: 1, CreationTimestamp: w.stamp(), Labels: own,
			ManagedFields: []metav1.ManagedFieldsEntry{{Manager: "kubectl", FieldsV1: pulumisFields}},
		}
		set.Spec.Selector, set.Spec.UpdateStrategy.Type = &metav1.LabelSelector{MatchLabels: own}, appsv1.RollingUpdateStatefulSetStrategyType
		pod := &set.Spec.Template.Spec
		set.Spec.Template.Labels, pod.Affinity, pod.TopologySpreadConstraints, pod.Volumes = own, nil, nil, nil
		pod.Containers[0].VolumeMounts = slices.DeleteFunc(pod.Containers[0].VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == filesVolume })
		for ordinal := range int(*set.Spec.Replicas) {
			w.noteNewNode(naming.NodeName(set.Name, ordinal))
		}
		w.putSet(set)
	}
	w.hadForeign = true
	w.poke(&w.setLoop, 400*time.Millisecond)
	w.pass(rest)
	return nil
}

// labelled leaves out the objects that no reading of the network finds.
func labelled[T metav1.Object](w *world, objects map[string]T) map[string]T {
	if w.hadForeign {
		objects = maps.Clone(objects)
		maps.DeleteFunc(objects, func(_ string, object T) bool { return naming.NetworkOf(object.GetLabels()) != networkName })
	}
	return objects
}

func isForeign(set *appsv1.StatefulSet) bool {
	return set != nil && (!network.Manages(set) || set.Annotations[naming.ReleasedAnnotation] != "")
}

// releaseSet is the operator's `kubectl annotate`.
func (w *world) releaseSet(name string) {
	w.tell("the operator releases %s", name)
	set := *w.sets[name]
	set.Annotations = labels.Merge(set.Annotations, map[string]string{naming.ReleasedAnnotation: "true"})
	w.putSet(&set)
}

func (w *world) orphanForeign(name string) {
	if !w.program.TakeOver {
		w.breaks("StatefulSet %s was deleted, and the program has no takeOver", name)
	}
	w.orphaned[name] = false
	w.watch.sendSets()
	w.after(w.upTo(2*time.Second), func() { w.orphaned[name] = true; w.watch.sendSets() })
}

// judgeAdoption is called as a StatefulSet is created in the place of someone else's.
func (w *world) judgeAdoption(set *appsv1.StatefulSet) {
	w.tell("the update takes over %s", set.Name)
	w.takenOver, w.exposed[set.Name] = w.takenOver+1, true
	// The successor lacks a hand edit, and the preview cannot tell which pods are from before that. It lists them all.
	w.unordered = w.unordered || w.sets[set.Name].Spec.Template.Annotations[handMark] != ""
	for _, node := range w.nodes {
		_, ordinal, _ := naming.SplitOrdinal(node)
		switch pod := w.pods[node]; {
		case network.SetOf(node) != set.Name || pod == nil || pod.DeletionTimestamp != nil:
		case ordinal >= int(*set.Spec.Replicas):
			w.breaks("the takeover of %s stops %s", set.Name, node)
		case !labels.SelectorFromValidatedSet(set.Spec.Selector.MatchLabels).Matches(labels.Set(pod.Labels)):
			w.breaks("the takeover has left %s without the labels by which %s adopts it", node, set.Name)
		}
	}
}

func (s *session) Neighbours(ctx context.Context, _ string) (cluster.Neighbours, error) {
	return read(ctx, s, func() cluster.Neighbours { return cluster.Neighbours{Sets: s.visibleSets()} })
}

func (s *session) TryLabel(ctx context.Context, _ *corev1.Pod, _ map[string]string) error {
	return s.request(ctx, func() error { return nil })
}

func (s *session) Label(ctx context.Context, read *corev1.Pod, added map[string]string) error {
	return s.write(ctx, func() error {
		if pod := s.pods[read.Name]; pod != nil && pod.UID == read.UID {
			s.tell("the update labels %s", pod.Name)
			disturbed := s.disturbed
			s.editPod(pod.Name, func(pod *corev1.Pod) { pod.Labels = labels.Merge(pod.Labels, added) })
			s.disturbed = disturbed
		}
		return nil
	})
}

var errNotModelled = errors.New("the model has no Helm release, and no Service or budget of someone else's")

func (s *session) Objects(context.Context, string, string, map[string]string) ([]metav1.Object, error) {
	return nil, errNotModelled
}

func (s *session) TryAdopted(context.Context, *unstructured.Unstructured, metav1.Object) error {
	return errNotModelled
}

func (s *session) Adopt(context.Context, string, drift.Ref, map[string]string) error {
	return errNotModelled
}
