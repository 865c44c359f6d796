package cluster

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"
)

// Watch is the test's own record of what happened to some nodes, which it knows by name. It follows those
// that exist when it starts, and later ones from when they are first Ready.
type Watch struct {
	cluster  *Cluster
	selector string

	mutex                     sync.Mutex
	pods                      map[string]*corev1.Pod
	down                      map[string]bool
	mostDown, mostTerminating int
	restarts                  []string
	changes                   []Change
}

// Change is a node going down, or turning Ready.
type Change struct {
	At    time.Time
	Node  string
	Host  string
	Ready bool
}

// Watch starts to record the pods that a label selector matches.
func (c *Cluster) Watch(selector string) *Watch {
	c.t.Helper()
	w := &Watch{cluster: c, selector: selector, pods: map[string]*corev1.Pod{}, down: map[string]bool{}}
	first, err := w.list(c.t.Context())
	require.NoError(c.t, err)
	for name, pod := range byName(first.Items) {
		w.pods[name], w.down[name] = pod, !IsReady(pod)
	}
	w.countDown()
	go func() {
		w.follow(c.t.Context(), first.ResourceVersion)
		// An informer would back off for seconds after a restart of the API server, and miss what happened then.
		wait.UntilWithContext(c.t.Context(), w.resume, 20*time.Millisecond)
	}()
	return w
}

// MostDown returns the most nodes that were unready, terminating or missing at the same time.
func (w *Watch) MostDown() int {
	defer w.lockWhenCurrent()()
	return w.mostDown
}

// MostTerminating returns the most pods that were on their way out at the same time.
func (w *Watch) MostTerminating() int {
	defer w.lockWhenCurrent()()
	return w.mostTerminating
}

// Restarts names a node for each time that its pod was told to stop, in order.
func (w *Watch) Restarts() []string {
	defer w.lockWhenCurrent()()
	return slices.Clone(w.restarts)
}

// Changes returns each time that a node went down or turned Ready, in order.
func (w *Watch) Changes() []Change {
	defer w.lockWhenCurrent()()
	return slices.Clone(w.changes)
}

// lockWhenCurrent keeps an assertion from passing only because the record lags behind the cluster.
func (w *Watch) lockWhenCurrent() (unlock func()) {
	w.cluster.Await("the watch to catch up", func() bool {
		live := byName(w.cluster.Pods(w.selector))
		w.mutex.Lock()
		defer w.mutex.Unlock()
		return maps.EqualFunc(live, w.pods, func(a, b *corev1.Pod) bool { return a.ResourceVersion == b.ResourceVersion })
	})
	w.mutex.Lock()
	return w.mutex.Unlock
}

func (w *Watch) list(ctx context.Context) (*corev1.PodList, error) {
	return w.cluster.Client.CoreV1().Pods(w.cluster.scope()).List(ctx, metav1.ListOptions{LabelSelector: w.selector})
}

// resume records what changed while there was no watch, and follows on from there.
func (w *Watch) resume(ctx context.Context) {
	list, err := w.list(ctx)
	if err != nil {
		return
	}
	listed := byName(list.Items)
	for name := range w.pods {
		if _, exists := listed[name]; !exists {
			listed[name] = nil
		}
	}
	w.record(listed)
	w.follow(ctx, list.ResourceVersion)
}

// follow records events until the watch breaks.
func (w *Watch) follow(ctx context.Context, since string) {
	stream, err := w.cluster.Client.CoreV1().Pods(w.cluster.scope()).Watch(ctx, metav1.ListOptions{LabelSelector: w.selector, ResourceVersion: since})
	if err != nil {
		return
	}
	defer stream.Stop()
	for event := range stream.ResultChan() {
		pod, isPod := event.Object.(*corev1.Pod)
		switch {
		case !isPod:
			return
		case event.Type == watch.Deleted:
			w.record(map[string]*corev1.Pod{pod.Name: nil})
		default:
			w.record(map[string]*corev1.Pod{pod.Name: pod})
		}
	}
}

// record takes the pods that changed at one moment. Nil stands for one that is gone.
func (w *Watch) record(changed map[string]*corev1.Pod) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	for name, pod := range changed {
		old := w.pods[name]
		if old != nil && old.DeletionTimestamp == nil && (pod == nil || pod.UID != old.UID || pod.DeletionTimestamp != nil) {
			w.restarts = append(w.restarts, name)
		}

		ready := pod != nil && IsReady(pod)
		switch down, followed := w.down[name]; {
		case ready && (down || !followed):
			w.down[name] = false
			w.changes = append(w.changes, Change{At: time.Now(), Node: name, Host: pod.Spec.NodeName, Ready: true})
		case !ready && followed && !down:
			w.down[name] = true
			w.changes = append(w.changes, Change{At: time.Now(), Node: name, Host: old.Spec.NodeName})
		}

		if w.pods[name] = pod; pod == nil {
			delete(w.pods, name)
		}
	}
	w.countDown()
}

func (w *Watch) countDown() {
	count := 0
	for _, down := range w.down {
		if down {
			count++
		}
	}
	w.mostDown = max(w.mostDown, count)
	terminating := 0
	for _, pod := range w.pods {
		if pod.DeletionTimestamp != nil {
			terminating++
		}
	}
	w.mostTerminating = max(w.mostTerminating, terminating)
}

func byName(pods []corev1.Pod) map[string]*corev1.Pod {
	named := make(map[string]*corev1.Pod, len(pods))
	for i := range pods {
		named[pods[i].Name] = &pods[i]
	}
	return named
}
