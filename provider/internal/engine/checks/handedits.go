package checks

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// warnOfHandEdits names the template fields that someone else owns, since Pulumi's diff shows neither them nor the
// restart that they cause. kubectl's are named on every run: the provider removes them at its next update, whatever that is for.
func (c *check) warnOfHandEdits(context.Context) (found finding.List, _ error) {
	for _, name := range slices.Sorted(maps.Keys(c.Live.Sets)) {
		set := c.Live.Sets[name]
		if !c.Spec.Has(name) && !c.Restarting[name] {
			continue
		}
		edits, err := drift.HandEdits(set)
		if err != nil {
			return found, err
		}
		for _, edit := range edits {
			found = append(found, c.judgeHandEdit(name, edit)...)
		}
	}
	return merged(found), nil
}

func (c *check) judgeHandEdit(set string, edit drift.HandEdit) finding.List {
	fields := slices.DeleteFunc(edit.Fields, func(field string) bool { return strings.HasSuffix(field, network.RestartStamp) })
	external := !slices.ContainsFunc(fields, func(field string) bool {
		return !slices.ContainsFunc(c.ExternallyManaged, func(path string) bool { return strings.HasPrefix(field, path) })
	})
	switch f := (facts{Sets: []string{set}, Other: edit.Manager, Names: fields}); {
	case len(fields) == 0:
	case edit.UndoneByPulumi() && !external:
		return warning(finding.HandEditUndone, f)
	case c.Restarting[set]:
		return warning(finding.HandEditKept, f)
	}
	return nil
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

// FreshlyStamped says whether `kubectl rollout restart` has left a stamp on a StatefulSet that is not yet kept.
func FreshlyStamped(set *appsv1.StatefulSet) bool {
	return set.Spec.Template.Annotations[network.RestartStamp] != "" &&
		!slices.ContainsFunc(set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == cluster.FieldManager })
}
