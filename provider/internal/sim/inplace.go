package sim

import (
	"context"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file models resizes in place, and the pods that pull images.

// infeasibleCPUs is an amount that every kubelet refuses to give in place.
const infeasibleCPUs = 3

func (s *session) TryTemplate(ctx context.Context, set *appsv1.StatefulSet) (*corev1.PodTemplateSpec, error) {
	return read(ctx, s, set.Spec.Template.DeepCopy)
}

func (s *session) TryResize(ctx context.Context, resized *corev1.Pod) error {
	return s.request(ctx, func() error { return s.admitResize(resized) })
}

func (w *world) admitResize(resized *corev1.Pod) error {
	switch pod := w.pods[resized.Name]; {
	case pod == nil || pod.UID != resized.UID:
		return apierrors.NewConflict(corev1.Resource("pods"), resized.Name, errChanged)
	case (cpusOf(&pod.Spec) == 0) != (cpusOf(&resized.Spec) == 0):
		return &cluster.Rejection{Message: "the QoS class may not change"}
	case cpusOf(&resized.Spec) > cpusOf(&pod.Spec) && !w.hasRoom(&resized.Spec, cpusOf(&pod.Spec)):
		w.disturbed = true
		return &cluster.Rejection{Message: "exceeded quota"}
	}
	return nil
}

func (s *session) patchPod(ctx context.Context, read *corev1.Pod, edit func(*corev1.Pod) error) error {
	return s.write(ctx, func() error {
		if now := s.pods[read.Name]; now == nil || now.UID != read.UID {
			return apierrors.NewConflict(corev1.Resource("pods"), read.Name, errChanged)
		}
		pod := *s.pods[read.Name]
		pod.Labels, pod.Annotations = maps.Clone(pod.Labels), maps.Clone(pod.Annotations)
		err := edit(&pod)
		if err == nil {
			s.putPod(pod.Name, &pod)
		}
		return err
	})
}

func (s *session) MarkResizing(ctx context.Context, read *corev1.Pod) error {
	return s.patchPod(ctx, read, func(pod *corev1.Pod) error {
		pod.Annotations = map[string]string{network.ResizingAnnotation: "true", handMark: pod.Annotations[handMark]}
		return nil
	})
}

func (s *session) Resize(ctx context.Context, resized *corev1.Pod) error {
	return s.patchPod(ctx, resized, func(pod *corev1.Pod) error {
		if err := s.admitResize(resized); err != nil {
			return err
		}
		s.tell("the update resizes %s to %d CPUs", pod.Name, cpusOf(&resized.Spec))
		// The preview of a takeover has no StatefulSet of ours to try the template on, so it expects a restart.
		s.unordered = s.unordered || s.program.TakeOver && slices.Contains(s.foretold, pod.Name)
		if s.program.Paused || s.program.Only != "" && network.SetOf(pod.Name) != networkName+"-"+s.program.Only {
			s.breaks("%s was resized, although the program holds it back", pod.Name)
		}
		pod.Spec.Containers, s.admissionChanged = resized.Spec.Containers, s.now
		s.whileThere(pod, s.upTo(4*time.Second), s.giveResources)
		return nil
	})
}

func (w *world) giveResources(pod *corev1.Pod) {
	c := w.containers[pod.UID]
	if c.infeasible = cpusOf(&pod.Spec) == infeasibleCPUs; !c.infeasible {
		c.given = &pod.Spec.Containers[0].Resources
	}
	w.poke(&w.setLoop, 400*time.Millisecond) // A quota may have room now.
	w.editPod(pod.Name, func(pod *corev1.Pod) {
		pod.Status.Conditions, pod.Status.ContainerStatuses = slices.Clip(pod.Status.Conditions[:1]), slices.Clone(pod.Status.ContainerStatuses)
		c.describe(pod)
	})
}

func (s *session) MarkResized(ctx context.Context, read *corev1.Pod, revision string) error {
	return s.patchPod(ctx, read, func(pod *corev1.Pod) error {
		pod.Labels[appsv1.StatefulSetRevisionLabel] = revision
		delete(pod.Annotations, network.ResizingAnnotation)
		s.resized++
		return nil
	})
}

func (w *world) putPull(name string, pod *corev1.Pod) {
	w.pulls = with(w.pulls, name, pod)
	w.watch.sendPulls()
	if pod == nil && w.quota > 0 {
		w.poke(&w.setLoop, 400*time.Millisecond)
	}
}

func (w *world) createPull(asked *corev1.Pod) error {
	if w.pulls[asked.Name] != nil {
		return apierrors.NewAlreadyExists(corev1.Resource("pods"), asked.Name)
	}
	if !w.hasRoom(&asked.Spec, 0) {
		return apierrors.NewForbidden(corev1.Resource("pods"), asked.Name, errChanged)
	}
	pod := *asked
	pod.UID = types.UID(w.next())
	if w.putPull(pod.Name, &pod); pod.Labels[network.StandInLabel] != "" {
		w.createStandIn(pod)
		return nil
	}
	w.tell("the update has %s pull %s", pod.Spec.NodeName, imageOf(&pod.Spec))
	w.pullAfter(pod, w.upTo(w.history.Pace))
	return nil
}

func (w *world) pullAfter(pod corev1.Pod, delay time.Duration) {
	w.after(delay, func() {
		if now := w.pulls[pod.Name]; now == nil || now.UID != pod.UID || !w.isAlive(pod.Spec.NodeName) {
			return
		}
		state, fails := w.pullFailure(imageOf(&pod.Spec))
		if !fails {
			state = corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{Reason: "StartError"}}
			w.pulled++
		} else if w.now < w.registryBusyUntil {
			w.pullAfter(pod, w.registryBusyUntil-w.now)
		}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: pod.Spec.Containers[0].Name, State: state}}
		w.putPull(pod.Name, &pod)
	})
}

func (s *session) DropPull(ctx context.Context, read *corev1.Pod) error {
	return s.write(ctx, func() error {
		if now := s.pulls[read.Name]; now == nil || read.UID != "" && now.UID != read.UID {
			return apierrors.NewNotFound(corev1.Resource("pods"), read.Name)
		}
		s.putPull(read.Name, nil)
		return nil
	})
}
