package rollout

import (
	"encoding/json"
	"maps"
	"slices"
)

// Settled is, for each StatefulSet, where the last finished rollout left it. It tells a node that an unfinished
// update took down, which must be waited for, from one that is down for some other reason, which must not.
type Settled map[string]Mark

// Mark is a StatefulSet's part of Settled.
type Mark struct {
	Revision string `json:"revision"`
	Replicas int    `json:"replicas"`
	// Lost holds the ordinals of the nodes that are node.lost.
	Lost []int `json:"lost,omitempty"`
}

type storedMark struct {
	StatefulSet string `json:"statefulSet"`
	Mark
}

// MarshalJSON writes a list, since the engine's time to display a map grows with the square of its size.
func (s Settled) MarshalJSON() ([]byte, error) {
	stored := []storedMark{}
	for _, name := range slices.Sorted(maps.Keys(s)) {
		stored = append(stored, storedMark{name, s[name]})
	}
	return json.Marshal(stored)
}

// UnmarshalJSON reads what MarshalJSON wrote.
func (s *Settled) UnmarshalJSON(text []byte) error {
	var stored []storedMark
	err := json.Unmarshal(text, &stored)
	*s = Settled{}
	for _, entry := range stored {
		(*s)[entry.StatefulSet] = entry.Mark
	}
	return err
}

func (r *run) settled() Settled {
	settled := Settled{}
	for _, wanted := range r.Spec.Sets {
		set := r.network.Sets[wanted.Name]
		settled[set.Name] = Mark{Revision: set.Status.UpdateRevision, Replicas: int(*set.Spec.Replicas)}
	}
	return settled
}

// unsettled is the old Settled, changed so that the next run waits for the nodes that this one left down.
func (r *run) unsettled() Settled {
	settled, lost := Settled{}, map[string][]int{}
	maps.Copy(settled, r.Settled)
	for _, n := range r.nodes {
		mark, known := settled[n.Set.Name]
		leftDown := n.restarted != "" && n.health != Up
		if leftDown {
			mark = Mark{Replicas: max(n.Ordinal+1, mark.Replicas)}
		}
		if n.lost || leftDown && r.Spec.IgnoreUnhealthy && !n.foundDown {
			lost[n.Set.Name] = append(lost[n.Set.Name], n.Ordinal)
		}
		if mark.Lost = lost[n.Set.Name]; known || leftDown {
			settled[n.Set.Name] = mark
		}
	}
	return settled
}
