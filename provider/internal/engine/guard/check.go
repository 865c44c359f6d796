package guard

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Live is what the cluster holds. It has the last word: an edit is harmless where the old object never came to exist.
type Live struct {
	// Old and Claims are of the old record's namespace, and New is of the new one's. All are by name.
	Old, New map[string]*appsv1.StatefulSet
	Claims   map[string]*corev1.PersistentVolumeClaim
	// Sibling is set if another resource of the same stack last updated the network.
	Sibling *Sibling
	// Protected means that the NodeNetwork has or inherits protect.
	Protected bool
	// Adopted names the StatefulSets of New that takeOver has checked, and adopts.
	Adopted []string
	// Finished has the StatefulSets that the last successful update has left.
	Finished map[string]int
}

// Sibling is another NodeNetwork of the same stack, which may be this one under an earlier name.
type Sibling struct {
	Name, URN string
	// SameParent means that its name alone tells it from this one.
	SameParent bool
	// NoAliases means that the Applier could not be told that the two are one.
	NoAliases bool
}

// Verdict is what comes of an edit.
type Verdict struct {
	Refusals, Warnings finding.List
	// Grown warns of each volume that grew, for when there is no Rollout to grow its claims.
	Grown finding.List
	// Record is the one to store if nothing is refused.
	Record Record
	// Edited has the StatefulSets whose volumes the edit changes, other than by growth.
	Edited map[string]bool

	// unnamed are the claims that replaceClaims would have to name.
	unnamed []*corev1.PersistentVolumeClaim
}

// Check compares two records. The old one is empty for a new network, and live is nil if the cluster cannot be read.
func Check(old, wanted Record, live *Live) Verdict {
	existing := old.Instances
	if live != nil {
		existing = old.all()
		maps.DeleteFunc(existing, func(name string, instance Instance) bool {
			return !old.isInstance(live.Old[instance.StatefulSet], name)
		})
	}
	verdict := Verdict{Record: wanted, Edited: map[string]bool{}}
	if len(existing) > 0 {
		verdict.checkIdentity(old, wanted)
	}
	if len(verdict.Refusals) > 0 {
		return verdict
	}
	for _, name := range slices.Sorted(maps.Keys(wanted.Instances)) {
		if before, ok := existing[name]; ok {
			verdict.checkInstance(name, before, wanted.Instances[name], live)
		}
	}
	if len(verdict.unnamed) > 0 {
		verdict.refuse("replaceClaims", finding.Finding{Kind: finding.ClaimsNotNamed, Entries: network.Entries(verdict.unnamed)})
	}
	if live != nil {
		verdict.checkOwnership(existing, live)
		verdict.checkDeletions(old, live)
	} else {
		existing = old.all()
	}
	for name, instance := range existing {
		if _, kept := wanted.Instances[name]; !kept {
			if verdict.Record.Removed == nil {
				verdict.Record.Removed = map[string]Instance{}
			}
			verdict.Record.Removed[name] = instance
		}
	}
	return verdict
}

// EditedSince adds Edited to what earlier verdicts have said of the StatefulSets that are still there. It is sorted, and never nil.
func (v Verdict) EditedSince(earlier []string) []string {
	edited := slices.AppendSeq(append([]string{}, earlier...), maps.Keys(v.Edited))
	slices.Sort(edited)
	kept := map[string]bool{}
	for _, instance := range v.Record.all() {
		kept[instance.StatefulSet] = true
	}
	return slices.DeleteFunc(slices.Compact(edited), func(set string) bool { return !kept[set] })
}

func (v *Verdict) checkIdentity(old, wanted Record) {
	if wanted.Network != old.Network {
		v.refuse("network", finding.Finding{Kind: finding.NetworkChanged, Have: old.Network, Want: wanted.Network})
	}
	if wanted.Namespace != "" && wanted.Namespace != old.Namespace {
		v.refuse("namespace", finding.Finding{Kind: finding.NamespaceChanged, Have: old.Namespace, Want: wanted.Namespace})
	}
	if wanted.Keys != old.Keys {
		v.refuse("prefixLabels", finding.Finding{Kind: finding.LabelKeysChanged, Have: strconv.FormatBool(old.Keys == naming.Prefixed)})
	}
	if wanted.Headless != old.Headless {
		before, after := cmp.Or(old.Headless, naming.HeadlessService(old.Network)), cmp.Or(wanted.Headless, naming.HeadlessService(wanted.Network))
		v.refuse("headlessService.name", finding.Finding{Kind: finding.HeadlessServiceChanged, Have: before, Want: after})
	}
}

func (v *Verdict) checkInstance(name string, old, wanted Instance, live *Live) {
	if wanted.StatefulSet != old.StatefulSet {
		v.refuse("instances."+name+".statefulSetName", finding.Finding{Kind: finding.StatefulSetNameChanged, Have: old.StatefulSet, Want: wanted.StatefulSet})
		return
	}
	v.checkVolumes(name, old, wanted, live)
}

func (v *Verdict) refuse(path string, f finding.Finding) {
	f.Severity, f.Path = finding.Refusal, path
	v.Refusals = append(v.Refusals, f)
}
