package drift

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"k8s.io/client-go/applyconfigurations"
	"k8s.io/client-go/kubernetes/scheme"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// FormerUID, on an object that was made again, lists the UIDs that Pulumi may know it by.
const FormerUID = "nodenetwork/former-uid"

// Ref names an object of a network.
type Ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// RefOf names an object.
func RefOf(object *unstructured.Unstructured) Ref { return Ref{object.GetKind(), object.GetName()} }

func (r Ref) String() string { return r.Kind + " " + r.Name }

// Compare orders by kind, and then by name.
func (r Ref) Compare(other Ref) int { return cmp.Compare(r.String(), other.String()) }

// Saved is an object as Pulumi's state has it.
type Saved struct {
	*unstructured.Unstructured
	// Manager is the field manager of its resource.
	Manager string
	// Inputs is the object that the resource was given. It may have no content.
	Inputs unstructured.Unstructured
}

// Restoration makes an object what Pulumi takes it for. Pulumi compares the program with its state alone, so it
// would never mend what an update has changed or deleted without saving that.
type Restoration struct {
	Ref
	Manager string `json:"manager"`
	// Body is the JSON to apply.
	Body string `json:"body"`
	// Missing is true of an object that has to be made again. For any other, Fields names those that change.
	Missing bool     `json:"missing,omitempty"`
	Fields  []string `json:"fields,omitempty"`
	// ByHand means that someone other than the provider has changed or removed them.
	ByHand bool `json:"byHand,omitempty"`
	// Written is when the provider had last changed the object that was compared.
	Written time.Time `json:"written"`
}

// Pending says whether an object, which may be nil, is still as it was when it was compared.
func (r Restoration) Pending(live metav1.Object) bool {
	return (live == nil) == r.Missing && Written(live).Equal(r.Written)
}

// SameObject says whether a live object is the one that Pulumi knows by a UID, which proves that the cluster is the same too.
func SameObject(live metav1.Object, uid types.UID) bool {
	return uid != "" && (live.GetUID() == uid || slices.Contains(strings.Fields(live.GetAnnotations()[FormerUID]), string(uid)))
}

// Unsaved says from their metadata whether the provider has changed an object since Pulumi last saved it.
func Unsaved(saved, live metav1.Object) bool {
	// The times are cut to the second, so a first write under PlainManager counts too.
	return SameObject(live, saved.GetUID()) && (Written(live).After(Written(saved)) || NeverApplied(live) && !NeverApplied(saved))
}

// Recreate returns the restoration of an object that the cluster has lost.
func (s Saved) Recreate() (Restoration, error) {
	body := Content(s.Unstructured)
	body.SetAnnotations(labels.Merge(body.GetAnnotations(), map[string]string{FormerUID: string(s.GetUID())}))
	text, err := body.MarshalJSON()
	return Restoration{Ref: RefOf(s.Unstructured), Manager: s.Manager, Body: string(text), Missing: true}, err
}

func nameAs(body, object *unstructured.Unstructured) *unstructured.Unstructured {
	body.SetGroupVersionKind(object.GroupVersionKind())
	body.SetNamespace(object.GetNamespace())
	body.SetName(object.GetName())
	return body
}

var converter = sync.OnceValue(func() managedfields.TypeConverter { return applyconfigurations.NewTypeConverter(scheme.Scheme) })

// Compare takes the live object that is the SameObject as the saved one. It returns nil if that has all that the resource was given,
// and nothing that the provider has written and not saved. Whatever else others have written stays, and so do the paths in left.
func (s Saved) Compare(live *unstructured.Unstructured, left []string) (*Restoration, error) {
	before, beforeErr := converter().ObjectToTyped(Content(s.Unstructured), typed.AllowDuplicates)
	after, afterErr := converter().ObjectToTyped(Content(live), typed.AllowDuplicates)
	wasMine, _, savedErr := owned(s, s.Manager)
	mine, theirs, liveErr := owned(live, s.Manager)
	if err := cmp.Or(beforeErr, afterErr, savedErr, liveErr); err != nil {
		return nil, err
	}
	changes, err := before.Compare(after)
	if err != nil {
		return nil, err
	}
	// The rollout has taken them over.
	if !theirs.Intersection(claimTemplates).Empty() {
		wasMine = wasMine.RecursiveDifference(claimTemplates)
	}
	byHand := fieldpath.NewSet()
	for path := range changes.Modified.Difference(mine).Union(changes.Removed).All() {
		if valueAt(s.Inputs.Object, path) != nil && !isUnder(path, left) {
			byHand.Insert(path.Copy())
		}
	}
	removed, unsaved := changes.Removed.Intersection(wasMine), byHand
	if Unsaved(s, live) {
		unsaved = changes.Added.Union(changes.Modified).Intersection(mine).Union(removed).Union(byHand)
	}
	// No write can change them, and Kubernetes 1.29 spells them otherwise after some.
	unsaved = unsaved.RecursiveDifference(claimTemplates)
	// The provider, having awaited an update that left the generation as it was, may save the object as its watch had it before.
	asked, err := s.asAsked(unsaved, after)
	if unsaved = unsaved.Difference(asked); err != nil || unsaved.Empty() {
		return nil, err
	}
	if before, err = before.RemoveItems(asked.Intersection(removed)).Merge(after.ExtractItems(asked.Difference(removed).Leaves(), typed.WithAppendKeyFields())); err != nil {
		return nil, err
	}
	// An object that was made again has all its fields under the provider's name, also those that were nobody's.
	kept := wasMine.Union(mine.Difference(changes.Added)).Union(asked).Difference(changes.Modified.Intersection(theirs)).Union(byHand)
	fields, _ := before.ExtractItems(kept.Leaves(), typed.WithAppendKeyFields()).AsValue().Unstructured().(map[string]any)
	body := nameAs(&unstructured.Unstructured{Object: fields}, s.Unstructured)
	if former := live.GetAnnotations()[FormerUID]; former != "" {
		body.SetAnnotations(labels.Merge(body.GetAnnotations(), map[string]string{FormerUID: former}))
	}
	text, err := body.MarshalJSON()
	return &Restoration{
		Ref: RefOf(s.Unstructured), Manager: s.Manager, Body: string(text), Fields: paths(unsaved), ByHand: !Unsaved(s, live), Written: Written(live),
	}, err
}

// asAsked returns those of some fields which a live object has, or lacks, as Inputs do.
func (s Saved) asAsked(fields *fieldpath.Set, live *typed.TypedValue) (*fieldpath.Set, error) {
	if s.Inputs.Object == nil {
		return fieldpath.NewSet(), nil
	}
	inputs, err := converter().ObjectToTyped(Content(&s.Inputs), typed.AllowDuplicates)
	if err != nil {
		return fields, err
	}
	changes, err := inputs.Compare(live)
	if err != nil {
		return fields, err
	}
	return fields.Difference(changes.Added.Union(changes.Modified).Union(changes.Removed)), nil
}

// Content leaves out what the server and this plugin note on an object, and a rollout's partition.
func Content(object *unstructured.Unstructured) *unstructured.Unstructured {
	plain := nameAs(&unstructured.Unstructured{}, object)
	for key, value := range object.Object {
		if key != "metadata" && key != "status" {
			plain.Object[key] = value
		}
	}
	annotations := object.GetAnnotations()
	if partition, _, _ := unstructured.NestedFieldNoCopy(object.Object, "spec", "updateStrategy", "rollingUpdate", "partition"); partition != nil && RolloutOwns(object, PartitionField) {
		spec := maps.Clone(object.Object["spec"].(map[string]any))
		spec["updateStrategy"], plain.Object["spec"] = map[string]any{"type": "OnDelete"}, spec
	}
	delete(annotations, FormerUID)
	delete(annotations, naming.JournalAnnotation)
	delete(annotations, naming.HolderAnnotation)
	delete(annotations, naming.RecreatingAnnotation)
	if len(annotations) > 0 {
		plain.SetAnnotations(annotations)
	}
	plain.SetLabels(object.GetLabels())
	return plain
}
