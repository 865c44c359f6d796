package checks

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// foreseeResizes marks the nodes that the rollout is expected to resize in place, and says why the others take a restart.
func (c *check) foreseeResizes(ctx context.Context) (found finding.List, err error) {
	nodes, err := c.onlyResized(ctx)
	if len(nodes) == 0 {
		return found, err
	}
	hosts, err := c.readHosts(ctx)
	if err != nil && !cluster.LacksRight(err) {
		return found, err
	}
	for _, n := range nodes {
		pod, cause := n.Resized()
		if cause == nil && !network.AsksAs(n.Pod, pod) {
			if cause = c.Cluster.TryResize(ctx, pod); cause != nil && !cluster.IsDenial(cause) {
				return nil, cause
			}
		}
		if cause == nil {
			cause = placement.RoomInPlace(hosts.Around(c.withResizes(c.Live)), pod)
		}
		if cause == nil {
			n.InPlace, c.resized = true, append(c.resized, &corev1.Pod{ObjectMeta: pod.ObjectMeta, Spec: pod.Spec})
			continue
		}
		// Without the pod's name, nodes with one cause share a finding.
		if quoted := " " + strconv.Quote(n.Name); strings.Contains(cause.Error(), quoted) {
			cause = errors.New(strings.ReplaceAll(cause.Error(), quoted, ""))
		}
		found = append(found, forecast(finding.CannotResize, facts{Nodes: []string{n.Name}, Cause: cause})...)
	}
	return merged(found), nil
}

// withResizes returns a reading in which the pods have the resources that they are expected to get in place.
func (c *check) withResizes(live network.Snapshot) network.Snapshot {
	if len(c.resized) > 0 {
		live.Pods = maps.Clone(live.Pods)
	}
	for _, pod := range c.resized {
		live.Pods[pod.Name] = pod
	}
	return live
}

// onlyResized returns the nodes whose templates change in nothing but CPU and memory.
func (c *check) onlyResized(ctx context.Context) (nodes []*plan.Node, err error) {
	candidates := slices.DeleteFunc(slices.Clone(c.plan.Queue), func(n *plan.Node) bool {
		return !n.MayResize() || n.Leaving() || c.Live.Sets[n.Set.Name] == nil || len(c.Instances[n.Set.Name].Unknown) > 0
	})
	if len(candidates) == 0 {
		return nil, nil
	}
	revisions, err := c.Cluster.Revisions(ctx, c.Live.Namespace, c.Live.Name)
	if err != nil {
		return nil, err
	}
	templates := map[string]*corev1.PodTemplateSpec{}
	for _, n := range candidates {
		template, known := templates[n.Set.Name]
		if !known {
			if template, err = c.storedTemplate(ctx, n.Set); err != nil {
				return nil, err
			}
			templates[n.Set.Name] = template
		}
		if old := revisions.Get(n.Revision()); network.OnlyResourcesDiffer(revisions.Template(n.Revision()), template) && !c.editedByHandSince(n.Set, old) {
			nodes = append(nodes, n)
		}
	}
	return nodes, nil
}

// storedTemplate is a StatefulSet's template with the server's defaults and others' annotations, or nil if the server rejects it.
func (c *check) storedTemplate(ctx context.Context, set *appsv1.StatefulSet) (*corev1.PodTemplateSpec, error) {
	live := c.Live.Sets[set.Name]
	if !c.Live.TemplateChanges(set) {
		return &live.Spec.Template, nil
	}
	template, err := c.Cluster.TryTemplate(ctx, set)
	if errors.As(err, new(*cluster.Rejection)) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	for _, other := range drift.OthersOf(live, set, nil) {
		for _, field := range other.Unset {
			if key, found := strings.CutPrefix(field, templateAnnotations); found {
				metav1.SetMetaDataAnnotation(&template.ObjectMeta, key, live.Spec.Template.Annotations[key])
			}
		}
	}
	return template, nil
}

const templateAnnotations = "spec.template.metadata.annotations."

// editedByHandSince covers the fields that the update leaves and that storedTemplate lacks, which are all but annotations.
func (c *check) editedByHandSince(set *appsv1.StatefulSet, revision *appsv1.ControllerRevision) bool {
	return slices.ContainsFunc(c.keptSince(set, revision), func(field string) bool { return !strings.HasPrefix(field, templateAnnotations) })
}
