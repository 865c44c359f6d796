package sim

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// withRelease draws the settings by which a release proves itself. No edit changes them.
func (d *drawer) withRelease(p Program) Program {
	switch {
	case d.plain:
		p.TrialSeconds = policy.NoTrial
	case d.release != nil:
		p.TrialSeconds, p.Health = pick(*d.release, 0, 0, 30), d.release.oneIn(3)
		if d.release.oneIn(2) {
			p.OnFailure = policy.Revert
		}
		for range d.release.IntN(3) {
			if len(p.Nodes()) < mostNodes {
				p.Instances[0].Replicas++
			}
		}
	}
	return p
}

// editRelease makes some of the images that never turn Ready fail late instead.
func (d *drawer) editRelease(p Program) Program {
	if d.release == nil || d.release.oneIn(3) {
		return p
	}
	late := LateImage
	if p.Health {
		late = pick(*d.release, LateImage, unhealthyImage, sickeningImage)
	}
	p.Instances = slices.Clone(p.Instances)
	for i, instance := range p.Instances {
		if slices.Contains(badImages, instance.Image) {
			p.Instances[i].Image = late
		}
	}
	return p
}

// withLostPods has pods go before an update and at any moment of it.
func (d *drawer) withLostPods(update Update, moments int) Update {
	if d.release == nil {
		return update
	}
	for range d.release.IntN(3) {
		update.Faults = append(update.Faults, Fault{Kind: PodDeleted, Node: pick(*d.release, update.Program.Nodes()...), At: pick(*d.release, 0, d.release.IntN(moments), d.release.IntN(moments))})
	}
	if d.release.oneIn(10) {
		update.Faults = append(update.Faults, Fault{Kind: ClusterUpgraded})
	}
	return update
}
