package cluster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/pager"
)

const (
	relistPause  = time.Second
	watchSeconds = 600
)

// ErrNoWatch marks objects that could be listed, but not followed.
var ErrNoWatch = errors.New("cannot be watched")

// A mirror is a local copy of one kind of object.
//
// An informer would not do: its first list may be stale and unpaged, and it does not tell when its watch is
// broken. A rollout must not evict on a view that may be out of date.
type mirror[T metav1.Object] struct {
	resource string
	source   *cache.ListWatch
	trim     func(T) T

	mu      sync.Mutex
	objects map[cache.ObjectName]T
	version string
	broken  error
}

// copier is a mirror of any kind.
type copier interface {
	list(ctx context.Context) error
	follow(ctx context.Context, changed func()) error
	err() error
}

// newMirror takes a client with no timeout, since that would end each watch.
func newMirror[T metav1.Object](client cache.Getter, resource, namespace string, filter metav1.ListOptions, trim func(T) T) *mirror[T] {
	source := cache.NewFilteredListWatchFromClient(client, resource, namespace, func(options *metav1.ListOptions) {
		options.LabelSelector, options.FieldSelector = filter.LabelSelector, filter.FieldSelector
	})
	return &mirror[T]{resource: resource, source: source, trim: trim}
}

func (m *mirror[T]) list(ctx context.Context) error {
	var version string
	pages := pager.New(func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		page, err := m.source.ListWithContext(ctx, options)
		if err == nil {
			version, err = meta.NewAccessor().ResourceVersion(page)
		}
		return page, err
	})
	pages.PageBufferSize = 1
	objects := map[cache.ObjectName]T{}
	err := pages.EachListItemWithAlloc(ctx, metav1.ListOptions{}, func(item runtime.Object) error {
		object := item.(T)
		objects[cache.MetaObjectToName(object)] = m.trim(object)
		return nil
	})
	if err != nil {
		return fmt.Errorf("listing %s: %w", m.resource, err)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects, m.version = objects, version
	return nil
}

// follow keeps a listed mirror current until ctx ends.
func (m *mirror[T]) follow(ctx context.Context, changed func()) error {
	events, err := m.watch(ctx)
	if err != nil {
		return err
	}
	go func() {
		for {
			err := m.consume(events, changed)
			// A watch that ends may have lost its server, so the copy is suspect until it is listed again.
			for err != nil {
				m.setBroken(err, changed)
				select {
				case <-ctx.Done():
					return
				case <-time.After(relistPause):
				}
				if err = m.list(ctx); err == nil {
					events, err = m.watch(ctx)
				}
			}
			m.setBroken(nil, changed)
		}
	}()
	return nil
}

func (m *mirror[T]) watch(ctx context.Context) (watch.Interface, error) {
	events, err := m.source.WatchWithContext(ctx, metav1.ListOptions{ResourceVersion: m.version, TimeoutSeconds: new(int64(watchSeconds))})
	if err != nil {
		return nil, fmt.Errorf("%s %w: %w", m.resource, ErrNoWatch, err)
	}
	return events, nil
}

// consume applies events until the watch ends, and returns why it did.
func (m *mirror[T]) consume(events watch.Interface, changed func()) error {
	defer events.Stop()
	for event := range events.ResultChan() {
		if event.Type == watch.Error {
			return fmt.Errorf("watching %s: %w", m.resource, apierrors.FromObject(event.Object))
		}
		object := event.Object.(T)
		m.mu.Lock()
		if event.Type == watch.Deleted {
			delete(m.objects, cache.MetaObjectToName(object))
		} else {
			m.objects[cache.MetaObjectToName(object)] = m.trim(object)
		}
		m.mu.Unlock()
		changed()
	}
	return fmt.Errorf("the watch of %s has ended", m.resource)
}

func (m *mirror[T]) setBroken(err error, changed func()) {
	m.mu.Lock()
	m.broken = err
	m.mu.Unlock()
	changed()
}

func (m *mirror[T]) err() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.broken
}

func (m *mirror[T]) all() []T {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Collect(maps.Values(m.objects))
}

// byName is for a mirror of one namespace.
func (m *mirror[T]) byName() map[string]T {
	m.mu.Lock()
	defer m.mu.Unlock()
	objects := make(map[string]T, len(m.objects))
	for key, object := range m.objects {
		objects[key.Name] = object
	}
	return objects
}

func whole[T metav1.Object](object T) T { return object }

func withoutManagedFields[T metav1.Object](object T) T {
	object.SetManagedFields(nil)
	return object
}
