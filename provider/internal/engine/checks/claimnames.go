package checks

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// checkClaimNames refuses to give a node a claim that is someone else's. Kubernetes goes by the name alone, and volume a-b of
// StatefulSet c has the same claim names as volume a of StatefulSet b-c.
func (c *check) checkClaimNames(ctx context.Context) (found finding.List, err error) {
	gaining := c.plan.Where(func(n *plan.Node) bool { return len(c.volumesGainedBy(n)) > 0 })
	if len(gaining) == 0 {
		return found, nil
	}
	sets, err := c.Cluster.StatefulSets(ctx, c.Live.Namespace)
	if err != nil {
		return found, err
	}
	// makers has the StatefulSets whose claims start with a prefix.
	makers := map[string][]string{}
	for _, set := range slices.Concat(slices.Collect(maps.Values(sets)), c.Sets) {
		for _, template := range set.Spec.VolumeClaimTemplates {
			makers[template.Name+"-"+set.Name] = append(makers[template.Name+"-"+set.Name], set.Name)
		}
	}
	for _, n := range gaining {
		for _, volume := range c.volumesGainedBy(n) {
			name := naming.ClaimName(volume, n.Set.Name, n.Ordinal)
			others := slices.DeleteFunc(append(slices.Clone(makers[volume+"-"+n.Set.Name]), formerSetOf(c.Live.Claims[name], n.Set)), func(set string) bool {
				return set == "" || set == n.Set.Name
			})
			if len(others) > 0 {
				return append(found, refusal(finding.ClaimNameTaken, facts{Path: c.pathOf(n.Set.Name, volume), Node: n.Name, Claim: name, Other: slices.Min(others)})...), nil
			}
			if claim := c.Live.Claims[name]; isOfANetwork(claim) && naming.NetworkOf(claim.Labels) != c.Live.Name {
				found = append(found, warning(finding.ClaimOfOtherNetwork, facts{Node: n.Name, Claim: name, Network: naming.NetworkOf(claim.Labels)})...)
			}
		}
	}
	return found, nil
}

// volumesGainedBy names the volumes whose claims the node does not have yet.
func (c *check) volumesGainedBy(n *plan.Node) (volumes []string) {
	live := c.Live.Sets[n.Set.Name]
	for _, template := range n.Set.Spec.VolumeClaimTemplates {
		if n.Leaving() || live != nil && n.Ordinal < int(*live.Spec.Replicas) && hasTemplate(live, template.Name) {
			continue
		}
		if n.Pod == nil || !slices.Contains(network.ClaimsOf(n.Pod), naming.ClaimName(template.Name, n.Set.Name, n.Ordinal)) {
			volumes = append(volumes, template.Name)
		}
	}
	return volumes
}

func isOfANetwork(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && claim.Labels[naming.KeysOf(claim.Labels).Role()] == naming.NodeRole && naming.NetworkOf(claim.Labels) != ""
}

// formerSetOf names the other StatefulSet that a claim was made for, where its labels tell. They do not under statefulSetName.
func formerSetOf(claim *corev1.PersistentVolumeClaim, own *appsv1.StatefulSet) string {
	if !isOfANetwork(claim) || labels.SelectorFromValidatedSet(own.Spec.Selector.MatchLabels).Matches(labels.Set(claim.Labels)) {
		return ""
	}
	set := naming.NetworkOf(claim.Labels) + "-" + naming.InstanceOf(claim.Labels)
	if prefix, _, _ := naming.SplitOrdinal(claim.Name); !strings.HasSuffix(prefix, "-"+set) {
		return ""
	}
	return set
}
