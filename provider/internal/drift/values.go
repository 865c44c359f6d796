package drift

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// This file reads an object by the paths of its managedFields. An object is JSON data here, of whatever kind.

func contentOf(object metav1.Object) map[string]any {
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(object) // A typed object always converts.
	return content
}

// valueAt returns nil where the data has no such field.
func valueAt(data any, path fieldpath.Path) any {
	for _, step := range path {
		fields, _ := data.(map[string]any)
		items, _ := data.([]any)
		if step.FieldName != nil {
			data = fields[*step.FieldName]
		} else if at := slices.IndexFunc(items, func(item any) bool { return isNamedBy(step, item) }); at >= 0 {
			data = items[at]
		} else {
			return nil
		}
	}
	return data
}

func isNamedBy(step fieldpath.PathElement, item any) bool {
	if step.Key == nil {
		return step.Value != nil && has((*step.Value).Unstructured(), item)
	}
	fields, _ := item.(map[string]any)
	return !slices.ContainsFunc(*step.Key, func(key value.Field) bool {
		own := fields[key.Name]
		if own == nil && key.Name == "protocol" {
			own = string(corev1.ProtocolTCP)
		}
		return fmt.Sprint(own) != fmt.Sprint(key.Value.Unstructured())
	})
}

// has says whether live data has all that is wanted. It may have more: defaults, and what others have added.
func has(live, wanted any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		fields, _ := live.(map[string]any)
		for name, field := range wanted {
			if !has(fields[name], field) && !isSameAmount(name, fields[name], field) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return !slices.ContainsFunc(wanted, func(item any) bool {
			return !slices.ContainsFunc(items, func(own any) bool { return has(own, item) })
		})
	}
	return fmt.Sprint(live) == fmt.Sprint(wanted) || live == nil && reflect.ValueOf(wanted).IsZero()
}

// isSameAmount allows for the server, which stores 1000m as 1.
func isSameAmount(name string, live, wanted any) bool {
	if !amounts.MatchString(name) {
		return false
	}
	one, oneErr := resource.ParseQuantity(fmt.Sprint(live))
	other, otherErr := resource.ParseQuantity(fmt.Sprint(wanted))
	return oneErr == nil && otherErr == nil && one.Equal(other)
}

var amounts = regexp.MustCompile(`^(cpu|memory|ephemeral-storage|hugepages-.*|sizeLimit)$`)

// isAsWanted takes a field that has one owner as a whole, so that another entry or another order is another value.
func isAsWanted(name string, live, wanted any) bool {
	switch wanted := wanted.(type) {
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(items, wanted, func(own, item any) bool { return isAsWanted("", own, item) })
	case map[string]any:
		fields, _ := live.(map[string]any)
		for key, field := range wanted {
			if !isAsWanted(key, fields[key], field) {
				return false
			}
		}
		return name != "selector" && name != "nodeSelector" || has(wanted, live)
	}
	return has(live, wanted) || isSameAmount(name, live, wanted)
}

// Has says whether a live object or template has every value of a wanted one.
func Has(live, wanted metav1.Object) bool { return has(contentOf(live), contentOf(wanted)) }

// alternatives are the fields of which a struct may have only one.
var alternatives = [][]string{{"exec", "httpGet", "tcpSocket", "grpc", "sleep"}, {"value", "valueFrom"}}

// displaces says whether a live field cannot stand beside the wanted ones: it is part of another kind of probe, value or volume, or of
// another port of the same name.
func displaces(live, wanted map[string]any, path fieldpath.Path) bool {
	at := 0
	for at < len(path) && valueAt(wanted, path[:at+1]) != nil {
		at++
	}
	if at == len(path) || at < 2 {
		return false
	}
	isNamed := func(step fieldpath.PathElement, name string) bool { return ptr.Deref(step.FieldName, "") == name }
	switch siblings := valueAt(wanted, path[:at]).(type) {
	case []any:
		own, _ := valueAt(live, path[:at+1]).(map[string]any)
		return isNamed(path[at-1], "ports") && own["name"] != nil && has(siblings, []any{map[string]any{"name": own["name"]}})
	case map[string]any:
		return isNamed(path[at-2], "volumes") && len(siblings) > 1 || slices.ContainsFunc(alternatives, func(names []string) bool {
			return slices.Contains(names, ptr.Deref(path[at].FieldName, "")) && slices.ContainsFunc(names, func(name string) bool { return siblings[name] != nil })
		})
	}
	return false
}
