package drift

import (
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/util/csaupgrade"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

const patchManager = "pulumi.com/patchFieldManager"

// PlainManager is a name whose fields the provider takes over without a conflict, in a preview too.
const PlainManager = "pulumi-kubernetes"

// plainManagers are the names under which the Kubernetes provider writes without server-side apply. From 4.29 it creates so.
var plainManagers = []string{PlainManager, "pulumi-kubernetes.exe", "pulumi-resource-kubernetes"}

func isPlain(entry metav1.ManagedFieldsEntry) bool {
	return entry.Operation == metav1.ManagedFieldsOperationUpdate && entry.Subresource == "" && slices.Contains(plainManagers, entry.Manager)
}

// IsProviders is true of any resource of the Kubernetes provider's, since each has a manager of its own.
func IsProviders(object metav1.Object, entry metav1.ManagedFieldsEntry) bool {
	return isPlain(entry) || strings.HasPrefix(entry.Manager, PlainManager) || entry.Manager != "" && entry.Manager == object.GetAnnotations()[patchManager]
}

// MadeByPulumi says whether the Kubernetes provider has written to an object.
func MadeByPulumi(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return IsProviders(object, entry) })
}

// NeverApplied says whether the provider has yet to take the object over from its own plain create. It does that
// before an update and not before a preview, whose dry run therefore keeps the fields that an edit removes.
func NeverApplied(object metav1.Object) bool {
	return slices.ContainsFunc(object.GetManagedFields(), isPlain)
}

// Written is when the provider last changed an object, which may be nil.
func Written(object metav1.Object) (last time.Time) {
	if object == nil {
		return last
	}
	for _, entry := range object.GetManagedFields() {
		if IsProviders(object, entry) && entry.Time != nil && entry.Time.After(last) {
			last = entry.Time.Time
		}
	}
	return last
}

// owned sorts an object's fields into those of one resource of the provider's, and those of everyone else.
func owned(object metav1.Object, manager string) (mine, theirs *fieldpath.Set, err error) {
	mine, theirs = fieldpath.NewSet(), fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, nil, err
		}
		if entry.Manager == manager || isPlain(entry) {
			mine = mine.Union(fields)
		} else {
			theirs = theirs.Union(fields)
		}
	}
	return mine, theirs, nil
}

func fieldsOf(entry metav1.ManagedFieldsEntry) (*fieldpath.Set, error) {
	fields := fieldpath.NewSet()
	if entry.FieldsV1 == nil {
		return fields, nil
	}
	return fields, fields.FromJSON(entry.FieldsV1.GetRawReader())
}

var (
	accountName = fieldpath.MakePathOrDie("spec", "template", "spec", "serviceAccountName")
	// oldAccountName is a copy that the server makes, and copies back if the first is removed.
	oldAccountName = fieldpath.MakePathOrDie("spec", "template", "spec", "serviceAccount")
)

// HandedOver returns an object's managedFields with all that the provider has written under the one manager,
// so that its next apply removes whatever it leaves out. It returns nil if they are so already.
func HandedOver(object *unstructured.Unstructured, manager string) ([]metav1.ManagedFieldsEntry, error) {
	upgraded := object.DeepCopy()
	if err := csaupgrade.UpgradeManagedFields(upgraded, sets.New(plainManagers...).Insert(manager), manager); err != nil {
		return nil, err
	}
	entries := upgraded.GetManagedFields()
	at := slices.IndexFunc(entries, func(entry metav1.ManagedFieldsEntry) bool { return entry.Manager == manager && entry.Subresource == "" })
	if at < 0 {
		return nil, nil
	}
	mine, err := fieldsOf(entries[at])
	if err != nil || !NeverApplied(object) && (!mine.Has(accountName) || mine.Has(oldAccountName)) {
		return nil, err
	}
	if mine.Has(accountName) {
		mine.Insert(oldAccountName)
	}
	fields, err := mine.ToJSON()
	// csaupgrade keeps the time of whichever entry it merges into, which would hide a later write that Pulumi has not saved.
	entries[at].FieldsV1, entries[at].Time = metav1.NewFieldsV1(string(fields)), new(metav1.NewTime(Written(object)))
	return entries, err
}

// Owners returns the entries of the managers that own a field.
func Owners(object metav1.Object, field fieldpath.Path) []metav1.ManagedFieldsEntry {
	return slices.DeleteFunc(slices.Clone(object.GetManagedFields()), func(entry metav1.ManagedFieldsEntry) bool {
		fields, err := fieldsOf(entry)
		return err != nil || !fields.Has(field)
	})
}

// The fields of a StatefulSet that a guarded rollout sets.
var (
	StrategyField  = fieldpath.MakePathOrDie("spec", "updateStrategy", "type")
	PartitionField = fieldpath.MakePathOrDie("spec", "updateStrategy", "rollingUpdate", "partition")
)

// RolloutOwns says whether RolloutManager has set a field.
func RolloutOwns(object metav1.Object, field fieldpath.Path) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool {
		if entry.Manager != RolloutManager {
			return false
		}
		fields, err := fieldsOf(entry)
		return err == nil && fields.Has(field)
	})
}

var requestedSize = fieldpath.MakePathOrDie("spec", "resources", "requests", "storage")

// SizedBy returns an entry with nothing but the name for each manager that owns a claim's request.
func SizedBy(claim metav1.Object) (managers []metav1.ManagedFieldsEntry) {
	for _, entry := range Owners(claim, requestedSize) {
		if entry.Subresource == "" {
			managers = append(managers, metav1.ManagedFieldsEntry{Manager: entry.Manager})
		}
	}
	return managers
}

// HandEdits returns when each other manager has last written, of those that have a field of the pod template to themselves.
func HandEdits(set *appsv1.StatefulSet) (times []time.Time) {
	for _, other := range OthersOf(set, &appsv1.StatefulSet{}, nil) {
		if len(InTemplate(other.Unset)) > 0 {
			times = append(times, other.Time)
		}
	}
	return times
}

// InTemplate returns those of some fields that are in the pod template.
func InTemplate(fields []string) []string {
	return slices.DeleteFunc(slices.Clone(fields), func(field string) bool { return !strings.HasPrefix(field, "spec.template.") })
}

// paths names the innermost fields of a set.
func paths(fields *fieldpath.Set) (names []string) {
	for path := range fields.Leaves().All() {
		names = append(names, nameOf(path))
	}
	slices.Sort(names)
	return names
}
