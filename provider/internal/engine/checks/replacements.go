package checks

import (
	"context"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// checkEntries refuses an entry of replaceClaims that names someone else's claim, which its name alone does not always tell.
func (c *check) checkEntries() (found finding.List) {
	if len(c.Spec.Storage.Replace) == 0 {
		return nil
	}
	// nodes has the count of each volume's claims, by what comes before their ordinals.
	nodes, byUID := map[string]int{}, make(map[string]string, len(c.Live.Claims))
	for _, set := range c.Spec.Sets {
		for volume := range c.Instances[set.Name].VolumePaths {
			nodes[volume+"-"+set.Name] = set.Replicas
		}
	}
	for _, claim := range c.Live.Claims {
		byUID[string(claim.UID)] = claim.Name
	}
	for _, entry := range c.Spec.Storage.Replace {
		name, uid, _ := strings.Cut(entry, "@")
		prefix, ordinal, _ := naming.SplitOrdinal(name)
		count, own := nodes[prefix]
		f := facts{Path: c.EntryPaths[entry], Claim: name}
		switch claim, acts := c.Live.Claims[name], c.Live.ClaimOf(entry) != nil; {
		case claim != nil && !own && naming.NetworkOf(claim.Labels) != "" && naming.NetworkOf(claim.Labels) != c.Live.Name:
			f.Network = naming.NetworkOf(claim.Labels)
			found = append(found, refusal(finding.EntryOfOtherNetwork, f)...)
		case !acts && byUID[uid] != "":
			f.Other = byUID[uid]
			found = append(found, refusal(finding.EntryWithOtherUID, f)...)
		case acts && !own:
			found = append(found, refusal(finding.EntryOfOtherVolume, f)...)
		case acts && ordinal >= count:
			found = append(found, warning(finding.EntryWithoutNode, f)...)
		case claim == nil && (!own || ordinal >= count):
			found = append(found, warning(finding.EntryWithoutClaim, f)...)
		}
	}
	return found
}

// checkReplacements refuses to stop a node for a claim that could then not be given up safely.
func (c *check) checkReplacements(ctx context.Context) (found finding.List, err error) {
	nodes := map[string]string{}
	for _, n := range c.plan.Queue {
		for _, claim := range n.ClaimsToReplace {
			f := facts{Path: "replaceClaims", Node: n.Name, Claim: claim.Name, PersistentVolume: claim.Spec.VolumeName}
			if f.Cause = c.Cluster.TryDiscard(ctx, claim); cluster.IsDenial(f.Cause) {
				return append(found, refusal(finding.CannotReplace, f)...), nil
			} else if f.Cause != nil {
				return found, f.Cause
			}
			if nodes[claim.Name] = n.Name; !c.claimsUnknown(n.Set.Name) {
				found = append(found, c.checkSource(f, successorOf(claim, n).Spec.DataSource)...)
			}
			f.Names = slices.DeleteFunc(slices.Clone(claim.Finalizers), func(name string) bool { return name == protectionFinalizer })
			found = append(found, ifAny(finding.Warning, finding.ClaimHasFinalizers, f)...)
		}
	}
	users, err := c.checkOtherUsers(ctx, nodes)
	return append(found, users...), err
}

const protectionFinalizer = "kubernetes.io/pvc-protection"

// checkOtherUsers takes the node of each claim that is to go. Any pod that has had a host keeps a claim, also one that has finished.
func (c *check) checkOtherUsers(ctx context.Context, nodes map[string]string) (found finding.List, err error) {
	if len(nodes) == 0 {
		return found, nil
	}
	pods, err := c.Cluster.AllPods(ctx, c.Live.Namespace)
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		for _, claim := range network.ClaimsOf(pods[name]) {
			if node := nodes[claim]; node != "" && node != name && pods[name].Spec.NodeName != "" {
				found = append(found, refusal(finding.ClaimUsedByOtherPod, facts{Path: "replaceClaims", Node: node, Claim: claim, Other: name})...)
			}
		}
	}
	return found, err
}

// checkSource takes the facts of a claim that is replaced, and where its successor is to get its data from.
func (c *check) checkSource(old facts, source *corev1.TypedLocalObjectReference) finding.List {
	switch {
	case old.PersistentVolume == "":
	case source == nil && c.nodeCount() == 1:
		return warning(finding.NothingToSyncFrom, old)
	case source != nil && source.Kind == "PersistentVolumeClaim" && source.Name == old.Claim:
		return refusal(finding.ClaimIsOwnSource, old)
	}
	return nil
}

// pinsAsked bounds the nodes whose volumes are looked into, since each takes several forecasts.
const pinsAsked = 10

// findPins notes the claims that keep nodes from every host.
func (c *check) findPins(hosts network.Hosts, outcomes []placement.Outcome) {
	asked := 0
	for i, outcome := range outcomes {
		if outcome.Verdict == placement.Stranded && !c.plan.Provisions(outcome.Cause) && asked < pinsAsked {
			c.pins, asked = append(c.pins, c.plan.Pins(hosts, c.plan.Nodes[i])...), asked+1
		}
	}
}

var blamesVolume = regexp.MustCompile(`volume node affinity|PersistentVolume's node affinity|no available volume zone|` + network.VolumesHostIsGone)

// mayBePinned is true of a node that has claims, and that the scheduler has found no host for.
func (c *check) mayBePinned(n *plan.Node) bool {
	return c.Spec.Guarded() && network.IsUnschedulable(n.Pod) && !n.Leaving() && len(n.ClaimsToReplace) == 0 && len(n.ClaimsAmong(c.Live.Claims)) > 0
}

// offerDisks finds the entries that would free such nodes. Without a forecast, it goes by the scheduler's words.
func (c *check) offerDisks() finding.List {
	for _, n := range c.plan.Where(c.mayBePinned) {
		if !c.forecast && blamesVolume.MatchString(network.Condition(n.Pod, corev1.PodScheduled).Message) {
			c.pins = append(c.pins, n.ClaimsAmong(c.Live.Claims)...)
		}
	}
	severity := finding.Warning
	if c.Findings.Refuses() {
		severity = finding.Refusal // A refusal shows no warnings.
	}
	return ifAny(severity, finding.ClaimsPinNodes, facts{Entries: network.Entries(c.pins)})
}

func (c *check) nodeCount() (count int) {
	for _, set := range c.Spec.Sets {
		count += set.Replicas
	}
	return count
}
