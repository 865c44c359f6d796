package finding

// What a takeover will do.
const (
	TakesOver             Kind = "takesOver"
	ServiceOfOtherNetwork Kind = "serviceOfOtherNetwork"
	PodsGetLabels         Kind = "podsGetLabels"
	ServicesKeepAddresses Kind = "servicesKeepAddresses"
	TemplateSame          Kind = "templateSame"
	TemplateDiffers       Kind = "templateDiffers"
	TemplateUnknown       Kind = "templateUnknown"
	TemplateNotCompared   Kind = "templateNotCompared"
)

// The details of TemplateDiffers. Names has the values, where they may be shown.
const (
	FieldAdded     Kind = "fieldAdded"
	FieldRemoved   Kind = "fieldRemoved"
	FieldChanged   Kind = "fieldChanged"
	FieldReordered Kind = "fieldReordered"
)

// Who else has the objects that are taken over.
const (
	OwnedByController     Kind = "ownedByController"
	StillInAStack         Kind = "stillInAStack"
	WrittenByOtherTools   Kind = "writtenByOtherTools"
	HelmReleaseExists     Kind = "helmReleaseExists"
	HelmReleaseUnreadable Kind = "helmReleaseUnreadable"
)

// How a StatefulSet that is taken over differs from its successor.
const (
	TooFewReplicas       Kind = "tooFewReplicas"
	PodLabelConflicts    Kind = "podLabelConflicts"
	CannotLabelPod       Kind = "cannotLabelPod"
	SetHasFinalizer      Kind = "setHasFinalizer"
	OrdinalsNotFromZero  Kind = "ordinalsNotFromZero"
	CannotSucceedSet     Kind = "cannotSucceedSet"
	DNSNamesChange       Kind = "dNSNamesChange"
	OrderedReadyEnds     Kind = "orderedReadyEnds"
	ClaimsNowRetained    Kind = "claimsNowRetained"
	ClaimTemplateLacking Kind = "claimTemplateLacking"
	ClaimDetailsLacking  Kind = "claimDetailsLacking"
	ClaimTemplateDiffers Kind = "claimTemplateDiffers"
)

// How a Service or a budget that is taken over would change.
const (
	CannotChangeObject       Kind = "cannotChangeObject"
	ClusterIPDiffers         Kind = "clusterIPDiffers"
	ServiceTypeDiffers       Kind = "serviceTypeDiffers"
	AddressesLacking         Kind = "addressesLacking"
	NodePortLacking          Kind = "nodePortLacking"
	PortLacking              Kind = "portLacking"
	AnnotationsLacking       Kind = "annotationsLacking"
	HeadlessServiceDropsPods Kind = "headlessServiceDropsPods"
	ServiceDropsPods         Kind = "serviceDropsPods"
	ServiceGainsPods         Kind = "serviceGainsPods"
	HeadlessServiceGainsPods Kind = "headlessServiceGainsPods"
	ServiceLosesLabel        Kind = "serviceLosesLabel"
	BudgetDropsPods          Kind = "budgetDropsPods"
	SecondBudget             Kind = "secondBudget"
)
