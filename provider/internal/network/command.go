package network

import (
	"hash/fnv"
	"slices"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// resumeWithin is how long after its last step a restart is taken up again. The same command at a later time is meant for every node.
const resumeWithin = time.Hour

// Command is what a person asks with `restart` or `drain`. It goes by the network as it stands.
type Command struct {
	// Hosts are those to drain. A command with none is a restart.
	Hosts []string
	// Nodes are those to restart, and none stands for all. Outdated leaves out those that are up to date.
	Nodes    []string
	Outdated bool
}

// Restart lets a restart that was cut short go on with the nodes that are left. It is stored in the journal.
type Restart struct {
	// Nodes is a digest of those that it names.
	Nodes string `json:"nodes"`
	// Newest is when the last of their pods had been created as it began, in seconds by the API server's clock.
	Newest int64 `json:"newest"`
	// Noted is when it last wrote the journal, in seconds by its own clock.
	Noted int64 `json:"noted"`
}

// Freeze is why a command gives no node of a StatefulSet another template than it has.
type Freeze int

// The reasons.
const (
	NotFrozen Freeze = iota
	// AwaitsItsTurn has a partition, which only restart --outdated moves.
	AwaitsItsTurn
	HeldBack
	HasFailed
	// RolledByKubernetes has rollout.strategy kubernetes.
	RolledByKubernetes
)

// Targets are a Command held against one reading of a network.
type Targets struct {
	Command
	// Frozen has the StatefulSets that are.
	Frozen map[string]Freeze
	// Rendered is as Snapshot.IsRendered. restart --outdated is then the network's only kind of update.
	Rendered bool
	// Recorded is the journal's policy, which only an update may change.
	Recorded policy.Policy
	// Restart is for the journal, and Done names the nodes that an earlier run of it has restarted.
	Restart Restart
	Done    []string
	pods    sets.Set[types.UID]
	leaves  func(Member) bool
}

// TargetsIn takes a reading with its revisions, and the Spec that it has AsItStands.
func (c Command) TargetsIn(live Snapshot, spec Spec, now time.Time) *Targets {
	t := &Targets{Command: c, Frozen: map[string]Freeze{}, Rendered: live.IsRendered(), Recorded: live.Journal.Policy, pods: sets.New[types.UID](), leaves: Leaves(live.Journal.Shrinks)}
	var named []Member
	for _, set := range spec.Sets {
		t.Frozen[set.Name] = t.freezeOf(set, spec, live)
		for _, member := range Members([]*appsv1.StatefulSet{live.Sets[set.Name]}, live.Pods) {
			if t.Names(member) && !c.Outdated {
				named = append(named, member)
			}
		}
	}
	if len(named) > 0 {
		t.choosePods(named, live.Journal.Restart, now)
	}
	return t
}

func (t *Targets) freezeOf(wanted Set, spec Spec, live Snapshot) Freeze {
	set, mark := live.Sets[wanted.Name], live.Journal.MarkOf(wanted.Name)
	isEdited := mark.LastGood != "" && !live.Revisions.Alike(RevisionName(set.Name, mark.LastGood), set.Status.UpdateRevision)
	switch {
	case !spec.Guarded():
		return RolledByKubernetes
	// An edit fails as a whole, also for a StatefulSet that is too new to have a last good template.
	case (isEdited || mark.LastGood == "") && slices.ContainsFunc(live.Journal.Marks, func(other Mark) bool { return other.Failed }) && (!t.Rendered || !t.Outdated):
		return HasFailed
	// An update that has succeeded and kept a last good template has left nodes for later.
	case spec.Paused || wanted.Held || isEdited && mark.Revision == RevisionHash(set) && !t.Rendered:
		return HeldBack
	case PartitionOf(set) > 0 && !t.Outdated:
		return AwaitsItsTurn
	}
	return NotFrozen
}

func (t *Targets) choosePods(named []Member, unfinished Restart, now time.Time) {
	digest := fnv.New64a()
	for _, member := range named {
		if digest.Write([]byte(member.Name + " ")); member.Pod != nil {
			t.Restart.Newest = max(t.Restart.Newest, member.Pod.CreationTimestamp.Unix())
		}
	}
	t.Restart.Nodes = strconv.FormatUint(digest.Sum64(), 36)
	if unfinished.Nodes == t.Restart.Nodes && now.Sub(time.Unix(unfinished.Noted, 0)) < resumeWithin {
		t.Restart = unfinished
	}
	for _, member := range named {
		if member.Pod != nil && member.Pod.CreationTimestamp.Unix() > t.Restart.Newest {
			t.Done = append(t.Done, member.Name)
		} else if member.Pod != nil {
			t.pods.Insert(member.Pod.UID)
		}
	}
}

// Names says whether a restart is for the node. One that an update is to remove needs no new template.
func (t *Targets) Names(member Member) bool {
	return len(t.Hosts) == 0 && (len(t.Nodes) == 0 || slices.Contains(t.Nodes, member.Name)) && (!t.Outdated || !t.leaves(member))
}

// Requests says whether the node's present pod is to go, whatever its template.
func (t *Targets) Requests(member Member) bool {
	return member.Present() && (t.pods.Has(member.Pod.UID) || slices.Contains(t.Hosts, member.Host()))
}
