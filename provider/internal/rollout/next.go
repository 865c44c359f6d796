// Package rollout restarts a network's nodes within its budget. Next decides which node goes, and Run does it.
package rollout

// Health is how a node counts against the budget.
type Health int

const (
	// Down is unready, Pending, terminating or missing.
	Down Health = iota
	// Warming is Ready, but not yet for rollout.minReadySeconds. It still counts as down.
	Warming
	// Up is Ready for long enough.
	Up
)

// State is what the choice of the next node depends on.
type State struct {
	Health Health
	// Due means that the node has a pod to be replaced now or in its turn.
	Due bool
	// OnTrial marks a node that was found down and has the new template. Until it is up, the template is in doubt.
	OnTrial bool
	// Excused marks a node that rollout.ignoreUnhealthy takes out of the budget.
	Excused bool
}

// Next returns the indexes of the nodes to restart now. The nodes are in rollout order.
func Next(nodes []State, maxUnavailable int) []int {
	var repairs, healthy []int
	spare, inDoubt := maxUnavailable, false
	for i, node := range nodes {
		switch {
		case node.Due && node.Health == Down:
			repairs = append(repairs, i)
		case node.Due && node.Health == Up:
			healthy = append(healthy, i)
		}
		if node.Health != Up && !node.Excused {
			spare--
			inDoubt = inDoubt || node.OnTrial
		}
	}
	// Repairs cost nothing, and go together: nodes that need a quorum recover only with their peers.
	if len(repairs) > 0 {
		return repairs
	}
	if inDoubt || spare <= 0 {
		return nil
	}
	return healthy[:min(spare, len(healthy))]
}
