package settings

import (
	"cmp"
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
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

// HeadlessService is the name of the Service that gives the nodes their addresses.
func (n Network) HeadlessService() string {
	return cmp.Or(n.Headless.Name, naming.HeadlessService(n.Name))
}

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
	if len(validation.IsDNS1035Label(naming.HeadlessService(name))) > 0 {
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

// maxHostname is Linux's limit. usualDomain stands for the cluster's own, which only its kubelets know.
const maxHostname, usualDomain = 64, ".cluster.local"

// CheckHostnames refuses a node whose setHostnameAsFQDN gives it a name that no kubelet would start it with.
// A namespace that is not known counts as the shortest.
func (n Network) CheckHostnames() (faults Problems) {
	for _, instance := range n.Instances {
		node := naming.NodeName(instance.StatefulSet, max(0, instance.Replicas-1))
		length := len(naming.Address(node+"."+n.HeadlessService(), cmp.Or(tree.Text(n.Namespace), "a")) + usualDomain)
		if asked := tree.Get(instance.Template, "spec", "setHostnameAsFQDN"); asked.IsBool() && asked.AsBool() && length > maxHostname {
			return Problems{{Path: "template.spec.setHostnameAsFQDN", Message: fmt.Sprintf(
				"the full name of %s has %d characters with its headless Service, its namespace and %s, and a hostname can have %d: unset it, or shorten one of the names",
				node, length, usualDomain[1:], maxHostname)}}
		}
	}
	return nil
}
