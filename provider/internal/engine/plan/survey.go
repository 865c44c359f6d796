package plan

import (
	"cmp"
	"errors"
	"fmt"
	"hash/fnv"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// errLagging means that the StatefulSet controller has not yet seen an update, so revisions cannot be compared.
var errLagging = errors.New("the StatefulSet controller has not caught up")

// survey carries what the last plan knew of each node over to its latest state.
func (p *Plan) survey(last *Plan) {
	members, staying, asked := p.lineUp(network.Members(p.checkSets(), p.Live.Pods))
	marks, stops := p.journal.marks(), p.journal.stops()
	known := recall(last.Nodes)
	var vacated []*Node
	nodes := make([]Node, len(members))
	p.Nodes = make([]*Node, len(members))
	for i, member := range members {
		n := &nodes[i]
		if *n = known(i, member.Name); n.Set == nil {
			n.deservesRetry = network.IsUnschedulable(member.Pod) && p.Now.Sub(member.Pod.CreationTimestamp.Time) > briefly
		} else if n.Host() != "" && (member.Pod == nil || member.Pod.UID != n.Pod.UID) {
			vacated = append(vacated, n)
		}
		member.Admitted, n.mark, n.stop, n.above = p.admitted[member.Set.Status.UpdateRevision], marks[member.Set.Name], stops[member.Name], nil
		switch {
		case i < staying:
			member.ClaimsToReplace = member.ClaimsAmong(p.toReplace)
			n.stay()
		case i < asked:
			n.depart()
		default:
			n.dismiss()
		}
		if i > staying && !n.Dismissed() && nodes[i-1].Set == member.Set && !nodes[i-1].Dismissed() {
			n.above = &nodes[i-1]
		}
		p.advance(n, member)
		p.Nodes[i] = n
	}
	p.stayers, p.members = p.Nodes[:staying], p.Nodes[:asked]
	left := p.noteDeparted(last)
	for _, n := range p.Nodes {
		byAnother := left || len(vacated) > 1 || len(vacated) == 1 && vacated[0] != n
		n.deservesRetry = n.Host() == "" && (n.deservesRetry || byAnother)
	}
	p.findForeignDownPods(last.foreignDownPods)
	p.findPendingAfterRemoves()
	p.noteZones()
}

// recall returns a function that copies a node, which is nearly always where it was. An unknown one is empty.
func recall(nodes []*Node) func(at int, name string) Node {
	var byName map[string]*Node
	return func(at int, name string) Node {
		if at < len(nodes) && nodes[at].Name == name {
			return *nodes[at]
		}
		if byName == nil {
			byName = make(map[string]*Node, len(nodes))
			for _, n := range nodes {
				byName[n.Name] = n
			}
		}
		if n := byName[name]; n != nil {
			return *n
		}
		return Node{}
	}
}

// checkSets returns the wanted StatefulSets that the cluster has, and notes any reason to doubt the reading.
func (p *Plan) checkSets() []*appsv1.StatefulSet {
	sets, digest := make([]*appsv1.StatefulSet, 0, len(p.Spec.Sets)), fnv.New32a()
	var wrong, lagging error
	for i, wanted := range p.Spec.Sets {
		set := p.Live.Sets[wanted.Name]
		switch {
		case set == nil:
			wrong = fmt.Errorf("StatefulSet %s is not in the cluster. If this is the right cluster, `pulumi up --refresh` makes it again", wanted.Name)
			continue
		case i < len(p.UIDs) && p.UIDs[i] != "" && !drift.SameObject(set, p.UIDs[i]):
			wrong = fmt.Errorf("StatefulSet %s is not the one that Pulumi knows. If it was made again by hand, run `pulumi up --refresh`. "+
				"If a transform gives it another provider, give that provider to the NodeNetwork instead", set.Name)
		case set.DeletionTimestamp != nil:
			wrong = fmt.Errorf("StatefulSet %s is being deleted, so it would not replace a pod. Run `pulumi up` again once it has gone", set.Name)
		case set.Status.ObservedGeneration < set.Generation:
			lagging = fmt.Errorf("StatefulSet %s: %w", set.Name, errLagging)
		}
		sets = append(sets, set)
		digest.Write(strconv.AppendInt([]byte(set.Status.UpdateRevision), set.Generation, 10))
	}
	for _, set := range p.removedSets() {
		if sets = append(sets, set); set.Status.ObservedGeneration != set.Generation {
			lagging = fmt.Errorf("StatefulSet %s: %w", set.Name, errLagging)
		}
	}
	if p.Live.Recreating != "" {
		wrong = fmt.Errorf("an update was stopped while it was creating StatefulSet %s again. Its pods run on, and the next `pulumi up` finishes that", p.Live.Recreating)
	}
	p.doubt, p.edit = cmp.Or(p.Outdated, wrong, lagging), strconv.FormatUint(uint64(digest.Sum32()), 36)
	return sets
}

// findForeignDownPods makes a node of each foreign pod that is down. The rollout waits for one as long as the timeout allows.
func (p *Plan) findForeignDownPods(last []*Node) {
	known := recall(last)
	for _, pod := range p.Others.Foreign {
		if !network.IsReady(pod) && !p.Spec.IgnoreUnhealthy {
			n := known(len(p.foreignDownPods), pod.Name)
			n.Member, n.history, n.troubleSince = network.Member{Name: pod.Name, Pod: pod}, foundDown, p.Now
			n.Trouble = passing("has this network's labels and " + Diagnose(pod, p.Now).Text)
			p.foreignDownPods = append(p.foreignDownPods, &n)
		}
	}
}

// Doubt is why the reading cannot be acted on, or nil.
func (p *Plan) Doubt() error { return p.doubt }

// distrust acts on no reading that may be out of date.
func (p *Plan) distrust() Step {
	if p.doubt == nil {
		p.outdatedSince = time.Time{}
		return nil
	}
	if p.outdatedSince.IsZero() {
		p.outdatedSince = p.Now
	}
	passes := p.Outdated != nil || errors.Is(p.doubt, errLagging)
	if !passes && len(p.Unapplied) > 0 {
		return Apply{Objects: p.Unapplied, Early: true} // That may make a StatefulSet again.
	}
	if !passes || p.lasted(p.outdatedSince, p.Spec.Timeout()) {
		return Fail{Cause: Unreadable, Err: p.doubt}
	}
	return Wait{Outdated: p.doubt, Brief: !p.lasted(p.outdatedSince, time.Second)}
}
