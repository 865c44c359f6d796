package convert

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// The kinds that become inputs.
const (
	setKind     = "StatefulSet"
	serviceKind = "Service"
	budgetKind  = "PodDisruptionBudget"
)

var groups = map[string]string{setKind: "apps/", serviceKind: "v1", budgetKind: "policy/"}

// Object is one Kubernetes object of a file.
type Object struct {
	Kind string
	Line int
	Body property.Value
	// Faults are those of its text. They count only if the object is of a kind that becomes inputs.
	Faults settings.Problems
}

func (o Object) subject() subject {
	return subject{o.Kind, cmp.Or(tree.Text(tree.Get(o.Body, "metadata", "name")), fmt.Sprintf("on line %d", o.Line))}
}

func (o Object) namespace() string { return tree.Text(tree.Get(o.Body, "metadata", "namespace")) }

// parsed is an object without its defaults. What is carried over comes from body, since typed loses unknown fields.
type parsed[T any] struct {
	subject
	body  property.Value
	typed T
}

type (
	service = parsed[corev1.Service]
	budget  = parsed[policyv1.PodDisruptionBudget]
)

// source is a file's objects by kind, each list sorted by name.
type source struct {
	sets     []*set
	services []*service
	budgets  []*budget
	others   []Object
	// foreignPods are the pods, in the network's namespace, of the workloads among others.
	foreignPods []foreignPod
}

func (c *conversion) sort(objects []Object) {
	objects = slices.Clone(objects)
	slices.SortStableFunc(objects, func(a, b Object) int { return strings.Compare(a.subject().name, b.subject().name) })
	lines := map[[3]string]int{}
	for _, object := range objects {
		group, wanted := groups[object.Kind]
		if version := tree.Text(tree.Get(object.Body, "apiVersion")); !wanted || version != "" && !strings.HasPrefix(version, group) {
			c.others = append(c.others, object)
			continue
		}
		identity := [3]string{object.Kind, object.namespace(), object.subject().name}
		if line, twice := lines[identity]; twice {
			c.faults.add(object.subject(), "is in the file twice, on lines %d and %d: remove one", line, object.Line)
		}
		lines[identity] = object.Line
		switch object.Kind {
		case setKind:
			c.sets = append(c.sets, &set{parsed: *parse[appsv1.StatefulSet](c, object)})
		case serviceKind:
			c.services = append(c.services, parse[corev1.Service](c, object))
		case budgetKind:
			c.budgets = append(c.budgets, parse[policyv1.PodDisruptionBudget](c, object))
		}
	}
	switch file := (subject{kind: "the file"}); {
	case len(c.sets) == 0:
		c.faults.add(file, "has no StatefulSet of the apps group, only %s. If this came from kubectl get, check its namespace and its selector, which goes by each object's own labels and not by its pods'",
			cmp.Or(countKinds(objects), "an empty list"))
	case len(c.sets) > settings.MaxInstances:
		c.faults.add(file, "has %d StatefulSets, and a network's limit is %d: split it", len(c.sets), settings.MaxInstances)
	case len(c.services) > settings.MaxServices+1:
		c.faults.add(file, "has %d Services, and a network's limit is %d: split it", len(c.services), settings.MaxServices)
	}
}

func parse[T any](c *conversion, object Object) *parsed[T] {
	p := &parsed[T]{subject: object.subject()}
	for _, fault := range object.Faults {
		c.faults.add(p.subject, "%s", fault)
	}
	if len(object.Faults) > 0 {
		return p
	}
	var tidier tidier
	p.body = tidier.tidy(put(without(object.Body, "status"), property.Value{}, "metadata", "managedFields"), reflect.TypeFor[T](), "")
	for _, fault := range tidier.faults {
		c.faults.add(p.subject, "%s", fault)
	}
	if len(tidier.faults) > 0 {
		return p
	}
	if _, err := settings.Decode(p.body, &p.typed); err != nil {
		c.faults.add(p.subject, "%v", err)
	} else if tree.Get(p.body, "metadata", "name").IsNull() {
		c.faults.add(p.subject, "has no metadata.name: add it")
	}
	return p
}

// noteUnknown names the fields of a part that is carried over as it is, and that Kubernetes' types lack.
func noteUnknown[T any](c *conversion, about subject, path string, part property.Value) {
	var tidier tidier
	if tidier.tidy(part, reflect.TypeFor[T](), path); len(tidier.unknown) > 0 {
		c.warnings.add(about, "%s: not known to this plugin, and kept as it is: check the spelling", listed(tidier.unknown))
	}
}

// noteLeftOver names what remains of a part once all that has an input is taken from it.
func (c *conversion) noteLeftOver(about subject, path string, rest property.Value) {
	if paths := leafPaths(path, rest); len(paths) > 0 {
		c.warnings.add(about, "%s: no input has this, so it is left out: set it with a Pulumi transform if it is needed", strings.Join(paths, ", "))
	}
}

func (c *conversion) noteOtherKinds() {
	if len(c.others) > 0 {
		c.warnings.add(subject{kind: "not converted"}, "%s: these stay as they are. If the old tool lets go of them too, keep their manifests, and manage them yourself", countKinds(c.others))
	}
}

func countKinds(objects []Object) string {
	counts := map[string]int{}
	for _, object := range objects {
		kind := object.Kind
		if version := tree.Text(tree.Get(object.Body, "apiVersion")); groups[kind] != "" && version != "" && !strings.HasPrefix(version, groups[kind]) {
			kind += " of " + version
		}
		counts[kind]++
	}
	return listed(each(slices.Sorted(maps.Keys(counts)), func(kind string) string { return fmt.Sprintf("%d %s", counts[kind], kind) }))
}
