package sim

import (
	"context"
	"errors"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// recreating is the state of a StatefulSet that is being made anew. While it is deleted it stays in world.sets, for the judge,
// and only the API and the controller do without it.
type recreating struct {
	noted string
	spare *appsv1.StatefulSet
	// deleted names that StatefulSet, and collected means that its deletion is over.
	deleted   string
	collected bool
}

func (w *world) isDeleted(set string) bool {
	_, orphaned := w.orphaned[set]
	return orphaned || set == w.deleted
}

// visibleSets are those that the API server has in the namespace.
func (w *world) visibleSets() map[string]*appsv1.StatefulSet {
	sets := w.sets
	if w.deleted != "" {
		sets = w.withDeletion(sets, w.deleted, w.collected)
	}
	for name, collected := range w.orphaned {
		sets = w.withDeletion(sets, name, collected)
	}
	return sets
}

func (w *world) withDeletion(sets map[string]*appsv1.StatefulSet, name string, collected bool) map[string]*appsv1.StatefulSet {
	if collected {
		return with(sets, name, nil)
	}
	going := *sets[name]
	going.DeletionTimestamp, going.Finalizers = new(w.stamp()), []string{metav1.FinalizerOrphanDependents}
	return with(sets, name, &going)
}

func (s *session) Metadata(ctx context.Context, _ string, ref drift.Ref) (metav1.Object, error) {
	return read(ctx, s, func() metav1.Object {
		if set := s.visibleSets()[ref.Name]; set != nil {
			return set
		}
		return nil
	})
}

func (s *session) TrySuccessor(ctx context.Context, _ *unstructured.Unstructured) error {
	return s.request(ctx, func() error { return nil })
}

func (s *session) Spare(ctx context.Context, _, _ string) (*appsv1.StatefulSet, error) {
	return read(ctx, s, func() *appsv1.StatefulSet { return s.spare })
}

func (s *session) TrySpare(ctx context.Context, _ *appsv1.StatefulSet) error {
	return s.request(ctx, func() error { return nil })
}

func (s *session) NoteRecreating(ctx context.Context, _, _, set string) error {
	return s.write(ctx, func() error { s.noted = set; return nil })
}

func (s *session) SaveSpare(ctx context.Context, set *appsv1.StatefulSet) (saved *appsv1.StatefulSet, err error) {
	err = s.write(ctx, func() error {
		if saved = s.visibleSets()[set.Name]; saved == nil {
			return apierrors.NewNotFound(appsv1.Resource("statefulsets"), set.Name)
		}
		s.spare = saved
		return nil
	})
	return saved, err
}

func (s *session) DropSpare(ctx context.Context, _, _ string) error {
	return s.write(ctx, func() error { s.spare = nil; return nil })
}

func (s *session) Orphan(ctx context.Context, _ string, object metav1.Object) error {
	read := object.(*appsv1.StatefulSet)
	return s.write(ctx, func() error {
		if s.visibleSets()[read.Name] != read {
			return apierrors.NewConflict(appsv1.Resource("statefulsets"), read.Name, errChanged)
		}
		if s.tell("the update deletes %s without its pods", read.Name); isForeign(read) {
			s.orphanForeign(read.Name)
			return nil
		}
		if s.spare != read || s.noted != read.Name || s.deleted != "" {
			s.breaks("StatefulSet %s was deleted, and nothing would bring it back after a kill", read.Name)
		}
		s.deleted, s.collected = read.Name, false
		s.watch.sendSets()
		s.after(s.upTo(2*time.Second), func() { s.collected = true; s.watch.sendSets() })
		return nil
	})
}

func (s *session) CreateFromSpare(ctx context.Context, recreated *appsv1.StatefulSet) error {
	return s.write(ctx, func() error {
		switch {
		case s.visibleSets()[recreated.Name] != nil:
			return apierrors.NewAlreadyExists(appsv1.Resource("statefulsets"), recreated.Name)
		case s.spare == nil:
			return errors.New("there is no spare copy")
		}
		set := *s.spare
		set.UID, set.Generation, set.CreationTimestamp, set.Status = types.UID(s.next()), 1, s.stamp(), appsv1.StatefulSetStatus{}
		set.Annotations, set.Spec.VolumeClaimTemplates = recreated.Annotations, recreated.Spec.VolumeClaimTemplates
		set.ManagedFields = []metav1.ManagedFieldsEntry{{Manager: drift.StorageManager, FieldsV1: pulumisFields}}
		s.tell("the update creates %s again", set.Name)
		if network.PartitionOf(&set) > 0 {
			set.Spec.UpdateStrategy, s.exposed[set.Name] = network.StrategyOf(network.NoPartition), true // As drift.Content does.
		}
		s.deleted, s.recreated = "", s.recreated+1
		s.putSet(&set)
		s.poke(&s.setLoop, 400*time.Millisecond)
		return nil
	})
}

func (s *session) InheritFields(ctx context.Context, old *appsv1.StatefulSet) error {
	return s.write(ctx, func() (err error) {
		set := *s.sets[old.Name]
		set.ManagedFields, err = drift.Inherited(old)
		s.putSet(&set)
		return err
	})
}

// isHalfMade is true of a StatefulSet that the provider could not update.
func (w *world) isHalfMade(name string) bool {
	return w.deleted == name || isForeign(w.sets[name]) || w.sets[name] != nil && w.sets[name].ManagedFields[0].Manager == drift.StorageManager
}

// lacksVolume is true of a pod at which the controller stops.
func lacksVolume(pod *corev1.Pod, set *appsv1.StatefulSet) bool {
	return pod != nil && countClaims(pod) < len(set.Spec.VolumeClaimTemplates)
}

// judgeMounts is called for every version of a StatefulSet.
func (w *world) judgeMounts(set *appsv1.StatefulSet) {
	if len(set.Spec.Template.Spec.Containers[0].VolumeMounts) > len(set.Spec.VolumeClaimTemplates)+len(filesOf(&set.Spec.Template.Spec)) {
		w.breaks("promise 4: StatefulSet %s mounts a volume that it has no claim template for", set.Name)
	}
}
