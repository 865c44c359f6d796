package plan

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Record writes the journal.
type Record struct {
	Journal network.Journal
	// Vital means that a Ready node is about to stop, or a disk to be replaced. The rollout goes on without any other write that is denied.
	Vital bool
}

// Goal implements Request.
func (Record) Goal() Goal { return Goal{Action: WriteJournal} }

// journalCopy is the journal as this run knows it. A run is its only writer, so it goes by no later reading.
type journalCopy struct {
	network.Journal
	// written means that the cluster is known to have it, and denied that it would not take it.
	written, denied bool
}

func copyJournal(journal network.Journal) journalCopy {
	return journalCopy{Journal: journal, written: journal.InCluster()}
}

func (j journalCopy) marks() map[string]network.Mark {
	marks := make(map[string]network.Mark, len(j.Marks))
	for _, mark := range j.Marks {
		marks[mark.Name] = mark
	}
	return marks
}

func (j journalCopy) stops() map[string]*network.Stop {
	if len(j.Stops) == 0 {
		return nil
	}
	stops := make(map[string]*network.Stop, len(j.Stops))
	for i := range j.Stops {
		stops[j.Stops[i].Node] = &j.Stops[i]
	}
	return stops
}

// intent is the journal with the nodes that are due, and without those that are back.
func (p *Plan) intent() network.Journal { return p.intentWith(p.due) }

func (p *Plan) intentWith(stopping []*Node) network.Journal {
	due := sets.New(stopping...)
	var stops []network.Stop
	for _, n := range p.Nodes {
		switch {
		case due.Has(n):
			stops = append(stops, p.entryOf(n))
		case n.stop != nil && (n.Health != Up || n.hasPod(n.asked) || n.released || n.losingDisk || n.isUnproven() || p.stillOwesTrial(n)):
			stop := *n.stop
			if stop.Edit != p.edit {
				stop.Edit = ""
			}
			stop.Lost, stop.Leaves, stop.Released = stop.Lost && p.Spec.IgnoreUnhealthy, stop.Leaves && n.Leaving(), n.released
			stop.Wipes = n.keepsDiskTurn(stopping)
			stops = append(stops, stop)
		}
	}
	for _, pending := range p.PendingAfterRemoves {
		stops = append(stops, network.Stop{Node: pending.Name, Leaves: true})
	}
	old, marks := p.journal.marks(), make([]network.Mark, len(p.Spec.Sets))
	for i, set := range p.Spec.Sets {
		// A node that scaling down has removed is new if it comes back.
		replicas := min(old[set.Name].Replicas, int(*p.Live.Sets[set.Name].Spec.Replicas))
		marks[i] = network.Mark{Name: set.Name, Revision: old[set.Name].Revision, Replicas: replicas, Turn: set.Turn, Failed: old[set.Name].Failed}
		marks[i].LastGood = network.HashOf(p.lastGoodOf(p.Live.Sets[set.Name], old[set.Name]))
	}
	return network.NewJournal(p.policy, append(marks, p.marksOfRemoved()...), stops)
}

// marksOfRemoved keeps the nodes that a removed instance still has from being taken for new ones if it is put back.
func (p *Plan) marksOfRemoved() (marks []network.Mark) {
	for _, set := range p.removedSets() {
		if left := p.Where(func(n *Node) bool { return n.Set == set && !n.Dismissed() && n.Ordinal < n.mark.Replicas }); len(left) > 0 {
			marks = append(marks, network.Mark{Name: set.Name, Revision: left[0].mark.Revision, Replicas: len(left), Turn: network.Turn{Held: p.Spec.Canary}})
		}
	}
	return marks
}

// entryOf is that of a node that is due.
func (p *Plan) entryOf(n *Node) network.Stop {
	// A restart on the same template clears up nothing about the stop from which the node has yet to come back.
	if n.Requested && n.Taken() && !n.HasOtherTemplate() {
		return *n.stop
	}
	stop := network.Stop{Node: n.Name, Lost: n.Lost() || p.Spec.IgnoreUnhealthy && !n.FoundDown(), Leaves: n.leavesNext(), Released: n.released, Zone: p.Zone(n)}
	if n.Pod != nil {
		stop.Pod = n.Pod.UID
	}
	if !stop.Leaves {
		stop.Edit, stop.Repair = p.edit, n.Health == Down
		stop.Trial, stop.Unproven = p.needsTrial(n), n.isUnproven()
		stop.Partitioned = network.PartitionOf(n.Set) > 0 || p.wasPartitioned(n)
		n.noteDiskTurn(&stop)
	}
	if n.Requested && len(p.Command.Hosts) > 0 {
		stop.Drained = n.Host()
	}
	if n.asItWas {
		stop.Edit, stop.Partitioned = "", false // This is not its turn for the edit.
	}
	return stop
}

// record returns the step that brings the cluster's journal up to date, or nil.
func (p *Plan) record(journal network.Journal, vital bool) Step {
	journal.Owner, journal.Shrinks, journal.Replace = p.Owner, p.unfinishedShrinks(), p.pendingEntries()
	if journal.Supersedes = p.Live.Settings.Digest(); p.Command != nil {
		journal.Policy, journal.Supersedes, journal.Shrinks, journal.Replace = p.Command.Recorded, p.journal.Supersedes, p.journal.Shrinks, p.journal.Replace
		if p.Command.Restart.Nodes != "" && len(p.Queue)+len(p.blockers) > 0 {
			journal.Restart = p.Command.Restart
			journal.Restart.Noted = p.Now.Unix()
		}
	}
	if p.Reverting() && !p.reverted {
		journal.Reverting = p.Edit
	}
	if journal.Equal(p.journal.Journal) && (p.journal.written || p.journal.denied && !vital) {
		return nil
	}
	return p.request(Record{Journal: journal, Vital: vital})
}

// recordStop tells a later run whose doing it is that the node is down.
func (p *Plan) recordStop(n *Node) Step {
	return p.record(p.intent(), n.Health != Down || n.leavesNext() || n.takesDiskTurn())
}

func (r Record) learn(p *Plan, err error, now time.Time) {
	switch {
	case err == nil:
		p.journal = journalCopy{Journal: r.Journal, written: true}
	case r.Waives(err):
		p.journal, err = journalCopy{Journal: r.Journal, denied: true}, nil
	default:
		p.journal.written = false // Only the answer may have been lost.
	}
	p.settle(r, err, now)
}

// Waives says whether the rollout goes on without this write, given its error.
func (r Record) Waives(err error) bool { return !r.Vital && IsFinal(err) }

// keepJournal crosses out the nodes that are back before any wait, in which the run may be killed.
func (p *Plan) keepJournal() Step {
	if len(p.blockers) == 0 {
		return nil
	}
	return p.record(p.intent(), false)
}

// finish marks every StatefulSet as settled. Unless restarts are held back, its template is then the one for any node to come back on.
func (p *Plan) finish() Step {
	if p.Reverting() {
		return p.finishRevert()
	}
	if p.leavesRolloutUnfinished() {
		return cmp.Or[Step](p.record(p.intentWith(nil), false), Done{})
	}
	if withheld, _ := p.Withheld(); len(withheld)+len(p.Queue) == 0 && !p.proven && slices.ContainsFunc(p.stayers, func(n *Node) bool { return network.PartitionOf(n.Set) > 0 }) {
		return transition(func() { p.proven = true })
	}
	marks, lastGood, old := make([]network.Mark, len(p.Spec.Sets)), p.LastGood(), p.journal.marks()
	for i, set := range p.Spec.Sets {
		marks[i] = network.MarkOf(p.Live.Sets[set.Name])
		marks[i].Turn, marks[i].LastGood = set.Turn, network.HashOf(lastGood[set.Name])
		marks[i].Failed = old[set.Name].Failed && marks[i].LastGood != ""
	}
	// A pod that does not go, as on a dead host, has its afterRemove once it has. A lost node that was held back is still lost,
	// and one on a new disk still keeps the next disk waiting.
	stops := slices.DeleteFunc(p.intent().Stops, func(stop network.Stop) bool {
		return !stop.Leaves && !stop.Lost && (!stop.Wipes || p.named(stop.Node).Excused())
	})
	if record := p.record(network.NewJournal(p.policy, append(marks, p.marksOfRemoved()...), stops), false); record != nil {
		return record
	}
	return Done{Ungrown: p.Spec.Ungrown(p.Live)}
}
