package preflight

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

const patchForce = "pulumi.com/patchForce"

// warnOfHandEdits names the templates with fields that kubectl owns. The Kubernetes provider takes those over and
// removes them at its next update, whatever that update is for, and its diff does not show it.
func (c *check) warnOfHandEdits() {
	var edited []string
	for _, set := range c.sets {
		if live := c.Live.Sets[set.Name]; live != nil && hasHandEdits(live) {
			edited = append(edited, set.Name)
		}
	}
	if len(edited) > 0 {
		c.Warnings = append(c.Warnings, fmt.Sprintf("The pod template of %s was edited with kubectl. The next update of the StatefulSet undoes that, "+
			"unless externallyManaged names the field, and restarts its nodes. Move the edit into the program to keep it. "+
			`If the preview fails with a conflict over the field, set the annotation %s to "true" for one update.`, report.List(edited), patchForce))
	}
}

func hasHandEdits(set *appsv1.StatefulSet) bool {
	return slices.ContainsFunc(set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		// kubectl-rollout writes only the restart stamp, which is kept.
		return strings.HasPrefix(entry.Manager, "kubectl") && entry.Manager != "kubectl-rollout" && owns(entry, "template")
	})
}

// keepExternalFields gives a template the live values of its externallyManaged fields, as the update will.
func (c *check) keepExternalFields(set, live *appsv1.StatefulSet) error {
	for _, path := range c.settings.ExternallyManaged {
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
			return fmt.Errorf("StatefulSet %s: %s: %w", set.Name, path, err)
		}
	}
	return nil
}

// scaling is a StatefulSet that someone else has scaled. Pulumi leaves it so until it next updates the
// StatefulSet, and that update fails on the conflict, after others have gone through.
type scaling struct {
	text      string
	conflicts bool
	// short is how many fewer nodes there are than the disruption budget reckons with.
	short int
}

// keepScaling notes such a StatefulSet, and gives it the live count.
func (c *check) keepScaling(set, live *appsv1.StatefulSet) {
	if *set.Spec.Replicas == *live.Spec.Replicas || set.Annotations[patchForce] == "true" {
		return
	}
	owners := slices.DeleteFunc(slices.Clone(live.ManagedFields), func(entry metav1.ManagedFieldsEntry) bool { return !owns(entry, "replicas") })
	scaler := "someone else"
	if at := slices.IndexFunc(owners, func(entry metav1.ManagedFieldsEntry) bool { return entry.Subresource == "scale" }); at >= 0 {
		scaler = owners[at].Manager
	} else if len(owners) > 0 || c.Live.TemplateChanges(set) {
		// Scaling to 0 leaves the field with no owner, so an update of the StatefulSet sets it again with no conflict.
		return
	}
	text := fmt.Sprintf("StatefulSet %s: spec.replicas was set to %d by %s, and the program's %d conflicts with that. "+
		`To leave it to them, set externallyManaged to ["spec.replicas"]. To take it back, set the annotation %s to "true" for one update.`,
		set.Name, *live.Spec.Replicas, scaler, *set.Spec.Replicas, patchForce)
	c.scalings = append(c.scalings, scaling{text: text, conflicts: c.Live.TemplateChanges(set), short: int(*set.Spec.Replicas - *live.Spec.Replicas)})
	set.Spec.Replicas = live.Spec.Replicas
}

// judgeScalings refuses an update that a scaling would stop halfway, and otherwise warns.
func (c *check) judgeScalings() {
	short := 0
	for _, scaled := range c.scalings {
		short += scaled.short
	}
	blocked := c.spec.Guarded() && c.spec.DisruptionBudget && short >= c.spec.MaxUnavailable && slices.ContainsFunc(c.plan.Queue, (*plan.Node).Ready)
	for _, scaled := range c.scalings {
		switch {
		case scaled.conflicts:
			c.Refusals = append(c.Refusals, scaled.text)
		case blocked && scaled.short > 0:
			c.Refusals = append(c.Refusals, scaled.text+" Until then the disruption budget counts the missing nodes as down, and lets no other restart.")
		default:
			c.Warnings = append(c.Warnings, scaled.text)
		}
	}
}

// owns says whether a manager owns a field of the spec, or anything in it.
func owns(entry metav1.ManagedFieldsEntry, field string) bool {
	var owned struct {
		Spec map[string]json.RawMessage `json:"f:spec"`
	}
	return entry.FieldsV1 != nil && json.Unmarshal(entry.FieldsV1.GetRawBytes(), &owned) == nil && owned.Spec["f:"+field] != nil
}

// FreshlyStamped lists the StatefulSets on which `kubectl rollout restart` has left a stamp that is not yet kept.
func FreshlyStamped(live network.Snapshot) []*appsv1.StatefulSet {
	var stamped []*appsv1.StatefulSet
	for _, set := range live.Sets {
		kept := slices.ContainsFunc(set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == cluster.FieldManager })
		if guard.Manages(set) && set.Spec.Template.Annotations[cluster.RestartStamp] != "" && !kept {
			stamped = append(stamped, set)
		}
	}
	return stamped
}
