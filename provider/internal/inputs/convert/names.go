package convert

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const (
	// mainInstance is for a StatefulSet that is named as its network is.
	mainInstance = "main"
	relabel      = "rename that label, and whatever selects by it, first"
)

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
			c.notes.add(about, "names no namespace, and goes into %s with the rest: check that it is there now", c.namespace)
		}
	}
	c.findForeignPods()
}

func (c *conversion) chooseNames() {
	c.nameNetwork()
	c.inputs = tree.Set(c.inputs, property.New(c.network), "network")
	c.nameInstances()
	for _, s := range c.sets {
		if role, has := s.podLabels()[naming.RoleLabel]; has && role != naming.NodeRole {
			c.faults.add(s.subject, "its pods have the label role=%s, and a network needs role=node to select them: %s", role, relabel)
		}
	}
	if owner, found := c.foreignOwner(labels.SelectorFromSet(naming.Selector(c.network))); found {
		c.faults.add(owner, "its pods have the labels role=node and network=%s, so the network would take them for its nodes: %s", c.network, relabel)
	}
	for _, service := range c.services {
		c.checkLabelsSetAtRunTime(service)
	}
}

func fitsNetwork(name string) bool {
	return len(validation.IsDNS1123Label(name))+len(validation.IsDNS1035Label(naming.HeadlessService(name))) == 0
}

func (c *conversion) nameNetwork() {
	var first subject
	for _, s := range c.sets {
		switch label, has := s.podLabels()[naming.NetworkLabel]; {
		case !has:
		case !fitsNetwork(label):
			c.faults.add(s.subject, "its pods have the label network=%s, which must be the network's name, and that cannot be one: %s", label, relabel)
		case c.network == "":
			c.network, first = label, s.subject
		case label != c.network:
			c.faults.add(s.subject, "its pods have the label network=%s, but those of %s have network=%s, and that label names the network: "+
				"convert each by itself, or %s", label, first, c.network, relabel)
		}
	}
	shared := sharedEntries(each(c.sets, func(s *set) map[string]string { return s.podLabels() }))
	candidates := []string{c.network, c.commonPrefix(), shared["app.kubernetes.io/name"], shared["app"], c.sets[0].typed.Spec.ServiceName, c.sets[0].name, "net"}
	c.network = candidates[slices.IndexFunc(candidates, fitsNetwork)]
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
		switch label, has := s.podLabels()[naming.InstanceLabel]; {
		case !has:
		case len(validation.IsDNS1123Label(label)) > 0:
			c.faults.add(s.subject, "its pods have the label instance=%s, which must be the instance's name, and that cannot be one: %s", label, relabel)
		case owners[label] != nil:
			c.faults.add(s.subject, "its pods have the label instance=%s, as do those of %s, and a network tells its StatefulSets apart by it: %s",
				label, owners[label].subject, relabel)
		default:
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

// checkLabelsSetAtRunTime refuses the sign of an application that labels its own pods, as with role=primary.
// Such a pod would drop out of its StatefulSet.
func (c *conversion) checkLabelsSetAtRunTime(service *service) {
	selector := service.typed.Spec.Selector
	role, has := selector[naming.RoleLabel]
	if !has || role == naming.NodeRole || !c.inNamespace(service.typed.Namespace) {
		return
	}
	rest := maps.Clone(selector)
	delete(rest, naming.RoleLabel)
	sets := c.setsBehind(rest)
	if _, theirs := c.foreignOwner(labels.SelectorFromSet(selector)); !theirs && len(sets) > 0 && len(c.setsBehind(selector)) == 0 {
		c.faults.add(service.subject, "selects the pods of %s by role=%s, so something sets that label as they run, and a network needs role=node: "+
			"have the application and the Service use another label first. If the Service is for other pods, take it out of the file", sets[0].subject, role)
	}
}
