package convert

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

var emptyMap = property.New(property.Map{})

func keysOf(v property.Value) []string {
	if !v.IsMap() {
		return nil
	}
	return slices.Sorted(v.AsMap().Keys())
}

// put sets the value under the keys. A null value removes the entry, along with each map that this leaves empty.
func put(v, value property.Value, keys ...string) property.Value {
	switch {
	case !value.IsNull():
		return tree.Set(v, value, keys...)
	case len(keys) == 0:
		return value
	case tree.Get(v, keys...).IsNull():
		return v
	}
	if rest := put(tree.Get(v, keys[0]), value, keys[1:]...); !rest.IsNull() {
		return tree.Set(v, rest, keys[0])
	}
	return without(v, keys[0])
}

// without removes entries from a map, and is null if none is left.
func without(v property.Value, keys ...string) property.Value {
	if !v.IsMap() {
		return v
	}
	return tree.UnlessEmpty(property.New(v.AsMap().Delete(keys...)))
}

// withoutItem removes an item from the list under the keys.
func withoutItem(v property.Value, index int, keys ...string) property.Value {
	return put(v, tree.UnlessEmpty(tree.List(slices.Delete(tree.Items(tree.Get(v, keys...)), index, index+1)...)), keys...)
}

// leafPaths lists what a map holds, as dotted paths after a prefix.
func leafPaths(prefix string, v property.Value) []string {
	keys := keysOf(v)
	if len(keys) == 0 && !v.IsNull() {
		return []string{prefix}
	}
	var paths []string
	for _, key := range keys {
		paths = append(paths, leafPaths(join(prefix, key), tree.Get(v, key))...)
	}
	return paths
}

func join(path, key string) string {
	if path == "" {
		return key
	}
	return path + "." + key
}

func each[T, U any](items []T, of func(T) U) []U {
	results := make([]U, len(items))
	for i, item := range items {
		results[i] = of(item)
	}
	return results
}

func every[T any](items []T, holds func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !holds(item) })
}

// sharedEntries returns the entries that all the maps have, with the same value.
func sharedEntries(all []map[string]string) map[string]string {
	shared := map[string]string{}
	for key, value := range all[0] {
		if every(all, func(other map[string]string) bool { theirs, has := other[key]; return has && theirs == value }) {
			shared[key] = value
		}
	}
	return shared
}
