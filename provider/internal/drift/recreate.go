package drift

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// OwnManager owns the fields that this plugin writes itself.
const OwnManager = "pulumi-nodenetwork"

// RolloutManager owns the update strategy of a StatefulSet that a guarded rollout has partitioned.
const RolloutManager = OwnManager + "-rollout"

// StorageManager owns the claim templates of a StatefulSet that this plugin has created again. The provider leaves an ignored field
// out of its requests only if someone else owns it, and would otherwise bring back the last volume after its removal.
const StorageManager = OwnManager + "-storage"

var (
	claimTemplates = fieldpath.NewSet(fieldpath.MakePathOrDie("spec", "volumeClaimTemplates"))
	formerUIDs     = fieldpath.NewSet(fieldpath.MakePathOrDie("metadata", "annotations", FormerUID))
)

// StandIn marks a copy of a StatefulSet, so that Pulumi's state still knows it once it has been created in the other's place.
// The copy must have annotations of its own.
func StandIn(set *appsv1.StatefulSet) {
	metav1.SetMetaDataAnnotation(&set.ObjectMeta, FormerUID, strings.TrimSpace(set.Annotations[FormerUID]+" "+string(set.UID)))
}

// AwaitsInheritance says whether a StatefulSet that has been created in another's place has yet to get its Inherited fields.
func AwaitsInheritance(set *appsv1.StatefulSet) bool {
	return slices.ContainsFunc(set.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		fields, err := fieldsOf(entry)
		return entry.Manager == StorageManager && (err != nil || !fields.Equals(claimTemplates))
	})
}

// Inherited returns the managedFields for a StatefulSet that has been created in another's place. The server gives all of a new
// object's fields to whoever creates it, and the provider could then neither change nor remove one.
func Inherited(old *appsv1.StatefulSet) (entries []metav1.ManagedFieldsEntry, err error) {
	own := metav1.ManagedFieldsEntry{Manager: StorageManager, Operation: metav1.ManagedFieldsOperationUpdate, APIVersion: "apps/v1", FieldsType: "FieldsV1"}
	for _, entry := range append(slices.Clip(old.ManagedFields), own) {
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		if fields = fields.RecursiveDifference(claimTemplates).Difference(formerUIDs); entry == own {
			fields = claimTemplates
		}
		text, err := fields.ToJSON()
		if err != nil {
			return nil, err
		}
		if entry.FieldsV1 = metav1.NewFieldsV1(string(text)); !fields.Empty() {
			entries = append(entries, entry)
		}
	}
	return entries, nil
}
