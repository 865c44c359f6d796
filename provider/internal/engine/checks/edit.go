package checks

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// Edit is what a program asks for.
type Edit struct {
	Spec network.Spec
	// Sets are the rendered StatefulSets, in the order of Spec.Sets. No check changes them.
	Sets []*appsv1.StatefulSet
	// Services are the client Services, but for those whose selector or ports a preview does not know.
	Services []*corev1.Service
	// Instances go by the names of their StatefulSets.
	Instances         map[string]Instance
	ExternallyManaged []string
	// EntryPaths has the input path of each entry of replaceClaims.
	EntryPaths map[string]string
}

// Instance is what the checks need to know of an instance, beyond its StatefulSet.
type Instance struct {
	// Unknown has the paths in the StatefulSet whose values a preview does not know.
	Unknown []string
	// VolumePaths has the input path of each volume of storage.
	VolumePaths map[string]string
	// Spreads is true for any spread input, and SpreadsHosts for spreadHosts or spreadHostsRequired.
	Spreads, SpreadsHosts        bool
	HostsRequired, ZonesRequired bool
	// Template is the pod template as it is submitted. The typed one cannot tell false or "" from unset.
	Template runtime.RawExtension
	// BesideSecrets are the plain values of the pod template that are in one list with a secret.
	BesideSecrets []Leaf
}

// Leaf is one value of a pod template, written as a literal. A path looks like .spec.containers[0].image.
type Leaf struct{ Path, Value string }
