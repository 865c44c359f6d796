package report

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// ofClaims words what becomes of the claims, and what keeps a node from its disk.
func ofClaims(f finding.Finding) string {
	const growthAdvice = "Undo the edit, raise the quota or the limit that is in the way, or use a class with allowVolumeExpansion."
	sizes := List(each(f.Items, func(i finding.Finding) string { return i.Claim + " to " + i.Want }))
	switch f.Kind {
	case finding.ClaimMissing:
		fault := &network.ClaimFault{}
		errors.As(f.Cause, &fault)
		return f.Cause.Error() + "." + advice(f, "creates", ClaimAdvice(fault))
	case finding.ClaimNameTaken:
		return fmt.Sprintf("%s would mount claim %s, which is also the name of a claim of StatefulSet %s.\nGive the volume or the instance another name.", f.Node, f.Claim, f.Other)
	case finding.ClaimOfOtherNetwork:
		return fmt.Sprintf("%s starts on claim %s, which was made for the network %q.", f.Node, f.Claim, f.Network)
	case finding.ClaimRejected:
		return fmt.Sprintf("the API server would reject claim %s: %v", f.Claim, f.Cause) +
			advice(f, "changes", "Correct the size or the class, or the LimitRange, quota or policy that rejects it.")
	case finding.ClassMissing:
		return fmt.Sprintf("the cluster has no storage class %q, and no volume of that class. It has: %s.", f.Want, cmp.Or(List(f.Names), "none")) +
			advice(f, "changes", "Correct the name, or create the class first: name it in the NodeNetwork's dependsOn.")
	case finding.NoFreeVolume:
		return fmt.Sprintf("the new claim %s would get no volume: its class %q makes none for it, and no free one fits.", f.Claim, f.Want) +
			advice(f, "changes", "Create a volume for each new claim first. One that a node gives up is kept, and is not used again.")
	case finding.ClaimsLeft:
		return ClaimsLeft(f.Claims)

	case finding.Growths:
		return fmt.Sprintf("%s will grow, with no restart: %s.", Count(len(f.Items), "claim"), sizes)
	case finding.Lowerings:
		return fmt.Sprintf("The request of %s will be lowered, since the larger size was never given: %s.", Count(len(f.Items), "claim"), sizes)
	case finding.CannotGrow:
		return fmt.Sprintf("the claims of %s cannot grow: %v. %s", f.Set, f.Cause, growthAdvice)
	case finding.ClassCannotExpand:
		return fmt.Sprintf("the claims of %s cannot grow: storage class %s does not allow volume expansion. %s", f.Set, f.Have, growthAdvice)
	case finding.CannotLower:
		return fmt.Sprintf("the claims of %s cannot ask for less again: %v. Kubernetes allows that from 1.32.", f.Set, f.Cause)

	case finding.SomeDisksEmptied:
		return "these nodes restart on an empty disk, and their data stays behind on their claims: " + List(f.Nodes) + "."
	case finding.AllDisksEmptied:
		return "this edit would start every node on an empty disk, as another name for a volume or another subPath does. " +
			"The data would stay behind on the claims of " + List(f.Nodes) + ".\nUndo it, or make it for one instance at a time and let each sync. " +
			"To copy the data instead, mount the new volume at another path first, and switch in a later update. " +
			"If the nodes do not need that data, remove the old mount in one update and add the new one in the next."
	case finding.AllNodesReplaced:
		return "this edit adds nodes and keeps none that has a claim, as renaming every instance does. " +
			"The data would stay behind on the claims of " + List(f.Nodes) + ".\nAdd the new nodes first, let them sync, and remove the old ones in a later update."

	case finding.Recreations:
		return fmt.Sprintf("%s will be created again to take the new storage settings, and no pod stops for that: %s.", Count(len(f.Sets), "StatefulSet"), List(f.Sets))
	case finding.RecreationUnfinished:
		return "An update was stopped while it was creating StatefulSet " + f.Set + " again. This one finishes that, and no pod stops for it."
	case finding.StartWithOldVolume:
		return "These new nodes may still get a claim of the removed volume, and then restart once without it: " + List(f.Nodes) + "."
	case finding.CannotRecreate:
		return fmt.Sprintf("StatefulSet %s has to be created again for this edit, since Kubernetes cannot change its volumes in place, and it cannot be: %v.",
			f.Set, cmp.Or(f.Cause, HasFinalizers(f.Names))) + advice(f, "changes", "Clear the finalizer, quota, policy or missing right that stands in the way, or undo the edit.")
	}
	return ""
}

// ofReplacements words the findings about replaceClaims.
func ofReplacements(f finding.Finding) string {
	switch f.Kind {
	case finding.Replacements:
		return Count(len(f.Items), "claim") + " will be replaced, one node at a time:\n" + lines(each(f.Items, replacement)...)
	case finding.UnboundReplacements:
		return "These claims never got a volume, and will be replaced with what storage says now: " + List(f.Claims) + "."
	case finding.EntryOfOtherNetwork:
		return fmt.Sprintf("claim %s belongs to the network %q. Remove the entry.", f.Claim, f.Network)
	case finding.EntryWithOtherUID:
		return fmt.Sprintf("that is the UID of claim %s, and not of %s. Correct the name or the UID.", f.Other, f.Claim)
	case finding.EntryOfOtherVolume:
		return "claim " + f.Claim + " is not of a volume that one of the network's instances has in storage. Remove the entry."
	case finding.EntryWithoutNode:
		return "claim " + f.Claim + " has no node, so it is replaced only once it has one again."
	case finding.EntryWithoutClaim:
		return "there is no claim " + f.Claim + ", so the entry does nothing."
	case finding.CannotReplace:
		return fmt.Sprintf("claim %s cannot be replaced: %v.\n"+
			"A claim is deleted only once its volume is set to Retain. That takes the rights to patch persistentvolumes and to delete persistentvolumeclaims.", f.Claim, f.Cause)
	case finding.ClaimHasFinalizers:
		return fmt.Sprintf("%s stays down until claim %s has gone, which waits for its finalizers: %s.", f.Node, f.Claim, List(f.Names))
	case finding.ClaimUsedByOtherPod:
		return fmt.Sprintf("pod %s uses claim %s too, so that could not go, and %s would stay down.\nDelete that pod first, also if it has finished.", f.Other, f.Claim, f.Node)
	case finding.NothingToSyncFrom:
		return fmt.Sprintf("the network has only one node, and storage has no dataSource, so nothing is left to sync from. The data of claim %s stays only on volume %s.", f.Claim, f.PersistentVolume)
	case finding.ClaimIsOwnSource:
		return "claim " + f.Claim + " is its own dataSource, and would be gone by the time it is copied. Take a snapshot, and name that."
	case finding.ClaimsOutdated:
		return "some claims have another class, other modes or a larger size than the program says, and keep them until they are replaced. " + ReplaceClaimsHint(f.Entries)
	case finding.ReplaceToResize:
		return "A new claim can have any size. " + ReplaceClaimsHint(f.Entries)
	case finding.ClaimsPinNodes:
		return unpinning(f.Entries)
	}
	return ""
}

// replacement gives a claim that the update gives up a line of its own, since that is never to be missed among others.
func replacement(claim finding.Finding) string {
	start := "empty"
	if claim.Uncertain {
		start = "empty unless storage, which is not wholly known yet, has a dataSource"
	} else if claim.Other != "" {
		start = "from " + claim.Other
	}
	return fmt.Sprintf("  %s: %s starts %s, and volume %s is kept.", claim.Claim, claim.Node, start, claim.PersistentVolume)
}
