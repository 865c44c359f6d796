package plan

// Phase is what this run has yet to do with a node. Each plan places the node anew, and then applies the transitions below.
// The first four phases are those of a node that stays.
type Phase int

const (
	// Current keeps its pod, if it has one.
	Current Phase = iota
	// Moving is up to date, and is to be evicted from a host that it shares.
	Moving
	// Outdated is to get a new pod, or to have its pod resized.
	Outdated
	// Held stays, and rollout.paused, only or stopAfterSeconds keeps this run from stopping it.
	Held
	// Departing is no longer in the program, and its StatefulSet still asks for it.
	Departing
	// RepairingToLeave is down, and cannot leave until a new pod has brought it up.
	RepairingToLeave
	// HeldFromLeaving is no longer in the program, and this run may not stop it.
	HeldFromLeaving
	// Dismissed is no longer asked for by its StatefulSet. Its pod may still be there.
	Dismissed
)

// stay keeps only a move from the last plan, since a move is decided once and the cluster does not show it.
func (n *Node) stay() {
	if n.Phase != Moving {
		n.Phase = Current
	}
}

// depart never brings a Dismissed node back, although the watch may not show the lower count yet.
func (n *Node) depart() {
	if n.Phase != Dismissed {
		n.Phase = Departing
	}
}

// dismiss is final for as long as the program lacks the node.
func (n *Node) dismiss() { n.Phase = Dismissed }

// hold ends a move. It comes too late for a Dismissed node.
func (n *Node) hold() {
	switch n.Phase {
	case Current, Moving:
		n.Phase = Held
	case Departing:
		n.Phase = HeldFromLeaving
	}
}

// holdBack takes the turn from a node that is Outdated, once the others have shown that it is needed as it is.
func (n *Node) holdBack() {
	if n.Phase == Outdated {
		n.Phase = Held
	}
}

// outdate leaves a node that is held or dismissed as it is.
func (n *Node) outdate() {
	switch n.Phase {
	case Current, Moving:
		n.Phase = Outdated
	case Departing:
		n.Phase = RepairingToLeave
	}
}

// move is only for a node that has nothing else to come.
func (n *Node) move() {
	if n.Phase == Current {
		n.Phase = Moving
	}
}

// endMove is for a pod that has gone or turned unready. A move never follows a node to its next pod.
func (n *Node) endMove() {
	if n.Phase == Moving {
		n.Phase = Current
	}
}

// Outdated says whether the rollout is to replace the node's pod.
func (n *Node) Outdated() bool { return n.Phase == Outdated || n.Phase == RepairingToLeave }

// Held says whether rollout.paused, only or stopAfterSeconds keeps this run from stopping the node.
func (n *Node) Held() bool { return n.Phase == Held || n.Phase == HeldFromLeaving }

// Leaving says whether the program no longer has the node.
func (n *Node) Leaving() bool { return n.Phase >= Departing }

// Dismissed says whether the node's StatefulSet no longer asks for it.
func (n *Node) Dismissed() bool { return n.Phase == Dismissed }

// departs says whether this run has yet to dismiss the node.
func (n *Node) departs() bool { return n.Phase == Departing || n.Phase == RepairingToLeave }

// leavesNext is false for a leaving node that is repaired first.
func (n *Node) leavesNext() bool { return n.Leaving() && n.Phase != RepairingToLeave }
