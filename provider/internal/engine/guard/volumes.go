package guard

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// change is an edit of a volume that no claim can follow in place.
type change struct {
	field string
	finding.Finding
	// concerns says whether a claim still has what the edit does away with.
	concerns func(*corev1.PersistentVolumeClaim) bool
}

func changesOf(before, after network.Volume) (changes []change) {
	if !equality.Semantic.DeepEqual(before.Class, after.Class) {
		changes = append(changes, change{".storageClassName", finding.Finding{Kind: finding.ClassChanged, Have: QuotedClass(before.Class), Want: QuotedClass(after.Class)},
			func(claim *corev1.PersistentVolumeClaim) bool {
				// The server has filled in the default class, so a claim tells only whether it has the old one.
				if after.Class == nil {
					return equality.Semantic.DeepEqual(claim.Spec.StorageClassName, before.Class)
				}
				return !equality.Semantic.DeepEqual(claim.Spec.StorageClassName, after.Class)
			}})
	}
	if !slices.Equal(before.AccessModes, after.AccessModes) {
		changes = append(changes, change{".accessModes", finding.Finding{Kind: finding.AccessModesChanged, Have: fmt.Sprint(before.AccessModes), Want: fmt.Sprint(after.AccessModes)},
			func(claim *corev1.PersistentVolumeClaim) bool { return !after.HasModes(claim.Spec.AccessModes) }})
	}
	if !after.HasMode(before.Mode) {
		changes = append(changes, change{".volumeMode", finding.Finding{Kind: finding.VolumeModeChanged},
			func(claim *corev1.PersistentVolumeClaim) bool { return !after.HasMode(claim.Spec.VolumeMode) }})
	} else if !equality.Semantic.DeepEqual(before.Details, after.Details) {
		changes = append(changes, change{Finding: finding.Finding{Kind: finding.ClaimTemplateChanged}})
	}
	if after.Size.Cmp(*before.Size) < 0 {
		changes = append(changes, change{".size", finding.Finding{Kind: finding.VolumeShrunk, Have: before.Size.String(), Want: after.Size.String()},
			func(claim *corev1.PersistentVolumeClaim) bool { return network.IsLarger(claim, *after.Size) }})
	}
	return changes
}

func (v *Verdict) checkVolumes(instance string, old, wanted Instance, live *Live) {
	both := map[string]network.Volume{}
	maps.Copy(both, old.Volumes)
	maps.Copy(both, wanted.Volumes)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		path := "storage." + name
		before, had := old.Volumes[name]
		after, has := wanted.Volumes[name]
		var changes []change
		switch {
		case !had:
			changes = []change{{Finding: finding.Finding{Kind: finding.VolumeAdded}}}
		case !has:
			changes = []change{{Finding: finding.Finding{Kind: finding.VolumeRemoved}}}
		case after.Size == nil:
			continue // The update will know it.
		default:
			changes = changesOf(before, after)
			v.noteInPlace(path, instance, wanted.StatefulSet, before, after)
		}
		for _, change := range changes {
			switch {
			case v.Record.Reach != nil:
				v.Edited[wanted.StatefulSet] = true
				v.checkClaims(path, instance, name, change, live)
			case change.field != ".size" || live == nil || live.holdsMoreThan(*after.Size, name, old.StatefulSet):
				change.Details = finding.List{{Kind: finding.EditNeedsGuardedRollout, Instance: instance}}
				v.refuse(path+change.field, change.Finding)
			}
		}
	}
}

// noteInPlace is for the edits that leave every claim where it is.
func (v *Verdict) noteInPlace(path, instance, statefulSet string, before, after network.Volume) {
	if after.Size.Cmp(*before.Size) > 0 {
		v.Grown = append(v.Grown, finding.Finding{Severity: finding.Warning, Kind: finding.GrowByHand, Path: path + ".size", Instance: instance, Want: after.Size.String()})
	}
	if v.Record.Reach != nil && (!maps.Equal(before.Labels, after.Labels) || !maps.Equal(before.Annotations, after.Annotations)) {
		v.Warnings = v.Warnings.With(finding.Finding{Severity: finding.Warning, Kind: finding.ClaimsKeepMetadata, Path: path})
	}
	switch {
	case equality.Semantic.DeepEqual(before.DataSource, after.DataSource):
	case v.Record.Reach != nil:
		v.Edited[statefulSet] = true
	case after.DataSource != nil:
		v.Warnings = append(v.Warnings, finding.Finding{Severity: finding.Warning, Kind: finding.InstanceKeepsSource, Path: path + ".dataSource", Instance: instance})
	}
}

// checkClaims refuses a change unless replaceClaims names each claim of a node that it concerns. One with no volume has nothing to lose.
func (v *Verdict) checkClaims(path, instance, volume string, change change, live *Live) {
	if change.concerns == nil || live == nil {
		return
	}
	set, reach := v.Record.Instances[instance].StatefulSet, v.Record.Reach
	var inTheWay []*corev1.PersistentVolumeClaim
	for ordinal := range reach.Replicas[set] {
		claim := live.Claims[naming.ClaimName(volume, set, ordinal)]
		if claim == nil || claim.Spec.VolumeName == "" || !change.concerns(claim) {
			continue
		}
		if _, named := slices.BinarySearch(reach.Replace, network.Entry(claim)); !named {
			inTheWay = append(inTheWay, claim)
		}
	}
	if len(inTheWay) > 0 {
		change.Details = append(finding.List{{Kind: finding.EditNeedsNewClaims, Instance: instance}}, howFarDown(change, inTheWay)...)
		v.refuse(path+change.field, change.Finding)
		v.unnamed = append(v.unnamed, inTheWay...)
	}
}

// howFarDown is for the claims that have not got the size that they ask for.
func howFarDown(change change, claims []*corev1.PersistentVolumeClaim) finding.List {
	var largest resource.Quantity
	for _, claim := range claims {
		capacity := *claim.Status.Capacity.Storage()
		if change.field != ".size" || !network.CanLower(claim, justOver(capacity)) {
			return nil
		}
		if capacity.Cmp(largest) > 0 {
			largest = capacity
		}
	}
	return finding.List{{Kind: finding.RequestCanBeLowered, Have: largest.String(), Want: new(justOver(largest)).String()}}
}

func justOver(size resource.Quantity) resource.Quantity {
	const mebibyte = 1 << 20
	return *resource.NewQuantity((size.Value()/mebibyte+1)*mebibyte, resource.BinarySI)
}

// holdsMoreThan is false when a growth never took effect, so that the edit which asked for it can be undone.
func (l *Live) holdsMoreThan(size resource.Quantity, volume, statefulSet string) bool {
	for _, template := range l.Old[statefulSet].Spec.VolumeClaimTemplates {
		if template.Name == volume && network.IsLarger(&template, size) {
			return true
		}
	}
	for name, claim := range l.Claims {
		if prefix, _, ok := naming.SplitOrdinal(name); ok && prefix == volume+"-"+statefulSet && network.IsLarger(claim, size) {
			return true
		}
	}
	return false
}

// QuotedClass is a storage class as the value of a finding. It is empty for one that is not set, which differs from "".
func QuotedClass(class *string) string {
	if class == nil {
		return ""
	}
	return strconv.Quote(*class)
}
