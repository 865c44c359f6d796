package sim

import (
	"context"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// This file models the client Services, and judges promise 8.

const service = "Service"

// clients has the Services by name, and the budgets of someone else's.
type clients struct {
	services     map[string]*corev1.Service
	otherBudgets map[string]*policyv1.PodDisruptionBudget
	// foretoldGaps is what the checks have said of the Services that lose their last node.
	foretoldGaps string
	// keptServices is what it has said of those that stay as they are.
	keptServices string
	// gaps counts the times that the last update has.
	gaps int
}

func (d *drawer) editClients(p Program) Program {
	if d.clients != nil && (p.Tier == 0 || d.clients.oneIn(2)) {
		p.Tier = 1 + d.clients.IntN(2)
	}
	if d.clients != nil && d.clients.oneIn(2) {
		p.Behind = pick(*d.clients, "", pick(*d.clients, p.Instances...).Name)
	}
	return p
}

func (s *session) NetworkServices(ctx context.Context, _, _ string) (map[string]*corev1.Service, error) {
	return read(ctx, s, func() map[string]*corev1.Service { return s.services })
}

func (a *applier) writeService(ctx context.Context, name string) error {
	wanted := a.wanted.whole.Services[slices.IndexFunc(a.wanted.whole.Services, func(service *corev1.Service) bool { return service.Name == name })]
	if old := a.services[name]; old != nil && maps.Equal(old.Spec.Selector, wanted.Spec.Selector) {
		return nil
	}
	return a.session.write(ctx, func() error {
		before := a.readyBehind(a.services[name])
		a.tell("the update writes Service %s", name)
		if a.services = with(a.services, name, wanted); len(before) > 0 && len(a.readyBehind(wanted)) == 0 {
			a.judgeGap(name, "its edit")
		}
		return nil
	})
}

// readyBehind names the Ready nodes that a Service, which may be nil, selects.
func (w *world) readyBehind(service *corev1.Service) (nodes []string) {
	for _, node := range slices.Sorted(slices.Values(w.nodes)) {
		if pod := w.pods[node]; service != nil && isReady(pod) && labels.SelectorFromValidatedSet(service.Spec.Selector).Matches(labels.Set(pod.Labels)) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// judgeClients is called as a pod is told to stop.
func (w *world) judgeClients(node string) {
	for _, wanted := range w.program.whole.Services {
		if slices.Equal(w.readyBehind(w.services[wanted.Name]), []string{node}) {
			w.judgeGap(wanted.Name, "stopping "+node)
		}
	}
}

// judgeGap excuses a run whose preview a fault has overtaken, and a revert, which no preview foretells.
func (w *world) judgeGap(service, cause string) {
	if w.gaps++; !strings.Contains(w.foretoldGaps, " "+service) && !w.disturbed && w.journal.Reverting == "" {
		w.breaks("promise 8: %s has left Service %s with no Ready node, and the preview did not say so", cause, service)
	}
}
