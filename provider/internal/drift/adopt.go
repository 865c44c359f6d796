package drift

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

var (
	spec = fieldpath.FieldNameElement("spec")
	// lasting are the fields that stay as they are where the program leaves them out: what was allocated, and what controllers rely on.
	lasting = []string{"clusterIP", "clusterIPs", "ipFamilies", "nodePort", "healthCheckNodePort", "finalizers"}
)

// Makers names the managers that have written an object's spec. Those that only annotate it, or keep its status, are bystanders.
func Makers(object metav1.Object) (managers []string) {
	for _, entry := range object.GetManagedFields() {
		if isMaker(entry) {
			managers = append(managers, entry.Manager)
		}
	}
	return managers
}

func isMaker(entry metav1.ManagedFieldsEntry) bool {
	fields, err := fieldsOf(entry)
	return err == nil && entry.Subresource == "" && !fields.WithPrefix(spec).Empty()
}

// MadeByThisPlugin says whether this plugin has written an object's spec, as it has of a StatefulSet that it has created again.
func MadeByThisPlugin(object metav1.Object) bool {
	return slices.ContainsFunc(Makers(object), func(manager string) bool { return strings.HasPrefix(manager, OwnManager) })
}

// Adopted returns an object's managedFields with all that its Makers own under PlainManager. The provider takes that over at
// its next update, and then removes whatever the program lacks.
func Adopted(object *unstructured.Unstructured) (entries []metav1.ManagedFieldsEntry, err error) {
	taken := fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		if !isMaker(entry) && !isPlain(entry) {
			entries = append(entries, entry)
			continue
		}
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		taken = taken.Union(fields)
	}
	// The server keeps no owners for an object that is older than that feature, or whose owners were once cleared.
	if taken.Empty() {
		content, err := converter().ObjectToTyped(Content(object), typed.AllowDuplicates)
		if err == nil {
			taken, err = content.ToFieldSet()
		}
		if err != nil {
			return nil, err
		}
	}
	kept := fieldpath.NewSet()
	for path := range taken.All() {
		if !slices.ContainsFunc(path, func(step fieldpath.PathElement) bool {
			return step.FieldName != nil && slices.Contains(lasting, *step.FieldName)
		}) {
			kept.Insert(path.Copy())
		}
	}
	text, err := kept.ToJSON()
	return append(entries, metav1.ManagedFieldsEntry{
		Manager: PlainManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: object.GetAPIVersion(),
		FieldsType: "FieldsV1", FieldsV1: metav1.NewFieldsV1(string(text)),
	}), err
}
