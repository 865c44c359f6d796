package takeover

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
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
	Findings finding.List
	// Doubts has a refusal for each object that looks like the network's. It holds unless an earlier update of this resource had the object.
	Doubts map[string]finding.Finding
	// Revisions has the revision of each StatefulSet whose successor has the very same template, and so restarts no pod of that revision.
	Revisions map[string]string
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
	c := &check{Takeover: t, spec: successors.Spec, objects: map[drift.Ref]Object{}, Report: Report{Doubts: map[string]finding.Finding{}, Revisions: map[string]string{}}}
	for _, object := range successors.Objects {
		c.objects[drift.RefOf(object.Unstructured)] = object
	}
	var adoptees []adoptee
	var differences finding.List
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
			adoptees, differences = append(adoptees, adoptee{ref, live}), withDifference(differences, found, live.Name)
		}
	}
	for _, object := range successors.Objects {
		switch ref := drift.RefOf(object.Unstructured); {
		case !t.Exists(ref):
		case ref == serviceRef(c.headlessService()) && OtherNetworkOf(t.existing(ref), t.network) != "":
			c.refuse(finding.Finding{Kind: finding.ServiceOfOtherNetwork, Field: report.HeadlessName, Object: ref, Network: OtherNetworkOf(t.existing(ref), t.network)})
		case !t.Adopts(ref):
			c.Doubts[ref.String()] = refusal(c.stillInAStack([]drift.Ref{ref}))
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

func (c *check) describe(adoptees []adoptee, differences finding.List) {
	pods := 0
	for _, ofSet := range c.pods {
		pods += len(ofSet)
	}
	if len(adoptees) == 0 {
		return
	}
	summary := finding.Finding{Severity: finding.Note, Kind: finding.TakesOver, Objects: refsOf(adoptees)}
	if pods > 0 {
		summary.Details = append(summary.Details, finding.Finding{Kind: finding.PodsGetLabels, Field: string(c.keys), Count: pods})
	}
	if slices.ContainsFunc(adoptees, func(object adoptee) bool { return object.Kind == service }) {
		summary.Details = append(summary.Details, finding.Finding{Kind: finding.ServicesKeepAddresses})
	}
	c.Findings = append(append(c.Findings, summary), differences...)
}

func refusal(f finding.Finding) finding.Finding {
	f.Severity, f.Path = finding.Refusal, "takeOver"
	return f
}

func (c *check) refuse(f finding.Finding) { c.Findings = c.Findings.With(refusal(f)) }

func (c *check) warn(f finding.Finding) {
	f.Severity, f.Path = finding.Warning, "takeOver"
	c.Findings = c.Findings.With(f)
}

// refuseIfDenied takes the answer to a dry run, and returns it if it is no verdict.
func (c *check) refuseIfDenied(f finding.Finding, err error) error {
	if !cluster.IsDenial(err) {
		return err
	}
	f.Cause = err
	c.refuse(f)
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

func (c *check) headlessService() string {
	return cmp.Or(c.spec.Headless, naming.HeadlessService(c.network))
}
