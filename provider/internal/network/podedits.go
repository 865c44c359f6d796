package network

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
)

// A pod keeps its revision's name when someone changes it. Admission too may give it other values than its template has,
// so only a field that another manager has written since counts.

// runsOtherImage says whether someone has given one of the template's containers another image, in the node's pod itself.
func (m Member) runsOtherImage() bool {
	if len(m.Pod.ManagedFields) == 0 {
		return false
	}
	for _, container := range m.Set.Spec.Template.Spec.Containers {
		differs := slices.ContainsFunc(m.Pod.Spec.Containers, func(own corev1.Container) bool { return own.Name == container.Name && own.Image != container.Image })
		if differs && len(drift.Owners(m.Pod, fieldpath.MakePathOrDie("spec", "containers", fieldpath.KeyByFields("name", container.Name), "image"))) > 0 {
			return true
		}
	}
	return false
}

// EditedFields names the fields that the template sets and that someone has changed in the node's pod, and the labels that it lacks.
func (m Member) EditedFields() (fields []string) {
	template := &m.Set.Spec.Template
	for _, key := range slices.Sorted(maps.Keys(template.Labels)) {
		if !metav1.HasLabel(m.Pod.ObjectMeta, key) {
			fields = append(fields, "metadata.labels."+key)
		}
	}
	for _, other := range drift.OthersOf(m.Pod, template, nil) {
		fields = append(fields, other.Contradicts...)
	}
	return fields
}
