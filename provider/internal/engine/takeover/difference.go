package takeover

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// withDifference adds how a StatefulSet's new pod template differs from the live one. Those that differ alike share a note.
// A difference has no kind where the two could not be compared.
func withDifference(notes finding.List, difference finding.Finding, set string) finding.List {
	if difference.Kind == "" {
		return notes
	}
	at := slices.IndexFunc(notes, func(note finding.Finding) bool {
		return note.Kind == difference.Kind && reflect.DeepEqual(note.Details, difference.Details)
	})
	if at < 0 {
		difference.Severity = finding.Note
		at, notes = len(notes), append(notes, difference)
	}
	notes[at].Sets = append(notes[at].Sets, set)
	return notes
}

// harmless are the paths whose values are shown. Nothing tells which of a live template's other values are passwords.
var harmless = regexp.MustCompile(`^metadata\.labels\.|\]\.(image|imagePullPolicy|resources\..*)$|^spec\.[a-zA-Z]+$`)

func changesBetween(before, after *corev1.PodTemplateSpec, secret bool) (finding.List, error) {
	old, oldErr := runtime.DefaultUnstructuredConverter.ToUnstructured(before)
	wanted, wantedErr := runtime.DefaultUnstructuredConverter.ToUnstructured(after)
	c := comparison{secret: secret}
	c.fields(old, wanted, func(key string) string { return key })
	return c.changes, cmp.Or(oldErr, wantedErr)
}

// comparison walks two JSON values.
type comparison struct {
	secret  bool
	changes finding.List
}

func (c *comparison) fields(old, wanted map[string]any, pathOf func(string) string) {
	keys := slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(wanted)))
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		c.values(pathOf(key), old[key], wanted[key])
	}
}

func (c *comparison) values(path string, old, wanted any) {
	oldFields, wasMap := old.(map[string]any)
	wantedFields, isMap := wanted.(map[string]any)
	oldItems, oldOrder := byName(old)
	wantedItems, wantedOrder := byName(wanted)
	switch {
	case reflect.DeepEqual(old, wanted):
	case wasMap && isMap:
		c.fields(oldFields, wantedFields, func(key string) string { return path + "." + key })
	case oldItems != nil && wantedItems != nil:
		c.fields(oldItems, wantedItems, func(name string) string { return path + "[" + name + "]" })
		if !slices.Equal(among(oldOrder, wantedItems), among(wantedOrder, oldItems)) {
			c.note(finding.FieldReordered, path)
		}
	case old == nil:
		c.note(finding.FieldAdded, path, wanted)
	case wanted == nil:
		c.note(finding.FieldRemoved, path, old)
	default:
		c.note(finding.FieldChanged, path, old, wanted)
	}
}

// note keeps the values of a change only where all of them may be shown.
func (c *comparison) note(kind finding.Kind, path string, values ...any) {
	change := finding.Finding{Kind: kind, Field: path}
	for _, value := range values {
		if kind := reflect.ValueOf(value).Kind(); c.secret || !harmless.MatchString(path) || kind == reflect.Map || kind == reflect.Slice {
			change.Names = nil
			break
		}
		change.Names = append(change.Names, fmt.Sprint(value))
	}
	c.changes = append(c.changes, change)
}

// byName is nil for anything but a list whose items each have a name of their own.
func byName(value any) (items map[string]any, order []string) {
	list, _ := value.([]any)
	for _, item := range list {
		fields, _ := item.(map[string]any)
		name, _ := fields["name"].(string)
		if name == "" || items[name] != nil {
			return nil, nil
		} else if items == nil {
			items = map[string]any{}
		}
		items[name], order = item, append(order, name)
	}
	return items, order
}

func among(names []string, items map[string]any) []string {
	return slices.DeleteFunc(names, func(name string) bool { return items[name] == nil })
}
