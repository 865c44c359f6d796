package finding

// Edits of the names that a network's data and addresses hang on.
const (
	NetworkChanged         Kind = "networkChanged"
	NamespaceChanged       Kind = "namespaceChanged"
	LabelKeysChanged       Kind = "labelKeysChanged"
	HeadlessServiceChanged Kind = "headlessServiceChanged"
	StatefulSetNameChanged Kind = "statefulSetNameChanged"
)

// Objects that are someone else's, or that could be deleted with their nodes.
const (
	SetOfOtherNetwork       Kind = "setOfOtherNetwork"
	SetOfSomeoneElse        Kind = "setOfSomeoneElse"
	SetOfOtherInstance      Kind = "setOfOtherInstance"
	NetworkTaken            Kind = "networkTaken"
	ResourceRenamed         Kind = "resourceRenamed"
	ResourceMoved           Kind = "resourceMoved"
	ResourceCannotBeRenamed Kind = "resourceCannotBeRenamed"
	RemovalProtected        Kind = "removalProtected"
	SetLostLabels           Kind = "setLostLabels"
	SetLostDigest           Kind = "setLostDigest"
)

// Edits of storage that no claim can follow in place. Each has EditNeedsGuardedRollout or EditNeedsNewClaims among its details.
const (
	VolumeAdded             Kind = "volumeAdded"
	VolumeRemoved           Kind = "volumeRemoved"
	VolumeShrunk            Kind = "volumeShrunk"
	ClassChanged            Kind = "classChanged"
	AccessModesChanged      Kind = "accessModesChanged"
	VolumeModeChanged       Kind = "volumeModeChanged"
	ClaimTemplateChanged    Kind = "claimTemplateChanged"
	EditNeedsGuardedRollout Kind = "editNeedsGuardedRollout"
	EditNeedsNewClaims      Kind = "editNeedsNewClaims"
	RequestCanBeLowered     Kind = "requestCanBeLowered"
	ClaimsNotNamed          Kind = "claimsNotNamed"
)

// Edits of storage that leave the claims as they are.
const (
	GrowByHand          Kind = "growByHand"
	ClaimsKeepMetadata  Kind = "claimsKeepMetadata"
	InstanceKeepsSource Kind = "instanceKeepsSource"
)
