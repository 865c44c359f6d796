package convert

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// toolMarks start the keys by which a tool knows its objects. Carried over, they would have it claim the network's.
var toolMarks = []string{
	"app.kubernetes.io/managed-by", "helm.sh/", "meta.helm.sh/", "helm.toolkit.fluxcd.io/", "kustomize.toolkit.fluxcd.io/",
	"argocd.argoproj.io/", "applyset.kubernetes.io/", "kapp.k14s.io/", "pulumi.com/autonamed",
}

// bookkeeping is the metadata that the server keeps, and that says nothing of what is wanted.
var bookkeeping = []string{"uid", "resourceVersion", "generation", "creationTimestamp", "selfLink", "generateName"}

const loadBalancerFinalizer = "service.kubernetes.io/load-balancer-cleanup"

// ownMetadata is the labels and annotations of an object that are neither a tool's nor ours.
type ownMetadata struct {
	subject
	labels, annotations map[string]string
	// keep gives the object labels or annotations of its own. It is nil where no input does.
	keep func(input string, own property.Value)
}

func (c *conversion) carryMetadata() {
	var objects []ownMetadata
	add := func(about subject, body property.Value, meta metav1.ObjectMeta, instance string, keep func(string, property.Value)) {
		c.noteOwners(about, body, meta)
		labels, annotations := c.withoutMarks(meta, instance)
		objects = append(objects, ownMetadata{about, labels, annotations, keep})
	}
	for _, s := range c.sets {
		add(s.subject, s.body, s.typed.ObjectMeta, s.instance, nil)
	}
	if service := c.headless.source; service != nil {
		add(service.subject, service.body, service.typed.ObjectMeta, "",
			func(input string, own property.Value) { c.inputs = put(c.inputs, own, "headlessService", input) })
	}
	for _, client := range c.clients {
		add(client.subject, client.body, client.typed.ObjectMeta, tree.Text(tree.Get(client.entry, "instance")),
			func(input string, own property.Value) { client.entry = put(client.entry, own, input) })
	}
	labels := sharedEntries(each(objects, func(o ownMetadata) map[string]string { return o.labels }))
	annotations := sharedEntries(each(objects, func(o ownMetadata) map[string]string { return o.annotations }))
	for _, key := range c.keys.All() {
		delete(labels, key)
	}
	delete(annotations, naming.SkipAwaitAnnotation)
	c.inputs = put(c.inputs, tree.UnlessEmpty(tree.Strings(labels)), "labels")
	c.inputs = put(c.inputs, tree.UnlessEmpty(tree.Strings(annotations)), "annotations")
	// Budgets often go bare, which is no reason to strip the Services that monitors select by their labels.
	if c.budget != nil {
		add(c.budget.subject, c.budget.body, c.budget.typed.ObjectMeta, "", nil)
	}

	for _, object := range objects {
		c.carryUnshared(object, "labels", unshared(object.labels, labels))
		c.carryUnshared(object, "annotations", unshared(object.annotations, annotations))
	}
	if len(c.marks) > 0 {
		c.warnings.add(subject{"another tool", ""}, "has marked these objects with %s, which are left out of their own metadata: have it forget them before takeOver", listed(sets.List(c.marks)))
	}
}

func unshared(own, shared map[string]string) map[string]string {
	maps.DeleteFunc(own, func(key, value string) bool { theirs, has := shared[key]; return has && theirs == value })
	return own
}

func (c *conversion) carryUnshared(object ownMetadata, input string, own map[string]string) {
	if object.keep != nil {
		object.keep(input, tree.UnlessEmpty(tree.Strings(own)))
	} else if len(own) > 0 {
		c.warnings.add(object.subject, "will lose its own %s %s. If a monitor or a tool needs them, add them to the input %[1]s, which applies to every object, or use a transform",
			input, strings.Join(slices.Sorted(maps.Keys(own)), ", "))
	}
}

func (c *conversion) withoutMarks(meta metav1.ObjectMeta, instance string) (labels, annotations map[string]string) {
	isMark := func(key, value string) bool {
		marked := slices.ContainsFunc(toolMarks, func(mark string) bool { return strings.HasPrefix(key, mark) }) || key == "heritage" && value == "Helm"
		if marked && value != "pulumi" {
			c.marks.Insert(key)
		}
		return marked
	}
	labels, annotations = unshared(maps.Clone(meta.Labels), c.keys.InstanceSelector(c.network, instance)), maps.Clone(meta.Annotations)
	maps.DeleteFunc(labels, isMark)
	maps.DeleteFunc(annotations, func(key, value string) bool {
		// Beside waitFor, a network adds no skipAwait, so one that is there is the user's.
		added := key == naming.SkipAwaitAnnotation && value == "true" && meta.Annotations["pulumi.com/waitFor"] == ""
		return added || key == corev1.LastAppliedConfigAnnotation || strings.HasPrefix(key, "nodenetwork/") || isMark(key, value)
	})
	return labels, annotations
}

func (c *conversion) noteOwners(about subject, body property.Value, meta metav1.ObjectMeta) {
	for _, owner := range meta.OwnerReferences {
		c.warnings.add(about, "belongs to %s %s, and its ownerReferences are left out: stop that controller and remove them before takeOver", owner.Kind, owner.Name)
	}
	rest := without(without(tree.Get(body, "metadata"), bookkeeping...), "name", "namespace", "labels", "annotations", "ownerReferences")
	if slices.Equal(meta.Finalizers, []string{loadBalancerFinalizer}) {
		rest = without(rest, "finalizers")
	}
	c.noteLeftOver(about, "", put(without(body, "apiVersion", "kind", "spec"), rest, "metadata"))
}
