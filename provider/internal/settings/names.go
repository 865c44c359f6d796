package settings

import (
	"cmp"
	"strconv"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/validation"
)

// The labels and annotations that the components set, and that inputs therefore may not contradict.
const (
	RoleLabel       = "role"
	NetworkLabel    = "network"
	InstanceLabel   = "instance"
	DeploymentLabel = "deployment"
	// NodeRole is the value of RoleLabel.
	NodeRole = "node"

	DigestAnnotation  = "nodenetwork/template-digest"
	JournalAnnotation = "nodenetwork/journal"
	// RemakingAnnotation, on the headless Service, names the StatefulSet that is being made anew.
	RemakingAnnotation = "nodenetwork/remaking"
	// RemadeAnnotation is on one that has been, for an edit of its volumes. It lists the claims that had no volume then.
	RemadeAnnotation = "nodenetwork/remade"
	// VolumesAnnotation is on any that has been made anew, and is a digest of the storage that this was for.
	VolumesAnnotation = "nodenetwork/storage-digest"
	// DetailsAnnotation is on one whose storage sets labels, annotations, volumeMode or selector, and is a digest of those.
	DetailsAnnotation = "nodenetwork/claim-details"
	// ReleasedAnnotation is how a person tells takeOver that no Pulumi stack has an object any more.
	ReleasedAnnotation   = "nodenetwork/released"
	SkipAwaitAnnotation  = "pulumi.com/skipAwait"
	PatchForceAnnotation = "pulumi.com/patchForce"
)

// The limits on inputs.
const (
	MaxInstances = 1000
	MaxNodes     = 10000
	MaxServices  = 10000
	MaxDepth     = 64
	// maxStatefulSetName leaves room for the hash that a pod's revision label adds to it.
	maxStatefulSetName = 52
)

// NodeName is the name of a StatefulSet's pod.
func NodeName(statefulSet string, ordinal int) string {
	return statefulSet + "-" + strconv.Itoa(ordinal)
}

// HeadlessService is the name of the Service that gives the nodes their addresses.
func (n Network) HeadlessService() string { return cmp.Or(n.Headless.Name, HeadlessService(n.Name)) }

// HeadlessService is the name that it has unless the program gives another.
func HeadlessService(network string) string { return network + "-nodes" }

// NodeCount is the sum of all instances' replicas.
func (n Network) NodeCount() int {
	count := 0
	for _, instance := range n.Instances {
		count += instance.Replicas
	}
	return count
}

func dnsLabel(name string) []string {
	if len(validation.IsDNS1123Label(name)) > 0 {
		return []string{"use at most 63 lower-case letters, digits and '-', starting and ending with a letter or a digit"}
	}
	return nil
}

// objectName reads text that becomes an object's name, and says whether it is fit to be one.
func (in input) objectName(rule func(string) []string) (string, bool) {
	given := !in.IsNull()
	if in = plain[string](in); in.Secret() {
		in.fail("is a secret, but names are public: pass a plain value")
		return "", false
	}
	return in.text(), in.valid("name", rule) && given == in.IsString()
}

// ownName reads the input that names a component's objects, which defaults to the resource's name.
func (in input) ownName(resourceName string, rule func(string) []string) (string, bool) {
	if !in.IsNull() {
		return in.objectName(rule)
	}
	if resourceName == "" {
		in.required("it is the start of every object's name")
		return "", false
	}
	broken := rule(resourceName)
	if len(broken) > 0 {
		in.fail("must be set, because the resource's name %s cannot name objects: %s",
			in.with(property.New(resourceName)), broken[0])
	}
	return resourceName, len(broken) == 0
}

func networkName(name string) []string {
	if broken := dnsLabel(name); broken != nil {
		return broken
	}
	if len(validation.IsDNS1035Label(Network{Name: name}.HeadlessService())) > 0 {
		return []string{"it starts the names of Services, so begin with a letter and use at most 57 characters"}
	}
	return nil
}

func serviceName(name string) []string {
	if len(validation.IsDNS1035Label(name)) > 0 {
		return []string{"use at most 63 lower-case letters, digits and '-', starting with a letter and ending with a letter or a digit"}
	}
	return nil
}

func readNamespace(in input) property.Value {
	in = as[string](in)
	in.valid("namespace", dnsLabel)
	return in.Value
}
