package cluster

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
)

const (
	// evidenceTimeout is short, since a rollout looks at no node while it waits, and a log may be on a dead host.
	evidenceTimeout = 10 * time.Second
	mostLogBytes    = 1 << 20
)

// Events returns the events about an object that were seen since the given time, the newest first.
func (c *Client) Events(ctx context.Context, namespace string, about types.UID, since time.Time) ([]*corev1.Event, error) {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	filter := fields.Set{"involvedObject.uid": string(about)}
	mirror := newMirror(c.untimed.CoreV1().RESTClient(), "events", namespace, metav1.ListOptions{FieldSelector: filter.String()}, whole[*corev1.Event])
	if err := mirror.list(ctx); err != nil {
		return nil, err
	}
	events := slices.DeleteFunc(mirror.all(), func(event *corev1.Event) bool { return lastSeen(event).Before(since) })
	// Times are cut to the second, but a name ends in the nanosecond at which its event was first seen.
	slices.SortFunc(events, func(a, b *corev1.Event) int {
		return cmp.Or(lastSeen(b).Compare(lastSeen(a)), strings.Compare(b.Name, a.Name))
	})
	return events, nil
}

func lastSeen(event *corev1.Event) time.Time {
	switch {
	case event.Series != nil:
		return event.Series.LastObservedTime.Time
	case !event.LastTimestamp.IsZero():
		return event.LastTimestamp.Time
	}
	return event.EventTime.Time
}

// Log returns the last lines of a container's log. previous asks for those of the run before its latest restart.
func (c *Client) Log(ctx context.Context, pod *corev1.Pod, container string, previous bool, lines int64) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	options := &corev1.PodLogOptions{Container: container, Previous: previous, TailLines: &lines, LimitBytes: new(int64(mostLogBytes))}
	result := c.api.CoreV1().Pods(pod.Namespace).GetLogs(pod.Name, options).Do(ctx)
	log, _ := result.Raw() // Only Error decodes what the server has said.
	return string(log), result.Error()
}

// SecretsOf returns the values of every Secret that a pod's containers are given.
func (c *Client) SecretsOf(ctx context.Context, pod *corev1.Pod) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, evidenceTimeout)
	defer cancel()
	var values []string
	for _, name := range secretNames(&pod.Spec) {
		secret, err := c.api.CoreV1().Secrets(pod.Namespace).Get(ctx, name, metav1.GetOptions{})
		if apierrors.IsNotFound(err) {
			continue
		} else if err != nil {
			return nil, err
		}
		for _, value := range secret.Data {
			values = append(values, string(value))
		}
	}
	return values, nil
}

func secretNames(pod *corev1.PodSpec) (names []string) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, variable := range container.Env {
			if from := variable.ValueFrom; from != nil && from.SecretKeyRef != nil {
				names = append(names, from.SecretKeyRef.Name)
			}
		}
		for _, from := range container.EnvFrom {
			if from.SecretRef != nil {
				names = append(names, from.SecretRef.Name)
			}
		}
	}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		if volume.Projected != nil {
			for _, source := range volume.Projected.Sources {
				if source.Secret != nil {
					names = append(names, source.Secret.Name)
				}
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}
