package placement

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
)

// labelIndex finds objects by label without reading them all for each selector. It indexes a key on first use.
type labelIndex struct {
	labels []map[string]string
	all    []int
	byKey  map[string]map[string][]int
}

func indexLabels[T interface{ GetLabels() map[string]string }](objects []T) *labelIndex {
	index := &labelIndex{
		labels: make([]map[string]string, len(objects)),
		all:    make([]int, len(objects)),
		byKey:  map[string]map[string][]int{},
	}
	for i, object := range objects {
		index.labels[i], index.all[i] = object.GetLabels(), i
	}
	return index
}

// with lists the objects whose label has one of the values.
func (x *labelIndex) with(key string, values []string) []int {
	byValue := memo(x.byKey, key, func() map[string][]int {
		byValue := map[string][]int{}
		for i, set := range x.labels {
			if value, ok := set[key]; ok {
				byValue[value] = append(byValue[value], i)
			}
		}
		return byValue
	})
	if len(values) == 1 {
		return byValue[values[0]]
	}
	var found []int
	for _, value := range values {
		found = append(found, byValue[value]...)
	}
	return sortedSet(found)
}

func (x *labelIndex) matching(selector labels.Selector) []int {
	requirements, selectable := selector.Requirements()
	if !selectable {
		return nil
	}
	narrowest := x.all
	for _, requirement := range requirements {
		// Indexing another key reads every object, and can spare no more than those that are left.
		if _, indexed := x.byKey[requirement.Key()]; !indexed && len(narrowest) < len(x.all)/16 {
			continue
		}
		if operator := requirement.Operator(); operator == selection.Equals || operator == selection.In {
			if found := x.with(requirement.Key(), requirement.ValuesUnsorted()); len(found) < len(narrowest) {
				narrowest = found
			}
		}
	}
	return filter(narrowest, func(i int) bool { return selector.Matches(labels.Set(x.labels[i])) })
}

func memo[K comparable, V any](cache map[K]V, key K, compute func() V) V {
	value, ok := cache[key]
	if !ok {
		value = compute()
		cache[key] = value
	}
	return value
}

// encoded is a cache key for an API object. The generated encoders sort map keys, and return no errors.
func encoded(object interface{ Marshal() ([]byte, error) }) string {
	data, _ := object.Marshal()
	return string(data)
}

func filter[T any](items []T, keep func(T) bool) []T {
	var kept []T
	for _, item := range items {
		if keep(item) {
			kept = append(kept, item)
		}
	}
	return kept
}

func sortedSet(items []int) []int {
	slices.Sort(items)
	return slices.Compact(items)
}
