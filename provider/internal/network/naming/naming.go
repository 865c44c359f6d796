// Package naming has the labels, annotations and names by which a network's objects are found in a cluster.
package naming

import (
	"regexp"
	"strconv"
	"strings"
)

// The label and the annotations that the components set, and that inputs therefore may not contradict.
const (
	DeploymentLabel = "deployment"

	DigestAnnotation  = "nodenetwork/template-digest"
	JournalAnnotation = "nodenetwork/journal"
	HolderAnnotation  = "nodenetwork/holder"
	// SettingsAnnotation, on the headless Service that the command render prints, has what `restart` and `drain` go by.
	SettingsAnnotation = "nodenetwork/settings"
	// RecreatingAnnotation, on the headless Service, names the StatefulSet that is being created again.
	RecreatingAnnotation = "nodenetwork/remaking"
	// RecreatedAnnotation is on one that has been, for an edit of its volumes. It lists the claims that had no volume then.
	RecreatedAnnotation = "nodenetwork/remade"
	// VolumesAnnotation is on any that has been created again, and is a digest of the storage that this was for.
	VolumesAnnotation = "nodenetwork/storage-digest"
	// DetailsAnnotation is on one whose storage sets labels, annotations, volumeMode or selector, and is a digest of those.
	DetailsAnnotation = "nodenetwork/claim-details"
	// ReleasedAnnotation is how a person tells takeOver that no Pulumi stack has an object any more.
	ReleasedAnnotation   = "nodenetwork/released"
	SkipAwaitAnnotation  = "pulumi.com/skipAwait"
	PatchForceAnnotation = "pulumi.com/patchForce"
)

// NodeName is the name of a StatefulSet's pod.
func NodeName(statefulSet string, ordinal int) string {
	return statefulSet + "-" + strconv.Itoa(ordinal)
}

// HeadlessService is the name of the Service that gives the nodes their addresses, unless the program gives another.
func HeadlessService(network string) string { return network + "-nodes" }

// DeploymentSelector selects the pods of a SpreadDeployment.
func DeploymentSelector(name string) map[string]string {
	return map[string]string{DeploymentLabel: name}
}

// ClaimName is the name of a node's claim on one volume.
func ClaimName(volume, statefulSet string, ordinal int) string {
	return volume + "-" + NodeName(statefulSet, ordinal)
}

// SplitOrdinal splits the name of a node or a claim into what comes before its ordinal, and the ordinal.
func SplitOrdinal(name string) (prefix string, ordinal int, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.Atoi(name[dash+1:])
	return name[:max(dash, 0)], ordinal, err == nil && dash > 0
}

// Address is the DNS name of a Service, or of a node under its headless Service.
func Address(name, namespace string) string { return name + "." + namespace + ".svc" }

var digestSuffix = regexp.MustCompile(`-[0-9a-f]{16}$`)

// EndsInDigest says whether a name ends as that of a ConfigMap or Secret of files does.
func EndsInDigest(name string) bool { return digestSuffix.MatchString(name) }
