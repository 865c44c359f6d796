package checks

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/json"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

const replicasField = "spec.replicas"

// leftToOthers has the paths of a StatefulSet in which no write contradicts the program.
func (e Edit) leftToOthers() []string {
	left := append(slices.Clone(e.ExternallyManaged), "spec.volumeClaimTemplates")
	if e.Spec.Guarded() {
		left = append(left, "spec.updateStrategy") // The rollout sets it, whatever it finds.
	}
	return left
}

// OthersOf holds what others have written to a StatefulSet against the program's.
func (e Edit) OthersOf(live, wanted *appsv1.StatefulSet) []drift.Other {
	return e.othersBeside(live, wanted, e.leftToOthers())
}

func (e Edit) othersBeside(live, wanted *appsv1.StatefulSet, left []string) []drift.Other {
	if !drift.HasOthers(live) {
		return nil
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(wanted) // A typed object always converts.
	var template map[string]any
	if json.Unmarshal(e.Instances[wanted.Name].Template.Raw, &template) == nil {
		_ = unstructured.SetNestedField(content, template, "spec", "template") // The spec is a map.
	}
	return drift.OthersOf(live, &unstructured.Unstructured{Object: content}, left)
}

// Lost names the fields that an update has given a StatefulSet's pod template, and that someone has removed since.
func (e Edit) Lost(written, now *appsv1.StatefulSet) []string {
	return drift.InTemplate(drift.Lost(written, written, now, e.leftToOthers()))
}

// Contradictions refuses an object in which others have contradicted the program, unless that asks to take the fields back.
func Contradictions(object drift.Ref, wanted metav1.Object, others []drift.Other) (found finding.List) {
	for _, other := range others {
		f := facts{Object: object, Other: other.Manager, Names: other.Contradicts}
		if wanted.GetAnnotations()[naming.PatchForceAnnotation] == "true" {
			found = append(found, ifAny(finding.Warning, finding.FieldsTakenBack, f)...)
		} else {
			found = append(found, ifAny(finding.Refusal, finding.FieldsContradicted, f)...)
		}
	}
	return found
}

// checkOthers applies the rule of package drift to a StatefulSet.
func (c *check) checkOthers(set, live *appsv1.StatefulSet) {
	others := c.OthersOf(live, set)
	finished, known := c.Finished[set.Name]
	isOwnCount := known && finished == int(*live.Spec.Replicas)
	// Whoever undoes an edit by hand still owns the field, although it has the program's last value again.
	undone := c.Live.TemplateChanges(set) && live.Status.ObservedGeneration == live.Generation && c.Revisions.IsAsSubmitted(live.Status.UpdateRevision)
	for i, other := range others {
		others[i].Contradicts = slices.DeleteFunc(other.Contradicts, func(field string) bool {
			return field == replicasField && isOwnCount || undone && strings.HasPrefix(field, "spec.template.")
		})
	}
	// Scaling to 0 leaves the count with no owner.
	if *live.Spec.Replicas == 0 && *set.Spec.Replicas > 0 && !isOwnCount && len(drift.Owners(live, fieldpath.MakePathOrDie("spec", "replicas"))) == 0 {
		others = append(others, drift.Other{Contradicts: []string{replicasField}})
	}
	found := Contradictions(drift.Ref{Kind: "StatefulSet", Name: set.Name}, set, others)
	if c.Findings = append(c.Findings, found...); found.Refuses() {
		set.Spec.Replicas = live.Spec.Replicas // Nodes that were added by hand are no scale-down of the program's.
	}
}

// foreseeTakingBack gives a StatefulSet the revision that it has once the update has put back what someone has changed or removed.
func (c *check) foreseeTakingBack(set *appsv1.StatefulSet) {
	live := c.Live.Sets[set.Name]
	if live == nil || c.Live.TemplateChanges(set) {
		return
	}
	name := network.RevisionName(set.Name, c.Live.Journal.MarkOf(set.Name).Revision)
	revision := c.Revisions.Get(name)
	if revision == nil || name == live.Status.UpdateRevision || drift.Has(&live.Spec.Template, &set.Spec.Template) ||
		!drift.Has(c.Revisions.Template(name), &set.Spec.Template) || len(c.keptSince(set, revision)) > 0 {
		return
	}
	restored := *live
	restored.Status.UpdateRevision, c.Live.Sets = name, maps.Clone(c.Live.Sets)
	c.Live.Sets[set.Name], c.Restarting[set.Name] = &restored, true
}

// keptSince names the fields of a pod template that others have added, and that a revision may lack.
func (c *check) keptSince(set *appsv1.StatefulSet, revision *appsv1.ControllerRevision) (fields []string) {
	for _, other := range c.OthersOf(c.Live.Sets[set.Name], set) {
		if !other.Time.Before(revision.CreationTimestamp.Time) {
			fields = append(fields, drift.InTemplate(other.Unset)...)
		}
	}
	return fields
}

// warnOfKeptFields names the template fields that others have added, since Pulumi's diff shows neither them nor the restart that they cause.
func (c *check) warnOfKeptFields() (found finding.List) {
	for _, name := range slices.Sorted(maps.Keys(c.Restarting)) {
		if live := c.Live.Sets[name]; live != nil && c.Restarting[name] {
			set := &appsv1.StatefulSet{ObjectMeta: metav1.ObjectMeta{Name: name}} // The program may have dropped it.
			if at := slices.IndexFunc(c.Sets, func(wanted *appsv1.StatefulSet) bool { return wanted.Name == name }); at >= 0 {
				set = c.Sets[at]
			}
			for _, other := range c.othersBeside(live, set, nil) {
				fields := slices.DeleteFunc(drift.InTemplate(other.Unset), func(field string) bool {
					return strings.HasSuffix(field, network.RestartStamp) || slices.Contains(other.Going, field)
				})
				if len(fields) > 0 {
					found = append(found, warning(finding.FieldsKept, facts{Sets: []string{set.Name}, Other: other.Manager, Names: fields})...)
				}
			}
		}
	}
	return merged(found)
}

// BudgetEdited finds a disruption budget, which may be nil, that someone has changed or deleted since the last update.
func BudgetEdited(p *plan.Plan, budget *policyv1.PodDisruptionBudget) finding.List {
	f := facts{Object: drift.Ref{Kind: "PodDisruptionBudget", Name: p.Spec.Network}}
	if !p.Spec.DisruptionBudget || p.Doubt() != nil {
		return nil
	} else if budget == nil {
		return warning(finding.BudgetEdited, f)
	}
	wanted := &policyv1.PodDisruptionBudget{Spec: policyv1.PodDisruptionBudgetSpec{
		MinAvailable: new(intstr.FromInt(max(0, len(p.Nodes)-p.Spec.MaxUnavailable))), Selector: &metav1.LabelSelector{MatchLabels: p.Spec.Keys.Selector(p.Spec.Network)},
		UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
	}}
	for _, other := range drift.OthersOf(budget, wanted, []string{"metadata"}) {
		f.Names = slices.Concat(f.Names, other.Contradicts, other.Unset)
	}
	return ifAny(finding.Warning, finding.BudgetEdited, f)
}

// keepExternalFields gives a template the live values of its externallyManaged fields, as the update will.
func (c *check) keepExternalFields(set, live *appsv1.StatefulSet) error {
	for _, path := range c.ExternallyManaged {
		inTemplate, ok := strings.CutPrefix(path, "spec.template.")
		if !ok {
			continue
		}
		keys, wanted := strings.Split(inTemplate, "."), canonical(&set.Spec.Template)
		value, found, err := unstructured.NestedFieldNoCopy(canonical(&live.Spec.Template), keys...)
		if unstructured.RemoveNestedField(wanted, keys...); found {
			err = unstructured.SetNestedField(wanted, value, keys...)
		}
		set.Spec.Template = corev1.PodTemplateSpec{}
		if err = errors.Join(err, runtime.DefaultUnstructuredConverter.FromUnstructured(wanted, &set.Spec.Template)); err != nil {
			return fmt.Errorf("%s: %s: %w", drift.Ref{Kind: "StatefulSet", Name: set.Name}, path, err)
		}
	}
	return nil
}
