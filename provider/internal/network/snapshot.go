// Package network holds what is wanted of a network, what the cluster has of it, and the journal of its rollout.
package network

import (
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Snapshot is one reading of a network, with its objects by name. Nothing in it is ever changed.
type Snapshot struct {
	Name, Namespace string
	Keys            naming.Keys
	Sets            map[string]*appsv1.StatefulSet
	Pods            map[string]*corev1.Pod
	// Claims are all those of the namespace: the claims of a StatefulSet that was taken over lack our labels.
	Claims   map[string]*corev1.PersistentVolumeClaim
	Journal  Journal
	Holder   Holder
	Settings Settings
	// Revisions are no part of a reading. Whoever NeedsRevisions adds them.
	Revisions Revisions
	// Pulls are the pods that pull images for rollout.prePull, and the stand-ins, which pull them too.
	Pulls map[string]*corev1.Pod
	// Recreating names the StatefulSet that an update has begun to create again, and has not finished.
	Recreating string
	// SetAside means that the Recreating StatefulSet has been deleted, and that its spare copy stands in for it in Sets.
	// Only the check before an update sets it.
	SetAside bool
}

// Selector selects the network's nodes.
func (s Snapshot) Selector() map[string]string { return s.Keys.Selector(s.Name) }

// Without returns the snapshot less the given pods.
func (s Snapshot) Without(pods []*corev1.Pod) Snapshot {
	s.Pods = maps.Clone(s.Pods)
	for _, pod := range pods {
		delete(s.Pods, pod.Name)
	}
	return s
}

// WithoutClaims returns the snapshot less the named claims.
func (s Snapshot) WithoutClaims(names ...string) Snapshot {
	if len(names) > 0 {
		s.Claims = maps.Clone(s.Claims)
	}
	for _, name := range names {
		delete(s.Claims, name)
	}
	return s
}

// Hosts is one reading of what the scheduler sees, apart from claims.
type Hosts placement.Cluster

// Around returns the cluster with the network's own pods and claims taken from live, so that the forecast
// and its caller agree on them although they come from separate watches. A stand-in only keeps room for a node, so it is left out.
func (h Hosts) Around(live Snapshot) placement.Cluster {
	ours := labels.SelectorFromValidatedSet(live.Selector())
	isLabelled := func(pod *corev1.Pod) bool {
		return live.Name != "" && (ours.Matches(labels.Set(pod.Labels)) || pod.Labels[PullLabel] == live.Name)
	}
	world := placement.Cluster(h)
	world.Pods = slices.DeleteFunc(slices.Clone(h.Pods), func(pod *corev1.Pod) bool {
		return pod.Namespace == live.Namespace && (live.Pods[pod.Name] != nil || isLabelled(pod))
	})
	for _, name := range slices.Sorted(maps.Keys(live.Pods)) {
		world.Pods = append(world.Pods, live.Pods[name])
	}
	world.Claims = slices.Collect(maps.Values(live.Claims))
	return world
}

// Cordoned returns the hosts with some of them cordoned.
func (h Hosts) Cordoned(names []string) Hosts {
	h.Hosts = slices.Clone(h.Hosts)
	for i, host := range h.Hosts {
		if slices.Contains(names, host.Name) {
			h.Hosts[i] = placement.AsCordoned(host)
		}
	}
	return h
}

// IsUnreachable says whether Kubernetes has lost touch with a host, or has removed it.
func (h Hosts) IsUnreachable(name string) bool {
	return h.isGoneOr(name, func(host *corev1.Node) bool {
		return slices.ContainsFunc(host.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == corev1.TaintNodeUnreachable })
	})
}

// IsDown says whether a host is unreachable, has been removed, or says itself that it is not Ready.
func (h Hosts) IsDown(name string) bool {
	return h.IsUnreachable(name) || h.isGoneOr(name, func(host *corev1.Node) bool {
		return slices.ContainsFunc(host.Status.Conditions, func(condition corev1.NodeCondition) bool {
			return condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue
		})
	})
}

func (h Hosts) isGoneOr(name string, matches func(*corev1.Node) bool) bool {
	at := slices.IndexFunc(h.Hosts, func(host *corev1.Node) bool { return host.Name == name })
	return at < 0 || matches(h.Hosts[at])
}
