package plan

// Goal is what a request is for. Requests with one goal share one timeout.
type Goal struct {
	Action Action
	// Name is that of the node, pod or claim concerned, if there is one.
	Name string
	// Detail is the size for GrowClaim, and the volume for RetainVolume.
	Detail string
}

// Action is the kind of a Goal.
type Action int

// The actions. Whatever comes before a stop has that stop's goal, and needs no action of its own.
const (
	RestartNode Action = iota
	RemoveNode
	ForgetNode
	ResizeNode
	RescheduleNode
	PullImages
	CreatePodOfNode
	DeletePodOfNode
	DeletePullPod
	GrowClaim
	RetainVolume
	DeleteClaim
	DeleteOldBudget
	WriteJournal
	ListZones
	ListRevisions
	SetPartition
	RevertTemplate
)

// stopGoal is the goal of every request on the way to the node's stop.
func (n *Node) stopGoal() Goal {
	if n.leavesNext() {
		return Goal{Action: RemoveNode, Name: n.Name}
	}
	return Goal{Action: RestartNode, Name: n.Name}
}
