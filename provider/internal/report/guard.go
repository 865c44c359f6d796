package report

import (
	"cmp"
	"fmt"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const addAnInstance = "add an instance with the new settings, let it sync, and remove the old one"

// ofNames words the edits of the names that cannot change.
func ofNames(f finding.Finding) string {
	moves := fmt.Sprintf("cannot change from %q to %q, which would replace every StatefulSet and leave the data behind. Set it to %[1]q again. "+
		"To move, add a second NodeNetwork, let it sync, and remove the old one", f.Have, f.Want)
	switch f.Kind {
	case finding.NetworkChanged:
		return "(the resource's name, where unset) " + moves
	case finding.NamespaceChanged:
		return "(the provider's, where unset) " + moves
	case finding.LabelKeysChanged:
		return fmt.Sprintf("cannot change: the labels are in each StatefulSet's selector, so every StatefulSet would be replaced. Set it to %s again", f.Have)
	case finding.HeadlessServiceChanged:
		return fmt.Sprintf("cannot change from %q to %q: every node's DNS name has it, and every StatefulSet would be replaced. Set it to %[1]q again. "+
			"For a second name, add an entry to services with clusterIP: None", f.Have, f.Want)
	case finding.StatefulSetNameChanged:
		return fmt.Sprintf("cannot change from %q to %q: the claims are named after it. Set it to %[1]q, or %[3]s", f.Have, f.Want, addAnInstance)
	}
	return ""
}

// ofOwnership words why an update may not write or delete a StatefulSet.
func ofOwnership(f finding.Finding) string {
	const ifRenamed = `If that is this one under an earlier name, add the option aliases: [{ name: "EARLIER-NAME" }]`
	release := fmt.Sprintf("`kubectl annotate --namespace %s statefulset/%s %s=true`", f.Namespace, f.Set, naming.ReleasedAnnotation)
	ifNotOurs := "If it is someone else's by now, take it out of the stack with `pulumi state delete`, and run " + release
	switch f.Kind {
	case finding.SetOfOtherNetwork:
		return fmt.Sprintf("StatefulSet %s already exists in namespace %s, and belongs to another NodeNetwork. %s. "+
			"Only if no stack has it any more, set takeOver to true and run %s", f.Set, f.Namespace, ifRenamed, release)
	case finding.SetOfSomeoneElse:
		return fmt.Sprintf("StatefulSet %s already exists in namespace %s, and this resource did not create it. "+
			"To adopt it with its pods and claims, set takeOver to true. Otherwise choose another name", f.Set, f.Namespace)
	case finding.SetOfOtherInstance:
		return fmt.Sprintf("StatefulSet %s still belongs to instance %s, and its selector cannot change. "+
			"Keep the name %[2]s, or remove that instance in one update and add this one in the next: the claims stay", f.Set, f.Other)
	case finding.NetworkTaken:
		return fmt.Sprintf("another NodeNetwork already runs %q in namespace %s (StatefulSet %s), and the two would share "+
			"one Service and one budget. Add the instances to that resource, or choose another network or namespace. %s. "+
			"If no stack has it any more, give this resource its instances, set takeOver to true and run %s", f.Network, f.Namespace, f.Set, ifRenamed, release)
	case finding.ResourceRenamed:
		return aliasAdvice(f, fmt.Sprintf("{ name: %q }", f.Other), fmt.Sprintf("Name: pulumi.String(%q)", f.Other))
	case finding.ResourceMoved:
		return aliasAdvice(f, fmt.Sprintf("%q", f.Have), fmt.Sprintf("URN: pulumi.URN(%q)", f.Have))
	case finding.ResourceCannotBeRenamed:
		return fmt.Sprintf("%q is run by the resource %q. If this is that resource, renamed or moved, Pulumi would delete the network. "+
			"This Pulumi is older than 3.217, and tells the plugin of no alias: undo that, or upgrade Pulumi first. Otherwise choose another network or namespace", f.Network, f.Other)
	case finding.RemovalProtected:
		return "cannot be removed while the NodeNetwork is protected. Put it back, or lift protect in an update of its own first"
	case finding.SetLostLabels:
		return fmt.Sprintf("StatefulSet %s has lost this network's labels, so no update sees its nodes, and Pulumi could delete it with all of them. "+
			"Run `kubectl label --overwrite --namespace %s statefulset/%[1]s %[3]s`. %s", f.Set, f.Namespace, f.Want, ifNotOurs)
	case finding.SetLostDigest:
		return fmt.Sprintf("StatefulSet %s has lost the annotation %s, so its nodes cannot leave in turn, and Pulumi would delete it with all of them. "+
			"Put the instance back and run `pulumi up --refresh` first. %s", f.Set, naming.DigestAnnotation, ifNotOurs)
	}
	return ""
}

// aliasAdvice is for a finding whose Other is the earlier resource's name, and whose Have is its URN.
func aliasAdvice(f finding.Finding, inTypeScript, inGo string) string {
	return fmt.Sprintf("%q is run by the resource %q. If this is that resource, renamed or moved, Pulumi would delete the network. Tell it with an alias:\n"+
		"  TypeScript: aliases: [%s]\n  Go: pulumi.Aliases([]pulumi.Alias{{%s}})\n  YAML: aliases: [%q]\nOtherwise choose another network or namespace",
		f.Network, f.Other, inTypeScript, inGo, f.Have)
}

// defaultClass stands for a storage class that is not set.
const defaultClass = "the cluster's default"

// ofStorageEdits words the edits of storage that the claims do not follow.
func ofStorageEdits(f finding.Finding) string {
	switch f.Kind {
	case finding.VolumeAdded:
		return "adds a volume"
	case finding.VolumeRemoved:
		return "removes a volume"
	case finding.VolumeShrunk:
		return fmt.Sprintf("makes the volume smaller, from %s to %s,", f.Have, f.Want)
	case finding.ClassChanged:
		return fmt.Sprintf("changes the class from %s to %s", cmp.Or(f.Have, defaultClass), cmp.Or(f.Want, defaultClass))
	case finding.AccessModesChanged:
		return fmt.Sprintf("changes the access modes from %s to %s", f.Have, f.Want)
	case finding.VolumeModeChanged:
		return "changes between a file system and a raw device"
	case finding.ClaimTemplateChanged:
		return "changes a claim template"
	case finding.EditNeedsGuardedRollout:
		return fmt.Sprintf(` on instance %s, and Kubernetes cannot do that in place. Undo the edit, set rollout.strategy to "guarded", or %s`, f.Instance, addAnInstance)
	case finding.EditNeedsNewClaims:
		return fmt.Sprintf(" on instance %s, and Kubernetes cannot do that to a claim.", f.Instance)
	case finding.RequestCanBeLowered:
		return fmt.Sprintf(" The larger size was never given, so the request can be lowered again, but only to more than the %s that the volume has, such as %s.", f.Have, f.Want)
	case finding.ClaimsNotNamed:
		return "undo the edit, or add the claims that it concerns. " + ReplaceClaimsHint(f.Entries)

	case finding.GrowByHand:
		return fmt.Sprintf("a claim template cannot change, so the rendered YAML of instance %s keeps its first size. Patch the claims to %s by hand", f.Instance, f.Want)
	case finding.ClaimsKeepMetadata:
		return "only new claims get the edited labels and annotations. For those that exist, use `kubectl label pvc` or `kubectl annotate pvc`"
	case finding.InstanceKeepsSource:
		return fmt.Sprintf("instance %s keeps the source that it was created with, also for replicas added later. Add an instance to start from this one", f.Instance)
	}
	return ""
}
