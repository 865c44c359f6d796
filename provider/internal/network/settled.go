package network

import "github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"

// Settled is where the last finished rollout left each StatefulSet, as the Rollout's Pulumi state has it.
// It is a list, since the engine's time to display a map grows with the square of its size.
type Settled []SettledSet

// SettledSet is one StatefulSet's part of Settled.
type SettledSet struct {
	StatefulSet string `json:"statefulSet"`
	Revision    string `json:"revision"`
	Replicas    int    `json:"replicas"`
	// Lost holds the ordinals of the nodes that are Stop.Lost. Only format version 1, which had no journal, wrote it.
	Lost []int `json:"lost,omitempty"`
}

// SettledIn takes the StatefulSets that a reading has for settled, as they are when a rollout has just finished.
func (s Spec) SettledIn(live Snapshot) Settled {
	settled := make(Settled, 0, len(s.Sets))
	for _, wanted := range s.Sets {
		if set := live.Sets[wanted.Name]; set != nil {
			settled = append(settled, SettledSet{StatefulSet: set.Name, Revision: set.Status.UpdateRevision, Replicas: int(*set.Spec.Replicas)})
		}
	}
	return settled
}

// Journal stands in where the cluster has none: after an upgrade, or when the headless Service was made again.
func (s Settled) Journal() (journal Journal) {
	for _, set := range s {
		journal.Marks = append(journal.Marks, Mark{Name: set.StatefulSet, Revision: hashOf(set.Revision), Replicas: set.Replicas})
		for _, ordinal := range set.Lost {
			journal.Stops = append(journal.Stops, Stop{Node: naming.NodeName(set.StatefulSet, ordinal), Lost: true})
		}
	}
	return journal
}
