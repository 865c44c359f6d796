package finding

// What an update will do to the nodes, and what it leaves undone.
const (
	NodesDown           Kind = "nodesDown"
	Starts              Kind = "starts"
	StartEmpty          Kind = "startEmpty"
	StartFromSource     Kind = "startFromSource"
	StartOnOldClaims    Kind = "startOnOldClaims"
	Departures          Kind = "departures"
	NewNodesFirst       Kind = "newNodesFirst"
	Pulls               Kind = "pulls"
	Resizes             Kind = "resizes"
	CannotResize        Kind = "cannotResize"
	Restarts            Kind = "restarts"
	DownNodesFirst      Kind = "downNodesFirst"
	OneZoneAtATime      Kind = "oneZoneAtATime"
	RestartsHeldUp      Kind = "restartsHeldUp"
	DeparturesHeldUp    Kind = "departuresHeldUp"
	DownSinceLastEdit   Kind = "downSinceLastEdit"
	UnhealthyNotIgnored Kind = "unhealthyNotIgnored"
	LostNodesNotIgnored Kind = "lostNodesNotIgnored"
	NewNodesNotIgnored  Kind = "newNodesNotIgnored"
	Paused              Kind = "paused"
	AwaitsNetworks      Kind = "awaitsNetworks"
	CannotAwaitNetworks Kind = "cannotAwaitNetworks"
	Overtime            Kind = "overtime"
	Canary              Kind = "canary"
	StillToLeave        Kind = "stillToLeave"
	StillToRestart      Kind = "stillToRestart"
	BehindMissingVolume Kind = "behindMissingVolume"
)

// What `restart` and `drain` find. Count is the network.Freeze of the nodes that are barred.
const (
	UpdateIsHalfway Kind = "updateIsHalfway"
	NodesBarred     Kind = "nodesBarred"
	BudgetUsedUp    Kind = "budgetUsedUp"
	RestartResumes  Kind = "restartResumes"
	BackAsTheyWere  Kind = "backAsTheyWere"
	GetNewTemplate  Kind = "getNewTemplate"
	HostPathsStay   Kind = "hostPathsStay"
	NoSettings      Kind = "noSettings"
)

// How a release proves itself.
const (
	Trials                 Kind = "trials"
	RevertsOnFailure       Kind = "revertsOnFailure"
	RevertUnfinished       Kind = "revertUnfinished"
	NoFallback             Kind = "noFallback"
	OlderFallback          Kind = "olderFallback"
	StrategyBeforeTemplate Kind = "strategyBeforeTemplate"
)

// Where the nodes will run. For a node with no host, Node is the first, and Nodes are the others with the same fate.
const (
	HostsUnreadable       Kind = "hostsUnreadable"
	PlacementUnknown      Kind = "placementUnknown"
	Stranded              Kind = "stranded"
	NeedsNewHost          Kind = "needsNewHost"
	AwaitsNewHost         Kind = "awaitsNewHost"
	NewlyFatal            Kind = "newlyFatal"
	StrandedTogether      Kind = "strandedTogether"
	StrandedByLeader      Kind = "strandedByLeader"
	OtherOrderFits        Kind = "otherOrderFits"
	Pending               Kind = "pending"
	PendingFailsAtOnce    Kind = "pendingFailsAtOnce"
	PendingTimesOut       Kind = "pendingTimesOut"
	PendingUntilDeparture Kind = "pendingUntilDeparture"
	MayBeStranded         Kind = "mayBeStranded"
	PendingUntilRestarts  Kind = "pendingUntilRestarts"
	NoSpareHost           Kind = "noSpareHost"
	HostsShared           Kind = "hostsShared"
	HostsSharedForNow     Kind = "hostsSharedForNow"
	Landings              Kind = "landings"
	Moves                 Kind = "moves"
	ZonesUnreadable       Kind = "zonesUnreadable"
	HostWithoutZone       Kind = "hostWithoutZone"
)

// What stands in the way of the new pods and of their StatefulSets.
const (
	Unchecked          Kind = "unchecked"
	PodsUnknown        Kind = "podsUnknown"
	AdmissionUnchecked Kind = "admissionUnchecked"
	PodRejected        Kind = "podRejected"
	NewNodeLacksQuota  Kind = "newNodeLacksQuota"
	QuotaExceeded      Kind = "quotaExceeded"
	SetsBeingDeleted   Kind = "setsBeingDeleted"
	OrphanLacksLabels  Kind = "orphanLacksLabels"
	OrphanLosesClaim   Kind = "orphanLosesClaim"
	EditBesideSecret   Kind = "editBesideSecret"
)

// What becomes of the claims.
const (
	ClaimMissing         Kind = "claimMissing"
	ClaimNameTaken       Kind = "claimNameTaken"
	ClaimOfOtherNetwork  Kind = "claimOfOtherNetwork"
	ClaimRejected        Kind = "claimRejected"
	ClassMissing         Kind = "classMissing"
	NoFreeVolume         Kind = "noFreeVolume"
	ClaimsLeft           Kind = "claimsLeft"
	Growths              Kind = "growths"
	Lowerings            Kind = "lowerings"
	CannotGrow           Kind = "cannotGrow"
	ClassCannotExpand    Kind = "classCannotExpand"
	CannotLower          Kind = "cannotLower"
	SomeDisksEmptied     Kind = "someDisksEmptied"
	AllDisksEmptied      Kind = "allDisksEmptied"
	AllNodesReplaced     Kind = "allNodesReplaced"
	Recreations          Kind = "recreations"
	RecreationUnfinished Kind = "recreationUnfinished"
	StartWithOldVolume   Kind = "startWithOldVolume"
	CannotRecreate       Kind = "cannotRecreate"
)

// The claims that replaceClaims names, or could name.
const (
	Replacements        Kind = "replacements"
	UnboundReplacements Kind = "unboundReplacements"
	EntryOfOtherNetwork Kind = "entryOfOtherNetwork"
	EntryWithOtherUID   Kind = "entryWithOtherUID"
	EntryOfOtherVolume  Kind = "entryOfOtherVolume"
	EntryWithoutNode    Kind = "entryWithoutNode"
	EntryWithoutClaim   Kind = "entryWithoutClaim"
	CannotReplace       Kind = "cannotReplace"
	ClaimHasFinalizers  Kind = "claimHasFinalizers"
	ClaimUsedByOtherPod Kind = "claimUsedByOtherPod"
	NothingToSyncFrom   Kind = "nothingToSyncFrom"
	ClaimIsOwnSource    Kind = "claimIsOwnSource"
	ClaimsOutdated      Kind = "claimsOutdated"
	ReplaceToResize     Kind = "replaceToResize"
	ClaimsPinNodes      Kind = "claimsPinNodes"
)

// The lifecycle steps.
const (
	StepRuns              Kind = "stepRuns"
	PendingAfterRemove    Kind = "pendingAfterRemove"
	StepForbidden         Kind = "stepForbidden"
	BeforeRemoveCannotRun Kind = "beforeRemoveCannotRun"
	BackAfterBeforeRemove Kind = "backAfterBeforeRemove"
)

// Counts, update strategies and retention policies that are not the program's.
const (
	WriteRollsNodes   Kind = "writeRollsNodes"
	WriteStopsOrphans Kind = "writeStopsOrphans"
	WriteStopsNodes   Kind = "writeStopsNodes"
	RetentionUndone   Kind = "retentionUndone"
	CannotKeepClaims  Kind = "cannotKeepClaims"
)

// The dataSource of a new claim, which is Object.
const (
	SourceMissing      Kind = "sourceMissing"
	SourceNotReady     Kind = "sourceNotReady"
	SourceTooLarge     Kind = "sourceTooLarge"
	SourceHasOtherMode Kind = "sourceHasOtherMode"
	SourceElsewhere    Kind = "sourceElsewhere"
	SourceUnknown      Kind = "sourceUnknown"
)

// Claims that have not got the size that they ask for.
const (
	ExpansionFailed      Kind = "expansionFailed"
	ExpansionAwaitsMount Kind = "expansionAwaitsMount"
	ExpansionUnderWay    Kind = "expansionUnderWay"
)

// What someone else has written. Other is the field manager, or the disruption budget that is in the way.
const (
	FieldsContradicted Kind = "fieldsContradicted"
	FieldsTakenBack    Kind = "fieldsTakenBack"
	FieldsKept         Kind = "fieldsKept"
	FieldsDropped      Kind = "fieldsDropped"
	PodEdited          Kind = "podEdited"
	RestartUndoesEdit  Kind = "restartUndoesEdit"
	BudgetEdited       Kind = "budgetEdited"
	BudgetsOverlap     Kind = "budgetsOverlap"
	BudgetAllowsNone   Kind = "budgetAllowsNone"
	OwnBudgetCanGo     Kind = "ownBudgetCanGo"
)

// The client Services, which are Names.
const (
	ServicesSelectNoNode Kind = "servicesSelectNoNode"
	ServicesAreEmpty     Kind = "servicesAreEmpty"
	ServicesEndEmpty     Kind = "servicesEndEmpty"
	ServicesLoseLastNode Kind = "servicesLoseLastNode"
	ServicesPause        Kind = "servicesPause"
	ServicesMoveLater    Kind = "servicesMoveLater"
	ServicesStay         Kind = "servicesStay"
)
