package sim

import (
	"slices"
	"strings"
	"time"
)

// This file draws what half of the histories have on top: removals, lifecycle steps and the controls of a rollout.

func (p Program) has(name string) bool {
	return slices.ContainsFunc(p.Instances, func(instance Instance) bool { return instance.Name == name })
}

// hasVolumeOf says whether an entry of replaceClaims is of one of the program's instances. Any other would be refused.
func (p Program) hasVolumeOf(entry string) bool {
	return slices.ContainsFunc(p.Instances, func(instance Instance) bool {
		return strings.HasPrefix(entry, claimOf(networkName+"-"+instance.Name+"-"))
	})
}

func (d *drawer) withExtras(p Program) Program {
	if d.extra == nil {
		return p
	}
	p.Steps, p.ByZone = d.extra.oneIn(2), d.extra.oneIn(4)
	for range d.extra.IntN(3) {
		if len(p.Nodes()) < mostNodes {
			p.Instances[d.extra.IntN(len(p.Instances))].Replicas++
		}
	}
	return p
}

func (d *drawer) editExtras(p Program) Program {
	if d.extra == nil {
		return p
	}
	extra := *d.extra
	p.Instances, p.Only, p.Paused, p.StopAfterSeconds = slices.Clone(p.Instances), "", false, 0
	for range pick(extra, 0, 1, 1, 2) {
		p = shrunk(p, extra)
	}
	one := pick(extra, p.Instances...).Name
	switch extra.IntN(12) {
	case 0:
		p.Only = one
	case 1:
		p.Paused = true
	case 2:
		p.StopAfterSeconds = 1 + extra.IntN(30)
	case 3:
		p.Last = one
	case 4:
		p.Steps = !p.Steps
	}
	if !p.has(p.First) {
		p.First = ""
	}
	if !p.has(p.Last) || p.Last == p.First {
		p.Last = ""
	}
	return p
}

// shrunk scales an instance down, removes it, or swaps it for another. Pulumi would refuse to delete a protected one.
func shrunk(p Program, extra dice) Program {
	at := extra.IntN(len(p.Instances))
	one := p.Instances[at]
	switch {
	case one.Replicas > 1 && !extra.oneIn(3):
		p.Instances[at].Replicas = 1 + extra.IntN(one.Replicas-1)
	case len(p.Instances) == 1 || p.Protect:
	default:
		if extra.oneIn(3) {
			p = addInstance(p, Instance{Image: one.Image, Replicas: one.Replicas})
		}
		p.Instances = slices.Delete(p.Instances, at, at+1)
	}
	return p
}

func (d *drawer) withStepFaults(update Update, moments int) Update {
	if !update.Program.Steps {
		return update
	}
	extra := *d.extra
	for range extra.IntN(3) {
		update.Faults = append(update.Faults, Fault{
			Kind: pick(extra, LeadMoves, LeadMoves, StepsFail, StepsHang, HandOverIgnored), Node: pick(extra, update.Program.Nodes()...),
			At: extra.IntN(moments), For: time.Second + extra.upTo(2*time.Minute),
		})
	}
	return update
}
