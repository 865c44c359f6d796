package rollout

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// errLagging means that the StatefulSet controller has not yet seen an update, so revisions cannot be compared.
var errLagging = errors.New("the StatefulSet controller has not caught up")

// HasWork says whether Run would change something in the cluster as it is now.
func HasWork(ctx context.Context, client *cluster.Client, spec Spec) (bool, error) {
	view, err := client.ReadNetwork(ctx, spec.Namespace, spec.Network)
	if err != nil {
		return false, err
	}
	network := view.Now()
	members, err := spec.members(network)
	if err != nil {
		return true, nil // Run waits for the controller, or says what is missing.
	}
	if slices.ContainsFunc(members, func(m Member) bool { return m.Present() && spec.isStale(m) }) ||
		slices.ContainsFunc(spec.Growths(network), Growth.Possible) {
		return true, nil
	}
	if !spec.Rebalance || !spec.CanMove(members) {
		return false, nil
	}
	hosts, err := client.ReadHosts(ctx)
	if err != nil {
		return false, err
	}
	return len(placement.Rebalance(hosts.Around(network), AsTheyStand(members))) > 0, nil
}

func (s Spec) members(network cluster.Network) ([]Member, error) {
	sets := make([]*appsv1.StatefulSet, len(s.Sets))
	for i, wanted := range s.Sets {
		set := network.Sets[wanted.Name]
		switch {
		case set == nil:
			return nil, fmt.Errorf("StatefulSet %s is not in the cluster. If it was deleted by hand, `pulumi up --refresh` makes it again", wanted.Name)
		case set.Status.ObservedGeneration < set.Generation:
			return nil, fmt.Errorf("StatefulSet %s: %w", set.Name, errLagging)
		}
		sets[i] = set
	}
	return Members(sets, network.Pods), nil
}

func (s Spec) isStale(m Member) bool {
	return s.Strategy == settings.Guarded && m.Pod != nil && m.Revision() != m.Set.Status.UpdateRevision
}

// CanMove says whether some nodes share a host, and the budget has room to move one.
func (s Spec) CanMove(members []Member) bool {
	down, shared, taken := 0, false, map[string]bool{}
	for _, member := range members {
		if !member.Ready() && !s.IgnoreUnhealthy {
			down++
		}
		shared = shared || member.Host() != "" && taken[member.Host()]
		taken[member.Host()] = true
	}
	return shared && down < s.MaxUnavailable
}

// Growth is a claim that asks for less than its volume's size.
type Growth struct {
	Claim       *corev1.PersistentVolumeClaim
	Volume, Set string
	Size        resource.Quantity
}

// Possible says whether the claim can grow now. Kubernetes resizes only a bound one.
func (g Growth) Possible() bool { return g.Claim.Status.Phase == corev1.ClaimBound }

// Growths lists the claims to grow, those that scaling down has left behind included.
func (s Spec) Growths(network cluster.Network) []Growth {
	wanted := map[string]Growth{}
	for _, set := range s.Sets {
		for volume, size := range set.Sizes {
			wanted[volume+"-"+set.Name] = Growth{Volume: volume, Set: set.Name, Size: size}
		}
	}
	var growths []Growth
	for _, name := range slices.Sorted(maps.Keys(network.Claims)) {
		prefix, _, numbered := guard.SplitOrdinal(name)
		growth, ours := wanted[prefix]
		growth.Claim = network.Claims[name]
		if numbered && ours && growth.Claim.DeletionTimestamp == nil && growth.Claim.Spec.Resources.Requests.Storage().Cmp(growth.Size) < 0 {
			growths = append(growths, growth)
		}
	}
	return growths
}

// Others sorts out the pods that have the network's labels and are none of its members.
type Others struct {
	// Shed are those that scaling down removes at once.
	Shed []*corev1.Pod
	// Leaving are those of removed instances. Pulumi deletes them last, after the rollout.
	Leaving []*corev1.Pod
	// Foreign are someone else's, as in a takeover that is half done. They count against the budget.
	Foreign []*corev1.Pod
}

// Others returns the network's pods that are not among members.
func (s Spec) Others(network cluster.Network, members []Member) Others {
	pods := maps.Clone(network.Pods)
	for _, member := range members {
		delete(pods, member.Name)
	}
	var others Others
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		pod := pods[name]
		owner, _, _ := guard.SplitOrdinal(name)
		switch set := network.Sets[owner]; {
		case slices.ContainsFunc(s.Sets, func(set Set) bool { return set.Name == owner }):
			others.Shed = append(others.Shed, pod)
		case set != nil && guard.Manages(set):
			others.Leaving = append(others.Leaving, pod)
		case pod.Status.Phase != corev1.PodSucceeded && pod.Status.Phase != corev1.PodFailed:
			others.Foreign = append(others.Foreign, pod)
		}
	}
	return others
}

// Forecast is placement.Forecast for a network's nodes. The network's other Pending pods compete with them for hosts.
func (o Others) Forecast(world placement.Cluster, nodes []placement.Node) []placement.Outcome {
	all := slices.Clone(nodes)
	for _, pod := range slices.Concat(o.Leaving, o.Foreign) {
		if pod.Spec.NodeName == "" && pod.DeletionTimestamp == nil {
			all = append(all, placement.Node{Pod: pod, Action: placement.Keep})
		}
	}
	return placement.Forecast(world, all)[:len(nodes)]
}

// Without returns the network less the given pods.
func Without(network cluster.Network, pods []*corev1.Pod) cluster.Network {
	network.Pods = maps.Clone(network.Pods)
	for _, pod := range pods {
		delete(network.Pods, pod.Name)
	}
	return network
}
