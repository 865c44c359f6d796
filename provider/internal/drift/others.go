package drift

import (
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// There is one rule for a field that someone else has written. Where it has the value that the program gave it, it is taken over.
// Where it contradicts the program, it is never rolled out. Where the program leaves it unset, it stays.

// keptPrefix goes before the name of one of kubectl's managers. The provider would take all their fields, and remove those that it lacks.
const keptPrefix = "by-"

// Other is what one manager other than Pulumi has written to an object.
type Other struct {
	Manager string
	Time    time.Time
	// Contradicts names the fields that it has given another value than the program does, and Unset those that the program lacks.
	Contradicts, Unset []string
	// Going are those of Unset that are in an entry of a list which the program drops, and so go with it.
	Going []string
	// Equal means that a field has the program's value, and is this manager's alone.
	Equal bool
	// Conflicts means that the provider's write would meet it, in a field that it contradicts or that the program now changes.
	Conflicts bool
}

func isOthers(object metav1.Object, entry metav1.ManagedFieldsEntry) bool {
	return entry.Subresource != "status" && !IsProviders(object, entry) && !strings.HasPrefix(entry.Manager, OwnManager)
}

// HasOthers says whether anyone but Pulumi and this plugin has written to an object, which may be nil.
func HasOthers(object metav1.Object) bool {
	return object != nil && slices.ContainsFunc(object.GetManagedFields(), func(entry metav1.ManagedFieldsEntry) bool { return isOthers(object, entry) })
}

// LaterWriters returns a pod's entries of managedFields without those of its maker and its kubelet.
func LaterWriters(pod *corev1.Pod) (entries []metav1.ManagedFieldsEntry) {
	for _, entry := range pod.ManagedFields {
		if isOthers(pod, entry) && entry.Manager != "kube-controller-manager" {
			entries = append(entries, entry)
		}
	}
	return entries
}

var marks = fieldpath.NewSet(
	fieldpath.MakePathOrDie("metadata", "labels", naming.Plain.Network()),
	fieldpath.MakePathOrDie("metadata", "labels", naming.Prefixed.Network()),
	fieldpath.MakePathOrDie("metadata", "labels", naming.DeploymentLabel),
)

// isCopy is true of the fields of a manager that has made the object again in the provider's place, as a backup tool does.
func isCopy(fields, providers *fieldpath.Set) bool {
	return !fields.Intersection(marks).Empty() && providers.Intersection(marks).Empty()
}

// providersFields passes over an entry that cannot be read, as the server does.
func providersFields(object metav1.Object) *fieldpath.Set {
	all := fieldpath.NewSet()
	for _, entry := range object.GetManagedFields() {
		if fields, err := fieldsOf(entry); err == nil && IsProviders(object, entry) {
			all = all.Union(fields)
		}
	}
	return all
}

func nameOf(path fieldpath.Path) string { return strings.TrimPrefix(path.String(), ".") }

// isUnder takes dotted paths, such as those of externallyManaged.
func isUnder(path fieldpath.Path, roots []string) bool {
	name := strings.ReplaceAll(nameOf(path), "[", ".[") + "."
	return slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(name, root+".") })
}

// OthersOf holds what others have written to a live object against the wanted one. The fields under left are no concern of the program's.
// A field that Pulumi owns too, or that is part of a copy, has the value that the program last gave it.
func OthersOf(live, wanted metav1.Object, left []string) (others []Other) {
	if !HasOthers(live) {
		return nil
	}
	now, next, providers := contentOf(live), contentOf(wanted), providersFields(live)
	for _, entry := range live.GetManagedFields() {
		fields, err := fieldsOf(entry)
		if err != nil || !isOthers(live, entry) {
			continue
		}
		other := Other{Manager: strings.Replace(entry.Manager, keptPrefix+"kubectl", "kubectl", 1), Time: ptr.Deref(entry.Time, metav1.Time{}).Time}
		_, isPod := live.(*corev1.Pod)
		copied := !isPod && isCopy(fields, providers)
		for path := range fields.Leaves().All() {
			last, value, want := path[len(path)-1], valueAt(now, path), valueAt(next, path)
			switch isOwn := !copied && !providers.Has(path); {
			case value == nil || isUnder(path, left):
			case displaces(now, next, path), want != nil && last.FieldName != nil && !isAsWanted(*last.FieldName, value, want):
				if other.Conflicts = true; isOwn {
					other.Contradicts = append(other.Contradicts, nameOf(path))
				}
			case want == nil && isOwn:
				if other.Unset = append(other.Unset, nameOf(path)); isInDroppedEntry(path, providers, next) {
					other.Going = append(other.Going, nameOf(path))
				}
			case isOwn:
				other.Equal = true
			}
		}
		slices.Sort(other.Unset)
		slices.Sort(other.Contradicts)
		others = append(others, other)
	}
	return others
}

func isInDroppedEntry(path fieldpath.Path, providers *fieldpath.Set, wanted map[string]any) bool {
	for i, step := range path {
		if step.Key != nil && providers.Has(path[:i+1]) && valueAt(wanted, path[:i+1]) == nil {
			return true
		}
	}
	return false
}

// Lost names the fields that the provider owns in one version of an object, that another has, and that a third lacks.
func Lost(owned, before, now metav1.Object, left []string) (names []string) {
	was, is := contentOf(before), contentOf(now)
	for path := range providersFields(owned).Leaves().All() {
		if valueAt(was, path) != nil && valueAt(is, path) == nil && !isUnder(path, left) {
			names = append(names, nameOf(path))
		}
	}
	slices.Sort(names)
	return names
}

// Write is an apply of the provider's: what the resource was given before, and what it is given now.
type Write struct {
	Manager      string
	Former, Next map[string]any
	// Left are the paths that it leaves as they are.
	Left []string
}

// Reclaimed returns an object's managedFields with all that a write sets or removes under its own manager, so that it meets no
// conflict and leaves nothing behind. Every other field stays, and keeps its owner. It returns nil if there is nothing to change.
func Reclaimed(object *unstructured.Unstructured, write Write) ([]metav1.ManagedFieldsEntry, error) {
	var entries []metav1.ManagedFieldsEntry
	var sets []*fieldpath.Set
	add := func(entry metav1.ManagedFieldsEntry, fields *fieldpath.Set) {
		at := slices.IndexFunc(entries, func(other metav1.ManagedFieldsEntry) bool {
			return other.Manager == entry.Manager && other.Operation == entry.Operation && other.Subresource == entry.Subresource
		})
		if at >= 0 {
			sets[at] = sets[at].Union(fields)
		} else if !fields.Empty() {
			entries, sets = append(entries, entry), append(sets, fields)
		}
	}
	taken, providers, changed := fieldpath.NewSet(), providersFields(object), false
	for _, entry := range object.GetManagedFields() {
		fields, err := fieldsOf(entry)
		if err != nil {
			return nil, err
		}
		if isOthers(object, entry) {
			ours := write.concerns(fields, object)
			if taken = taken.Union(ours); isCopy(fields, providers) {
				continue // The rest are defaults, or have lost their real owners. They stay with none.
			}
			if fields = fields.Difference(ours); strings.HasPrefix(entry.Manager, "kubectl") {
				entry.Manager, changed = keptPrefix+entry.Manager, true
			}
		}
		add(entry, fields)
	}
	if !changed && taken.Empty() {
		return HandedOver(object, write.Manager)
	}
	add(metav1.ManagedFieldsEntry{
		Manager: write.Manager, Operation: metav1.ManagedFieldsOperationApply, APIVersion: object.GetAPIVersion(), FieldsType: "FieldsV1", Time: new(metav1.NewTime(Written(object))),
	}, taken)
	for i, fields := range sets {
		text, err := fields.ToJSON()
		if err != nil {
			return nil, err
		}
		entries[i].FieldsV1 = metav1.NewFieldsV1(string(text))
	}
	reclaimed := object.DeepCopy()
	reclaimed.SetManagedFields(entries)
	if handedOver, err := HandedOver(reclaimed, write.Manager); handedOver != nil || err != nil {
		return handedOver, err
	}
	return entries, nil
}

// concerns returns those of some fields that the write sets or removes. A disruption budget's spec follows from the nodes, and so is all its own.
func (w Write) concerns(fields *fieldpath.Set, live *unstructured.Unstructured) *fieldpath.Set {
	ours, leaves := fieldpath.NewSet(), fields.Leaves()
	for path := range fields.All() {
		isWhole := leaves.Has(path) || path[len(path)-1].Key != nil
		isSet := isWhole && (valueAt(w.Next, path) != nil || w.wasAsGiven(live, path))
		if !isUnder(path, w.Left) && (isSet || w.removesAround(live, path) || displaces(live.Object, w.Next, path) || live.GetKind() == "PodDisruptionBudget" && path[0].Equals(spec)) {
			ours.Insert(path.Copy())
		}
	}
	return ours
}

// wasAsGiven says whether a live field has the value that the resource had for it. Any other is someone else's, and stays if the program drops the field.
func (w Write) wasAsGiven(live *unstructured.Unstructured, path fieldpath.Path) bool {
	former := valueAt(w.Former, path)
	return former != nil && (has(valueAt(live.Object, path), former) || isSameAmount(ptr.Deref(path[len(path)-1].FieldName, ""), valueAt(live.Object, path), former))
}

// collections are the maps whose entries have nothing to do with each other.
var collections = []string{"metadata", "labels", "annotations", "resources", "requests", "limits"}

// removesAround says whether the write removes an item or a struct that a field is part of. Its defaults would keep half of it alive.
func (w Write) removesAround(live *unstructured.Unstructured, path fieldpath.Path) bool {
	for length := range path {
		around := path[:length+1]
		_, wasMap := valueAt(w.Former, around).(map[string]any)
		if wasMap && valueAt(w.Next, around) == nil && w.wasAsGiven(live, around) && !slices.Contains(collections, ptr.Deref(around[length].FieldName, "")) {
			return true
		}
	}
	return false
}
