package plan

import (
	"cmp"
	"hash/fnv"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// Doubt is why a reading cannot be acted on.
type Doubt struct {
	Kind DoubtKind
	// Set names the StatefulSet concerned, and Err is set for StaleReading and BadSteps.
	Set string
	Err error
}

// DoubtKind sorts doubts. Only the first two clear by themselves.
type DoubtKind int

const (
	// StaleReading means that a watch has broken.
	StaleReading DoubtKind = iota
	// ControllerLags means that the StatefulSet controller has not yet seen an update, so revisions cannot be compared.
	ControllerLags
	// SetMissing means that the cluster lacks a wanted StatefulSet.
	SetMissing
	// SetUnknown means that it has another of that name.
	SetUnknown
	// SetDeleting means that the StatefulSet is being deleted.
	SetDeleting
	// SetRecreating means that a run was stopped while it was creating the StatefulSet again.
	SetRecreating
	// BadSteps means that the StatefulSet's lifecycle steps cannot be read.
	BadSteps
)

// Doubt is why the reading cannot be acted on, or nil.
func (p *Plan) Doubt() *Doubt { return p.doubt }

// checkSets returns the wanted StatefulSets that the cluster has, and notes any reason to doubt the reading.
func (p *Plan) checkSets() []*appsv1.StatefulSet {
	sets, digest := make([]*appsv1.StatefulSet, 0, len(p.Spec.Sets)), fnv.New32a()
	var wrong, lagging *Doubt
	for i, wanted := range p.Spec.Sets {
		set := p.Live.Sets[wanted.Name]
		switch {
		case set == nil:
			wrong = &Doubt{Kind: SetMissing, Set: wanted.Name}
			continue
		case i < len(p.UIDs) && p.UIDs[i] != "" && !drift.SameObject(set, p.UIDs[i]):
			wrong = &Doubt{Kind: SetUnknown, Set: set.Name}
		case set.DeletionTimestamp != nil:
			wrong = &Doubt{Kind: SetDeleting, Set: set.Name}
		case controllerLags(set):
			lagging = &Doubt{Kind: ControllerLags, Set: set.Name}
		}
		sets = append(sets, set)
		digest.Write(strconv.AppendInt([]byte(set.Status.UpdateRevision), int64(*set.Spec.Replicas), 10))
	}
	for _, set := range p.removedSets() {
		if sets = append(sets, set); set.Status.ObservedGeneration != set.Generation {
			lagging = &Doubt{Kind: ControllerLags, Set: set.Name}
		}
	}
	if p.Live.Recreating != "" {
		wrong = &Doubt{Kind: SetRecreating, Set: p.Live.Recreating}
	}
	p.doubt, p.edit = cmp.Or(p.doubtWatch(), wrong, lagging), strconv.FormatUint(uint64(digest.Sum32()), 36)
	return sets
}

func controllerLags(set *appsv1.StatefulSet) bool {
	return set.Status.ObservedGeneration < set.Generation
}

func (p *Plan) doubtWatch() *Doubt {
	if p.Outdated == nil {
		return nil
	}
	return &Doubt{Kind: StaleReading, Err: p.Outdated}
}

func (p *Plan) timeDoubt() {
	if p.doubt == nil {
		p.outdatedSince = time.Time{}
	} else if p.outdatedSince.IsZero() {
		p.outdatedSince = p.Now
	}
}

// distrust acts on no reading that may be out of date.
func (p *Plan) distrust() Step {
	if p.doubt == nil {
		return nil
	}
	passes := p.Outdated != nil || p.doubt.Kind == ControllerLags
	if !passes && len(p.Unapplied) > 0 {
		return Apply{Objects: p.Unapplied, Early: true} // That may make a StatefulSet again.
	}
	if !passes || p.lasted(p.outdatedSince, p.Spec.Timeout()) {
		return Fail{Cause: Unreadable}
	}
	return Wait{Outdated: p.doubt, Brief: !p.lasted(p.outdatedSince, time.Second)}
}
