package checks

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	storage "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// checkSources refuses a new claim whose dataSource could not fill it. Its node would be Pending, with the cause only in an event.
func (c *check) checkSources(ctx context.Context) (found finding.List, err error) {
	made := c.claimsToMake()
	for _, claim := range c.newClaims() {
		source := claim.Spec.DataSource
		if source == nil || source.Name == "" {
			continue
		}
		// Those that are alike share the finding, and the one that costs most speaks for them.
		for _, alike := range made {
			claim.forRunningNode = claim.forRunningNode || alike.forRunningNode && equality.Semantic.DeepEqual(alike.Spec, claim.Spec)
		}
		var more finding.List
		var failure error
		switch f := (facts{Path: claim.path + ".dataSource", Claim: claim.Name, Object: drift.Ref{Kind: source.Kind, Name: source.Name}}); {
		case source.Kind == "PersistentVolumeClaim" && ptr.Deref(source.APIGroup, "") == "":
			// Kubernetes copies a claim that the same update makes once that is bound.
			if c.Live.Claims[source.Name] != nil || !slices.ContainsFunc(made, func(other newClaim) bool { return other.Name == source.Name && other.Spec.DataSource == nil }) {
				more, failure = c.checkClone(ctx, claim, f)
			}
		case source.Kind == "VolumeSnapshot" && ptr.Deref(source.APIGroup, "") == cluster.SnapshotGroup:
			more, failure = c.checkRestore(ctx, claim, f)
		default:
			more = warning(finding.SourceUnknown, f)
		}
		found, err = append(found, more...), cmp.Or(err, failure)
	}
	return found, err
}

func (c *check) checkRestore(ctx context.Context, claim newClaim, f facts) (finding.List, error) {
	snapshot, err := c.Cluster.VolumeSnapshot(ctx, c.Live.Namespace, f.Object.Name)
	switch mayCome := c.dependsOn("StorageClass"); {
	case err != nil:
		return nil, err
	case snapshot == nil || snapshot.DeletionTimestamp != nil:
		return c.refusalUnless(mayCome, finding.SourceMissing, f), nil
	case snapshot.Status.ReadyToUse:
		return tooSmallFor(snapshot.Status.RestoreSize, claim, f), nil
	// One that this very update has taken is about to be, and a node that is added can wait for that.
	case mayCome && !claim.forRunningNode && snapshot.Status.Error.Message == "":
		return warning(finding.SourceNotReady, f), nil
	}
	f.Have = snapshot.Status.Error.Message
	return refusal(finding.SourceNotReady, f), nil
}

func (c *check) checkClone(ctx context.Context, claim newClaim, f facts) (finding.List, error) {
	source, mayCome := c.Live.Claims[f.Object.Name], c.dependsOn("PersistentVolumeClaim")
	switch {
	case source == nil || source.DeletionTimestamp != nil:
		return c.refusalUnless(mayCome, finding.SourceMissing, f), nil
	case !isBound(source):
		return c.refusalUnless(mayCome, finding.SourceNotReady, f), nil
	case !(network.Details{Mode: claim.Spec.VolumeMode}).HasMode(source.Spec.VolumeMode):
		return refusal(finding.SourceHasOtherMode, f), nil
	}
	if found := tooSmallFor(*source.Spec.Resources.Requests.Storage(), claim, f); found != nil {
		return found, nil
	}
	return c.checkReachOf(ctx, source, claim, f)
}

func tooSmallFor(source resource.Quantity, claim newClaim, f facts) finding.List {
	size := claim.Spec.Resources.Requests.Storage()
	if size.Cmp(source) >= 0 {
		return nil
	}
	f.Have, f.Want = source.String(), size.String()
	return refusal(finding.SourceTooLarge, f)
}

// checkReachOf is for a source whose volume only some hosts can reach. A copy is made beside it, which the scheduler does not know.
func (c *check) checkReachOf(ctx context.Context, source *corev1.PersistentVolumeClaim, claim newClaim, f facts) (finding.List, error) {
	hosts, err := c.readHosts(ctx)
	at := slices.IndexFunc(hosts.Volumes, func(volume *corev1.PersistentVolume) bool { return volume.Name == source.Spec.VolumeName })
	if at < 0 {
		return nil, err
	}
	pod, _ := claim.node.Next()
	selector, near, far := nodeaffinity.GetRequiredNodeAffinity(pod), 0, 0
	for _, host := range hosts.Hosts {
		reaches := storage.CheckNodeAffinity(hosts.Volumes[at], host.Labels) == nil
		if reaches {
			f.Names = append(f.Names, host.Name)
		}
		switch selected, _ := selector.Match(host); { // A selector that cannot be read matches no host.
		case selected && reaches:
			near++
		case selected:
			far++
		}
	}
	slices.Sort(f.Names)
	switch f.Uncertain = near > 0; {
	case far == 0:
		return nil, nil
	case near == 0 && c.Spec.PlacementCheck == policy.Refuse:
		return refusal(finding.SourceElsewhere, f), nil
	}
	return warning(finding.SourceElsewhere, f), nil
}
