package network

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

const journalFormat = 1

// ErrNoService means that the journal has no place to be written.
var ErrNoService = errors.New("the headless Service is not in the cluster")

// Journal is what a rollout has begun. A killed update saves no Pulumi state, so the journal is an annotation of
// the headless Service, and is written before each node is stopped. Fields are only ever added.
type Journal struct {
	Format int `json:"format"`
	// Policy is that of the last update, for whoever has only the cluster to go by.
	Policy policy.Policy `json:"policy"`
	// Marks are in rollout order.
	Marks []Mark `json:"statefulSets"`
	Stops []Stop `json:"stops,omitempty"`
	// Shrinks are those that have yet to finish.
	Shrinks []Shrink `json:"shrinks,omitempty"`
	// Replace has entries of replaceClaims that have yet to be carried out, for `status`.
	Replace []string `json:"replace,omitempty"`
	// Reverting is the EditOf a program whose failure is being reverted.
	Reverting string `json:"reverting,omitempty"`
	// Owner is the URN of the NodeNetwork that wrote it, for the refusal of another that would take the network over.
	Owner string `json:"owner,omitempty"`
	// Supersedes is the digest of the Settings that the last update found, if any.
	Supersedes string `json:"supersedes,omitempty"`
	// Restart is the command that has yet to restart all its nodes, if any.
	Restart Restart `json:"restart,omitzero"`
}

// Mark is where the last finished rollout left a StatefulSet. A node beyond it is one to wait for.
type Mark struct {
	Name     string `json:"name"`
	Revision string `json:"revision,omitempty"`
	Replicas int    `json:"replicas"`
	// LastGood is the revision that its nodes had before a rollout that is not over, and Failed says that this has failed.
	LastGood string `json:"lastGood,omitempty"`
	Failed   bool   `json:"failed,omitempty"`
	Turn
}

// Stop is a node that an update has stopped, or was about to, and that has not been up since.
type Stop struct {
	Node string `json:"node"`
	// Pod is the one that was to go.
	Pod types.UID `json:"pod,omitempty"`
	// Edit is a digest of all the StatefulSets' revisions and counts then. It is dropped once those change, so that an edit's return does not match it.
	Edit string `json:"edit,omitempty"`
	// Repair means that the node was down already.
	Repair bool `json:"repair,omitempty"`
	// Trial means that the node is not up until it has passed its trial, and Unproven that Pod had not passed one of its own.
	Trial    bool `json:"trial,omitempty"`
	Unproven bool `json:"unproven,omitempty"`
	// Partitioned means that the StatefulSet was holding Edit back. Its currentRevision stays fit for that while OnDelete gives this node its turn.
	Partitioned bool `json:"partitioned,omitempty"`
	// Lost means that an update took the node down while rollout.ignoreUnhealthy was set, and that it still is set.
	// If the setting excused the node, each retry of a bad edit would cost one more.
	Lost bool `json:"lost,omitempty"`
	// Leaves means that the node goes for good. The entry then stays until its pod has gone and afterRemove has passed.
	Leaves bool `json:"leaves,omitempty"`
	// Released means that beforeRemove has passed.
	Released bool `json:"released,omitempty"`
	// Wipes means that the node's disk is replaced. No other node's is until it is up.
	Wipes bool `json:"wipes,omitempty"`
	// Wiped means that this had begun before Pod was to go.
	Wiped bool `json:"wiped,omitempty"`
	// Zone is where Pod was, under rollout.byZone.
	Zone string `json:"zone,omitempty"`
	// Drained is the host that `drain` has moved it off.
	Drained string `json:"drained,omitempty"`
}

// NewJournal returns a journal in the present format.
func NewJournal(rules policy.Policy, marks []Mark, stops []Stop) Journal {
	return Journal{Format: journalFormat, Policy: rules, Marks: marks, Stops: stops}
}

// InCluster is false for a journal that stands in for a missing one.
func (j Journal) InCluster() bool { return j.Format != 0 }

// HasPolicy is false for a journal that no update has written.
func (j Journal) HasPolicy() bool { return j.InCluster() && j.Policy != policy.Policy{} }

// Equal says whether two journals say the same.
func (j Journal) Equal(other Journal) bool {
	return j.Format == other.Format && j.Owner == other.Owner && j.Reverting == other.Reverting && j.Policy == other.Policy &&
		j.Supersedes == other.Supersedes && j.Restart.Nodes == other.Restart.Nodes && j.Restart.Newest == other.Restart.Newest &&
		slices.Equal(j.Replace, other.Replace) && slices.Equal(j.Shrinks, other.Shrinks) && slices.Equal(j.Marks, other.Marks) && slices.Equal(j.Stops, other.Stops)
}

// String is the annotation's value.
func (j Journal) String() string {
	text, _ := json.Marshal(j) // It has only strings, numbers and booleans.
	return string(text)
}

// JournalOf reads the journal of a headless Service, which may be nil or have none.
func JournalOf(service *corev1.Service) (journal Journal, err error) {
	if service == nil || service.Annotations[naming.JournalAnnotation] == "" {
		return Journal{}, nil
	}
	err = json.Unmarshal([]byte(service.Annotations[naming.JournalAnnotation]), &journal)
	switch {
	case journal.Format > journalFormat:
		return Journal{}, fmt.Errorf("the journal on Service %s was written by a newer plugin, in format %d. Use that version", service.Name, journal.Format)
	case err != nil || journal.Format != journalFormat:
		return Journal{}, fmt.Errorf("the journal on Service %s is damaged. Remove it with `kubectl annotate service --namespace %s %[1]s %[3]s-`",
			service.Name, service.Namespace, naming.JournalAnnotation)
	}
	return journal, nil
}

// Journaled returns the snapshot with a stand-in, if it has no journal. That takes each StatefulSet for settled.
func (s Snapshot) Journaled() Snapshot {
	if s.Journal.InCluster() {
		return s
	}
	s.Journal = Journal{}
	for _, name := range slices.Sorted(maps.Keys(s.Sets)) {
		if set := s.Sets[name]; Manages(set) {
			mark, members := MarkOf(set), Members([]*appsv1.StatefulSet{set}, s.Pods)
			if at := slices.IndexFunc(members, Member.HasOtherTemplate); at >= 0 && s.IsRendered() {
				mark.Revision = HashOf(members[at].Revision()) // Nothing has rolled it since it was applied.
			}
			s.Journal.Marks = append(s.Journal.Marks, mark)
		}
	}
	return s
}

// MarkOf is the Mark of a StatefulSet whose rollout has finished.
func MarkOf(set *appsv1.StatefulSet) Mark {
	return Mark{Name: set.Name, Revision: RevisionHash(set), Replicas: int(*set.Spec.Replicas)}
}

// MarkOf returns that of a StatefulSet, which is empty if the journal has none.
func (j Journal) MarkOf(set string) Mark {
	if at := slices.IndexFunc(j.Marks, func(mark Mark) bool { return mark.Name == set }); at >= 0 {
		return j.Marks[at]
	}
	return Mark{}
}

// RevisionHash is the HashOf a StatefulSet's wanted revision.
func RevisionHash(set *appsv1.StatefulSet) string { return HashOf(set.Status.UpdateRevision) }

// StandInJournal is for a cluster with no journal, as after format version 1 or the loss of the headless Service. finished has the counts
// that the last successful update has left. If a rollout is unfinished, it is blamed for each node that is down on the newest template.
func (s Snapshot) StandInJournal(finished map[string]int) (journal Journal) {
	var sets []*appsv1.StatefulSet
	for _, name := range slices.Sorted(maps.Keys(finished)) {
		if set := s.Sets[name]; set != nil {
			sets = append(sets, set)
		}
	}
	members := Members(sets, s.Pods)
	unfinished := slices.ContainsFunc(members, Member.Stale)
	for _, set := range sets {
		journal.Marks = append(journal.Marks, Mark{Name: set.Name, Revision: RevisionHash(set), Replicas: finished[set.Name]})
	}
	for _, member := range members {
		if unfinished && !member.Ready() && !member.Stale() {
			journal.Stops = append(journal.Stops, Stop{Node: member.Name, Lost: true})
		}
	}
	return journal
}
