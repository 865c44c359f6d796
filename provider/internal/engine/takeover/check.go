package takeover

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// Successors is what the program puts in the place of someone else's objects.
type Successors struct {
	Spec network.Spec
	// Objects are the Services, the StatefulSets and the budget.
	Objects []Object
}

// Object is one that the program asks for.
type Object struct {
	*unstructured.Unstructured
	// HasUnknowns means that a preview lacks some of its values, and PodLabelsUnknown that a label of its pods is among them.
	HasUnknowns, PodLabelsUnknown bool
	// HasSecrets means that no value of its spec may be shown.
	HasSecrets bool
}

// wantedSet is all that the program says of one instance.
type wantedSet struct {
	Instance
	object   Object
	replicas int
	volumes  map[string]network.Volume
}

// Report is what Check found.
type Report struct {
	Refusals, Warnings, Notes []string
	// Doubts has a refusal for each object that looks like the network's. It holds unless an earlier update of this resource had the object.
	Doubts map[string]string
}

type check struct {
	Takeover
	Report
	spec    network.Spec
	objects map[drift.Ref]Object
	// running has the namespace's pods, once a check has needed them.
	running map[string]*corev1.Pod
}

// adoptee is an object of someone else's.
type adoptee struct {
	drift.Ref
	live metav1.Object
}

// Check says what the takeover will do, and what stands in its way. It writes nothing.
func (t Takeover) Check(ctx context.Context, successors Successors) (Report, error) {
	if t.api == nil {
		return Report{}, nil
	}
	c := &check{Takeover: t, spec: successors.Spec, objects: map[drift.Ref]Object{}, Report: Report{Doubts: map[string]string{}}}
	for _, object := range successors.Objects {
		c.objects[drift.RefOf(object.Unstructured)] = object
	}
	var adoptees []adoptee
	var differences []difference
	for i, names := range t.instances {
		ref := drift.Ref{Kind: statefulSet, Name: names.StatefulSet}
		instance := wantedSet{names, c.objects[ref], c.spec.Sets[i].Replicas, c.spec.Storage.Sets[i].Volumes}
		if err := c.checkPods(ctx, instance); err != nil {
			return Report{}, err
		}
		if live := t.Sets[ref.Name]; live != nil {
			found, err := c.checkSet(ctx, instance, live)
			if err != nil {
				return Report{}, err
			}
			adoptees, differences = append(adoptees, adoptee{ref, live}), append(differences, found)
		}
	}
	for _, object := range successors.Objects {
		switch ref := drift.RefOf(object.Unstructured); {
		case !t.Exists(ref):
		case !t.Adopts(ref):
			c.Doubts[ref.String()] = c.stillPulumis([]drift.Ref{ref})
		default:
			adoptees = append(adoptees, adoptee{ref, t.existing(ref)})
			if err := c.checkImport(ctx, object, t.existing(ref)); err != nil {
				return Report{}, err
			}
		}
	}
	c.checkOtherBudgets()
	c.warnOfLostSelectors()
	c.describe(adoptees, differences)
	err := c.checkOwners(ctx, adoptees)
	return c.Report, err
}

func (c *check) describe(adoptees []adoptee, differences []difference) {
	pods := 0
	for _, ofSet := range c.pods {
		pods += len(ofSet)
	}
	if len(adoptees) == 0 {
		return
	}
	text := "Takes over " + listOf(refsOf(adoptees)) + "."
	if pods > 0 {
		text += fmt.Sprintf(" The claims stay, and the labels role, network and instance are added to %s.", report.Count(pods, "running pod"))
	}
	if slices.ContainsFunc(adoptees, func(object adoptee) bool { return object.Kind == service }) {
		text += " Each Service keeps its cluster IP and node ports, also where Pulumi's diff shows them leaving its inputs."
	}
	c.Notes = append(append(c.Notes, text), describeAll(differences)...)
}

func (c *check) refuse(format string, args ...any) { c.Refusals = addOnce(c.Refusals, format, args...) }

func (c *check) warn(format string, args ...any) { c.Warnings = addOnce(c.Warnings, format, args...) }

func addOnce(texts []string, format string, args ...any) []string {
	if text := "takeOver: " + fmt.Sprintf(format, args...); !slices.Contains(texts, text) {
		return append(texts, text)
	}
	return texts
}

// refuseIfDenied takes the answer to a dry run, and returns it if it is no verdict.
func (c *check) refuseIfDenied(what string, err error) error {
	if !cluster.IsDenial(err) {
		return err
	}
	c.refuse("%s: %v.\nNothing has changed. Grant the right or change the policy that this error names, and run this again.", what, err)
	return nil
}

func decode[T any](object Object) (*T, error) {
	typed := new(T)
	return typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, typed)
}

func refsOf(adoptees []adoptee) (refs []drift.Ref) {
	for _, object := range adoptees {
		refs = append(refs, object.Ref)
	}
	return refs
}

func listOf(refs []drift.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return report.List(names)
}

func (c *check) headlessService() string {
	return cmp.Or(c.spec.Headless, naming.HeadlessService(c.network))
}
