package checks

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkEntries refuses an entry of replaceClaims that names someone else's claim, which its name alone does not always tell.
func (c *check) checkEntries() {
	if len(c.Spec.Storage.Replace) == 0 {
		return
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
		say := func(texts *[]string, format string, args ...any) {
			*texts = append(*texts, c.EntryPaths[entry]+": "+fmt.Sprintf(format, args...))
		}
		switch claim, acts := c.Live.Claims[name], c.Live.ClaimOf(entry) != nil; {
		case claim != nil && !own && claim.Labels[naming.NetworkLabel] != "" && claim.Labels[naming.NetworkLabel] != c.Live.Name:
			say(&c.Refusals, "claim %s belongs to the network %q. Remove the entry.", name, claim.Labels[naming.NetworkLabel])
		case !acts && byUID[uid] != "":
			say(&c.Refusals, "that is the UID of claim %s, and not of %s. Correct the name or the UID.", byUID[uid], name)
		case acts && !own:
			say(&c.Refusals, "claim %s is not of a volume that one of the network's instances has in storage. Remove the entry.", name)
		case acts && ordinal >= count:
			say(&c.Warnings, "claim %s has no node, so it is replaced only once it has one again.", name)
		case claim == nil && (!own || ordinal >= count):
			say(&c.Warnings, "there is no claim %s, so the entry does nothing.", name)
		}
	}
}

// checkReplacements refuses to stop a node for a claim that could then not be given up safely.
func (c *check) checkReplacements(ctx context.Context) error {
	nodes := map[string]string{}
	for _, n := range c.plan.Queue {
		_, next := n.Submitted()
		for _, claim := range n.ClaimsToReplace {
			err := c.Cluster.TryDiscard(ctx, claim)
			if cluster.IsDenial(err) {
				c.Refusals = append(c.Refusals, fmt.Sprintf("replaceClaims: claim %s cannot be replaced: %v.\n"+
					"A claim is deleted only once its volume is set to Retain. That takes the rights to patch persistentvolumes and to delete persistentvolumeclaims.", claim.Name, err))
				return nil
			} else if err != nil {
				return err
			}
			if nodes[claim.Name] = n.Name; !c.claimsUnknown(n.Set.Name) {
				c.checkSource(claim, next[slices.IndexFunc(next, func(made *corev1.PersistentVolumeClaim) bool { return made.Name == claim.Name })])
			}
			if others := slices.DeleteFunc(slices.Clone(claim.Finalizers), func(name string) bool { return name == protectionFinalizer }); len(others) > 0 {
				c.Warnings = append(c.Warnings, fmt.Sprintf("replaceClaims: %s stays down until claim %s has gone, which waits for its finalizers: %s.", n.Name, claim.Name, report.List(others)))
			}
		}
	}
	return c.checkOtherUsers(ctx, nodes)
}

const protectionFinalizer = "kubernetes.io/pvc-protection"

// checkOtherUsers takes the node of each claim that is to go. Any pod that has had a host keeps a claim, also one that has finished.
func (c *check) checkOtherUsers(ctx context.Context, nodes map[string]string) error {
	if len(nodes) == 0 {
		return nil
	}
	pods, err := c.Cluster.AllPods(ctx, c.Live.Namespace)
	for _, name := range slices.Sorted(maps.Keys(pods)) {
		for _, claim := range network.ClaimsOf(pods[name]) {
			if node := nodes[claim]; node != "" && node != name && pods[name].Spec.NodeName != "" {
				c.Refusals = append(c.Refusals, fmt.Sprintf("replaceClaims: pod %s uses claim %s too, so that could not go, and %s would stay down.\nDelete that pod first, also if it has finished.", name, claim, node))
			}
		}
	}
	return err
}

func (c *check) checkSource(old, next *corev1.PersistentVolumeClaim) {
	switch source := next.Spec.DataSource; {
	case old.Spec.VolumeName == "":
	case source == nil && c.nodeCount() == 1:
		c.Warnings = append(c.Warnings, fmt.Sprintf("replaceClaims: the network has only one node, and storage has no dataSource, so nothing is left to sync from. "+
			"The data of claim %s stays only on volume %s.", old.Name, old.Spec.VolumeName))
	case source == nil || source.Kind != "PersistentVolumeClaim" || source.Name == "":
	case source.Name == old.Name:
		c.Refusals = append(c.Refusals, fmt.Sprintf("replaceClaims: claim %s is its own dataSource, and would be gone by the time it is copied. Take a snapshot, and name that.", old.Name))
	case c.Live.Claims[source.Name] == nil:
		c.refuseUnless(c.dependsOn("PersistentVolumeClaim"), fmt.Sprintf("replaceClaims: the new claim %s is to start from claim %s, which does not exist.", old.Name, source.Name),
			"Correct dataSource, or create that claim first.")
	}
}

// warnOfOldClaims names the claims that an edit of storage has left as they were, because their entries were dropped or their nodes were away.
func (c *check) warnOfOldClaims() {
	var old []*corev1.PersistentVolumeClaim
	for _, n := range c.plan.Nodes {
		if n.Leaving || !network.IsRecreated(n.Set) || c.claimsUnknown(n.Set.Name) {
			continue
		}
		_, next := n.Submitted()
		for i, wanted := range next {
			claim, class := c.Live.Claims[wanted.Name], wanted.Spec.StorageClassName
			if claim == nil || slices.Contains(n.ClaimsToReplace, claim) {
				continue
			}
			size, sized := c.Spec.Sets[slices.IndexFunc(c.Spec.Sets, func(set network.Set) bool { return set.Name == n.Set.Name })].Sizes[n.Set.Spec.VolumeClaimTemplates[i].Name]
			tooLarge := sized && network.IsLarger(claim, size) && network.IsLarger(claim, *wanted.Spec.Resources.Requests.Storage()) && !network.IsSizedByHand(claim)
			if tooLarge || class != nil && !equality.Semantic.DeepEqual(class, claim.Spec.StorageClassName) ||
				!slices.Equal(slices.Sorted(slices.Values(wanted.Spec.AccessModes)), slices.Sorted(slices.Values(claim.Spec.AccessModes))) {
				old = append(old, claim)
			}
		}
	}
	if len(old) > 0 {
		c.Warnings = append(c.Warnings, "storage: some claims have another class, other access modes or a larger size, and keep them until they are replaced. "+report.ReplaceClaimsHint(old))
	}
}

// pinsAsked bounds the nodes whose volumes are looked into, since each takes several forecasts.
const pinsAsked = 10

// findPins notes the claims that keep nodes from every host.
func (c *check) findPins(hosts network.Hosts, outcomes []placement.Outcome) {
	c.forecast = true
	asked := 0
	for i, outcome := range outcomes {
		if outcome.Verdict == placement.Stranded && asked < pinsAsked {
			c.pins, asked = append(c.pins, c.plan.Pins(hosts, c.plan.Nodes[i])...), asked+1
		}
	}
}

var blamesVolume = regexp.MustCompile(`volume node affinity|PersistentVolume's node affinity|no available volume zone`)

// mayBePinned is true of a node that has claims, and that the scheduler has found no host for.
func (c *check) mayBePinned(n *plan.Node) bool {
	return c.Spec.Guarded() && network.IsUnschedulable(n.Pod) && !n.Leaving && len(n.ClaimsToReplace) == 0 && len(n.ClaimsAmong(c.Live.Claims)) > 0
}

// offerDisks prints the entries that would free such nodes. Without a forecast, it goes by the scheduler's words.
func (c *check) offerDisks() {
	for _, n := range c.plan.Where(c.mayBePinned) {
		if !c.forecast && blamesVolume.MatchString(network.Condition(n.Pod, corev1.PodScheduled).Message) {
			c.pins = append(c.pins, n.ClaimsAmong(c.Live.Claims)...)
		}
	}
	// A refusal shows no warnings.
	if len(c.Refusals) > 0 {
		add(&c.Refusals, report.Unpinning(c.pins))
	} else {
		add(&c.Warnings, report.Unpinning(c.pins))
	}
}

func (c *check) nodeCount() (count int) {
	for _, set := range c.Spec.Sets {
		count += set.Replicas
	}
	return count
}
