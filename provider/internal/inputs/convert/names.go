package convert

import (
	"fmt"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// mainInstance is for a StatefulSet that is named as its network is.
const mainInstance = "main"

func (c *conversion) inNamespace(namespace string) bool {
	return namespace == "" || c.namespace == "" || namespace == c.namespace
}

func (c *conversion) chooseNamespace() {
	var first subject
	var unplaced []subject
	place := func(about subject, namespace string) {
		switch {
		case namespace == "":
			unplaced = append(unplaced, about)
		case c.namespace == "":
			c.namespace, first = namespace, about
		case namespace != c.namespace:
			c.faults.add(about, "is in the namespace %s, but %s is in %s, and a network has one namespace: convert each by itself", namespace, first, c.namespace)
		}
	}
	for _, s := range c.sets {
		place(s.subject, s.typed.Namespace)
	}
	for _, service := range c.services {
		if len(c.setsBehind(service.typed.Spec.Selector)) > 0 {
			place(service.subject, service.typed.Namespace)
		}
	}
	if c.namespace != "" {
		c.inputs = tree.Set(c.inputs, property.New(c.namespace), "namespace")
		for _, about := range unplaced {
			c.warnings.add(about, "names no namespace, and goes into %s with the rest: check that it is there now", c.namespace)
		}
	}
	c.findForeignPods()
}

func (c *conversion) chooseNames() {
	c.network = c.networkName()
	c.inputs = tree.Set(c.inputs, property.New(c.network), "network")
	c.nameInstances()
}

func fitsNetwork(name string) bool {
	return len(validation.IsDNS1123Label(name))+len(validation.IsDNS1035Label(naming.HeadlessService(name))) == 0
}

func (c *conversion) networkName() string {
	shared := sharedEntries(each(c.sets, func(s *set) map[string]string { return s.podLabels() }))
	candidates := []string{shared[c.keys.Network()], c.commonPrefix(), shared["app.kubernetes.io/name"], shared["app"], c.sets[0].typed.Spec.ServiceName, c.sets[0].name, "net"}
	return candidates[slices.IndexFunc(candidates, fitsNetwork)]
}

// commonPrefix is all of a lone set's name: a part of it could also be that of another network beside this one.
func (c *conversion) commonPrefix() string {
	words := strings.Split(c.sets[0].name, "-")
	for ; len(words) > 0; words = words[:len(words)-1] {
		if every(c.sets, func(s *set) bool { return strings.HasPrefix(s.name+"-", strings.Join(words, "-")+"-") }) {
			break
		}
	}
	return strings.Join(words, "-")
}

func (c *conversion) nameInstances() {
	owners := map[string]*set{}
	for _, s := range c.sets {
		if label, has := s.podLabels()[c.keys.Instance()]; has && owners[label] == nil {
			s.instance, owners[label] = label, s
		}
	}
	// The network's name may come from a label, and be no part of the sets' names.
	prefix := c.commonPrefix() + "-"
	for _, s := range c.sets {
		if s.instance == "" {
			name := c.shortName(s.name, mainInstance)
			if rest := strings.TrimPrefix(name, prefix); name == s.name && len(validation.IsDNS1123Label(rest)) == 0 {
				name = rest
			}
			s.instance = freeName(name, owners)
			owners[s.instance] = s
		}
	}
}

// shortName is an object's name without the network's.
func (c *conversion) shortName(name, ifSame string) string {
	if name == c.network {
		return ifSame
	}
	if short := strings.TrimPrefix(name, c.network+"-"); len(validation.IsDNS1123Label(short)) == 0 {
		return short
	}
	return name
}

func freeName[T any](wanted string, taken map[string]*T) string {
	name := wanted
	for n := 2; taken[name] != nil; n++ {
		name = fmt.Sprintf("%s-%d", wanted, n)
	}
	return name
}
