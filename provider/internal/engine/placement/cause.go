package placement

// Cause is why a node is not placed, or what holds it up.
type Cause struct {
	// Obstacles rule out the hosts that the node's own selectors and tolerations leave: first its volumes, and then other pods.
	Obstacles []Obstacle
	// Rows have each host, or in a large cluster each obstacle. OtherHosts counts the hosts that they leave out.
	Rows       []Row
	OtherHosts int
	// Eligible is how far the hosts are narrowed down before other pods count.
	Eligible Eligibility
	// Odds says why the obstacles may not hold after all, and Doubt what the forecast cannot model.
	Odds  Odds
	Doubt Doubt
	// TiedToHost means that no new host would do either, as for a local volume.
	TiedToHost bool
	// Autoscaler is a label, an annotation or a taint by which an autoscaler has marked some host, or empty.
	Autoscaler string
}

// MayBeProvisioned says whether an autoscaler seems to be there, and could add the host that is missing.
func (c Cause) MayBeProvisioned() bool { return c.Autoscaler != "" && !c.TiedToHost }

// Eligibility says what leaves a node no host to choose from, if anything does.
type Eligibility int

// The values of Cause.Eligible.
const (
	SomeHosts Eligibility = iota
	NoHosts
	NoneBySelectors
	NoneByVolumes
)

// Odds says how sure the obstacles are to hold.
type Odds int

const (
	// Certain holds whatever the scheduler chooses.
	Certain Odds = iota
	// Unexplored means that the search for an arrangement was cut short.
	Unexplored
	// WorstCase holds only for some of the scheduler's choices.
	WorstCase
)

// Obstacle keeps a node off some hosts.
type Obstacle struct {
	Kind ObstacleKind
	// Subject is the host's name, the taint, the port, the resource, the storage class or the topology key that the kind is about.
	Subject string
	// Value is the amount of a resource, the zone of a volume, or the one host's value of a topology key.
	Value string
	// Names are the pods in the way, or the claims that are tied to VolumeHosts. The node's own claim is first.
	Names, VolumeHosts []string
	// Hosts counts those that are ruled out. Count is the nodes that need a host each, or the skew that is allowed.
	Hosts, Count int
}

// ObstacleKind is the kind of an Obstacle.
type ObstacleKind int

// The obstacles of a host itself, those of a node's volumes, and those of other pods.
const (
	NoObstacle ObstacleKind = iota
	HostNotReady
	OtherNodeName
	Cordoned
	Tainted
	NotSelected

	VolumeElsewhere
	NoVolumeThere

	HostEach
	Avoids
	Repelled
	PortTaken
	LacksResource
	LacksPodRoom
	LacksVolume
	Joins
	Skew
	LacksSpreadLabel
)

// Row is one host, or several that have the same obstacle.
type Row struct {
	// Host is the first, and More counts the others.
	Host string
	More int
	// Tenants are the network's nodes on a host that has a row to itself.
	Tenants  []Tenant
	Obstacle Obstacle
}

// Tenant is a node on a host. Later means that it gets there during the update.
type Tenant struct {
	Name  string
	Later bool
}

// Doubt is something that the forecast does not model, and that could overturn its verdict on Node.
type Doubt struct {
	Kind DoubtKind
	// Subject is the scheduler, the gate, the RuntimeClass, the taint or the claim.
	Node, Subject string
}

// DoubtKind is the kind of a Doubt.
type DoubtKind int

// The doubts that may get a stranded node a host, and from Gated on those that may cost a placed node its host.
const (
	NoDoubt DoubtKind = iota
	MayPreempt
	OtherSchedulerMayPlace
	BypassesScheduler
	GatesMayChangeIt
	RuntimeClassMayTolerate
	ResourceMayTolerate
	AutoscalerMayAdd

	Gated
	OtherSchedulerMayNotPlace
	RuntimeClassMayConfine
	NeedsDevices
	InSchedulingGroup
	ClaimMissing
	ToleratesCordon
	CompetesWithNodes
	RoomMayBeTaken
	TemplateUnknown
	ClaimGoing
	HostPathStays
)
