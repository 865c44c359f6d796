package sim

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	storagev1 "k8s.io/api/storage/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const (
	longestLatency = 100 * time.Millisecond
	// An update that takes more than either of these never ends.
	longestUpdate, mostMoments = 3 * time.Hour, 100_000
)

var errUnreachable = errors.New("connection refused")

// session is the cluster and the clock as one update has them.
type session struct {
	*world
	faults  []Fault
	moments int
	began   time.Duration
	cancel  context.CancelFunc
	killed  bool
	// unsaved means that the kill has left Pulumi's state as it was before the update.
	unsaved bool
	// rivalDue means that someone tries a command as soon as this run waits.
	rivalDue bool
}

// moment lets the faults strike whose time has come.
func (s *session) moment() {
	if s.killed {
		return
	}
	s.moments++
	s.session = s
	for _, fault := range s.faults {
		if fault.At == s.moments {
			s.strike(fault, s)
		}
	}
	if s.moments > mostMoments || s.now-s.began > longestUpdate {
		s.breaks("the update never ends")
	}
	if s.broken != "" {
		s.kill()
	}
}

func (s *session) kill() {
	s.killed = true
	s.cancel()
}

// Together implements cluster.Clock. The model has one thread.
func (s *session) Together(count int, call func(int)) {
	for i := range count {
		call(i)
	}
}

// Sleep implements cluster.Clock.
func (s *session) Sleep(ctx context.Context, until time.Time, alarm cluster.Alarm) {
	if s.moment(); s.rivalDue && !s.killed && s.watch != nil && s.isHeld() && !s.isCutOff() && s.now >= s.renewalsFailUntil {
		s.rivalDue = false
		s.contend(network.Command{})
	}
	s.passUntil(until.Sub(dawn), func() bool { return len(alarm) > 0 || ctx.Err() != nil })
	if len(alarm) > 0 {
		<-alarm
	}
}

// request takes time on the way there and back, and can fail on either.
func (s *session) request(ctx context.Context, serve func() error) error {
	if s.moment(); s.killed || ctx.Err() != nil {
		return context.Canceled
	}
	s.pass(s.upTo(longestLatency))
	if s.now < s.outageUntil || s.now < s.lossyUntil && s.oneIn(5) {
		return errUnreachable
	}
	err := serve()
	s.moment()
	s.pass(s.upTo(longestLatency))
	if s.now < s.lossyUntil && s.oneIn(3) {
		return errUnreachable
	}
	return cmp.Or(ctx.Err(), err)
}

func (s *session) write(ctx context.Context, serve func() error) error {
	s.writes++
	return s.request(ctx, serve)
}

func read[T any](ctx context.Context, s *session, answer func() T) (got T, err error) {
	err = s.request(ctx, func() error { got = answer(); return nil })
	return got, err
}

func (s *session) ReadNetwork(ctx context.Context, _, _ string) (network.Snapshot, error) {
	return read(ctx, s, s.snapshot)
}

// FollowNetwork keeps one watch for an update. Following again brings it up to date, and drops what was on its way.
func (s *session) FollowNetwork(ctx context.Context, _, _ string, changed func()) (cluster.View[network.Snapshot], error) {
	err := s.request(ctx, func() error {
		if s.watch == nil {
			s.watch = &watch{world: s.world, changed: changed, hosts: s.hosts}
			s.noteFirstLook()
		}
		if s.watch.catchUp(); s.watch.ofNetwork.cut {
			s.watch.ofNetwork.err = errWatch
		} else if s.now < s.watchesBrokenUntil {
			s.watch.interrupt()
		}
		return nil
	})
	v := s.watch
	s.opening = false
	return func() (network.Snapshot, error) { return v.live, v.ofNetwork.err }, err
}

func (s *session) ReadHosts(ctx context.Context) (network.Hosts, error) {
	return read(ctx, s, func() network.Hosts { return s.hosts })
}

func (s *session) FollowHosts(ctx context.Context) (cluster.View[network.Hosts], error) {
	_, err := s.ReadHosts(ctx)
	return func() (network.Hosts, error) { return s.watch.hosts, s.watch.ofHosts.err }, err
}

func (s *session) Pods(ctx context.Context, namespace, _ string) (map[string]*corev1.Pod, error) {
	pods, err := s.AllPods(ctx, namespace)
	return labelled(s.world, pods), err
}

func (s *session) Volumes(context.Context) (map[string]*corev1.PersistentVolume, error) {
	return nil, errors.New("every class of the model exists, so nothing is to ask for the volumes")
}

func (s *session) AllPods(ctx context.Context, _ string) (map[string]*corev1.Pod, error) {
	return read(ctx, s, func() map[string]*corev1.Pod { return s.pods })
}

func (s *session) Revisions(ctx context.Context, _, _ string) (network.Revisions, error) {
	return read(ctx, s, func() network.Revisions { return network.NewRevisions(s.revisions) })
}

func (s *session) Classes(ctx context.Context) (map[string]*storagev1.StorageClass, error) {
	return read(ctx, s, func() map[string]*storagev1.StorageClass {
		return map[string]*storagev1.StorageClass{standardClass: classes[0], localClass: classes[1]}
	})
}

// Budgets takes no time, so that a history goes as it would without the question.
func (s *session) Budgets(ctx context.Context, _ string) (map[string]*policyv1.PodDisruptionBudget, error) {
	budgets := maps.Clone(s.otherBudgets)
	if s.budget != nil {
		own := s.budget.DeepCopy()
		own.Name, own.Labels = networkName, naming.Plain.Selector(networkName)
		budgets = with(budgets, networkName, own)
	}
	return budgets, ctx.Err()
}

// VolumeSnapshot knows one that is ready, and one that is not.
func (s *session) VolumeSnapshot(ctx context.Context, _, name string) (*cluster.VolumeSnapshot, error) {
	return read(ctx, s, func() (snapshot *cluster.VolumeSnapshot) {
		if name == "nightly" || name == "unready" {
			snapshot = &cluster.VolumeSnapshot{}
			snapshot.Status.ReadyToUse, snapshot.Status.RestoreSize = name == "nightly", resource.MustParse("2Gi")
		}
		return snapshot
	})
}

// The model has no events, logs or Secrets, which only add to messages.

func (s *session) Events(ctx context.Context, _ string, _ types.UID, _ time.Time) ([]*corev1.Event, error) {
	return read(ctx, s, func() []*corev1.Event { return nil })
}

func (s *session) Log(context.Context, *corev1.Pod, string, bool, int64) (string, error) {
	return "", nil
}

func (s *session) SecretsOf(context.Context, *corev1.Pod) ([]string, error) { return nil, nil }

func (s *session) TryGrow(ctx context.Context, _ *corev1.PersistentVolumeClaim, _ resource.Quantity) error {
	return s.request(ctx, func() error { return nil })
}

func (s *session) Record(ctx context.Context, _, _ string, journal network.Journal) error {
	return s.write(ctx, func() (err error) {
		s.journal, err = network.JournalOf(&corev1.Service{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{naming.JournalAnnotation: journal.String()}}})
		return err
	})
}

func (s *session) Evict(ctx context.Context, pod *corev1.Pod, ready bool) error {
	return s.write(ctx, func() error {
		if err := s.charge(pod.Name); err != nil {
			return err
		}
		return s.stop(pod, !ready)
	})
}

func (s *session) Delete(ctx context.Context, pod *corev1.Pod) error {
	return s.write(ctx, func() error { return s.stop(pod, true) })
}

func (s *session) Grow(ctx context.Context, read *corev1.PersistentVolumeClaim, size resource.Quantity) error {
	return s.write(ctx, func() error {
		if now := s.claims[read.Name]; now == nil || now.ResourceVersion != read.ResourceVersion {
			return apierrors.NewConflict(corev1.Resource("persistentvolumeclaims"), read.Name, errChanged)
		}
		claim := *read
		claim.Spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: size}
		claim.Status.Capacity = claim.Spec.Resources.Requests
		s.putClaim(&claim)
		return nil
	})
}

func (s *session) DeleteBudget(ctx context.Context, _, _ string) error {
	return s.write(ctx, func() error {
		if s.program.DisruptionBudget || s.program.Protect {
			s.breaks("the budget was deleted, although it is wanted or protected")
		}
		s.tell("the update deletes the budget")
		s.budget = nil
		return nil
	})
}
