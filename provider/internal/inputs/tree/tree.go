// Package tree reads and edits property values in which any subtree may be secret or unknown.
//
// What is read from a secret collection is secret, and a secret collection that is edited stays secret, keys
// included. What is read from an unknown collection is unknown, and editing one leaves it unknown.
package tree

import (
	"maps"
	"math"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// Fields is the content of a map.
type Fields = map[string]property.Value

// Unknown is a value that only an update will tell.
var Unknown = property.New(property.Computed)

// Map makes a map of the fields that are not null.
func Map(fields Fields) property.Value {
	set := make(Fields, len(fields))
	for key, value := range fields {
		if !value.IsNull() {
			set[key] = value
		}
	}
	return property.New(set)
}

// List makes a list, which is empty rather than null when there are no items.
func List(items ...property.Value) property.Value {
	return property.New(property.NewArray(items))
}

// Int makes a number.
func Int(n int) property.Value { return property.New(float64(n)) }

// Strings makes a map of text.
func Strings(texts map[string]string) property.Value {
	fields := make(Fields, len(texts))
	for key, text := range texts {
		fields[key] = property.New(text)
	}
	return property.New(fields)
}

// Within returns a member of a collection, as secret as the collection makes it.
func Within(collection, member property.Value) property.Value {
	if collection.Secret() && !member.IsNull() {
		return member.WithSecret(true)
	}
	return member
}

// Get returns the value under the keys, or null if there is none.
func Get(v property.Value, keys ...string) property.Value {
	for _, key := range keys {
		switch {
		case v.IsComputed():
			return v
		case !v.IsMap():
			return property.Value{}
		}
		v = Within(v, v.AsMap().Get(key))
	}
	return v
}

// Text is "" for anything but known text.
func Text(v property.Value) string {
	if v.IsString() {
		return v.AsString()
	}
	return ""
}

// UnlessEmpty is null for a map or a list with nothing in it.
// The API server drops those from an object, and a refresh would then show a change.
func UnlessEmpty(v property.Value) property.Value {
	if v.IsMap() && v.AsMap().Len() == 0 || v.IsArray() && v.AsArray().Len() == 0 {
		return property.Value{}
	}
	return v
}

// Items returns the items of a list, and none for anything else.
func Items(v property.Value) []property.Value {
	if !v.IsArray() {
		return nil
	}
	items := v.AsArray().AsSlice()
	for i, item := range items {
		items[i] = Within(v, item)
	}
	return items
}

// Edit replaces the value under the keys with what change makes of it, creating the maps on the way.
func Edit(v property.Value, change func(property.Value) property.Value, keys ...string) property.Value {
	if len(keys) == 0 {
		return change(v)
	}
	if v.IsComputed() {
		return v
	}
	var fields property.Map
	if v.IsMap() {
		fields = v.AsMap()
	}
	return property.WithGoValue(v, fields.Set(keys[0], Edit(fields.Get(keys[0]), change, keys[1:]...)))
}

// Set puts a value under the keys.
func Set(v, value property.Value, keys ...string) property.Value {
	return Edit(v, func(property.Value) property.Value { return value }, keys...)
}

// Append adds an item to the end of the list under the keys.
func Append(v, item property.Value, keys ...string) property.Value {
	return Edit(v, func(list property.Value) property.Value {
		switch {
		case list.IsComputed():
			return list
		case list.IsArray():
			return property.WithGoValue(list, list.AsArray().Append(item))
		}
		return List(item)
	}, keys...)
}

// Overlay puts the entries of one map over those of another. Either may be null.
func Overlay(base, over property.Value) property.Value {
	switch {
	case base.IsNull():
		return over
	case over.IsNull():
		return base
	case !base.IsMap() || !over.IsMap():
		return Unknown.WithSecret(base.HasSecrets() || over.HasSecrets())
	}
	fields := base.AsMap().AsMap()
	maps.Insert(fields, over.AsMap().All)
	return property.New(fields).WithSecret(base.Secret() || over.Secret())
}

// MaxExactInt is the largest whole number that a property value holds exactly.
const MaxExactInt = 1<<53 - 1

// Plain returns a value as JSON and YAML encoders take it, with secrets revealed and whole numbers as int64.
// An unknown is left out of a map, and is nil in a list so that the other items keep their places.
func Plain(v property.Value) any {
	switch {
	case v.IsBool():
		return v.AsBool()
	case v.IsString():
		return v.AsString()
	case v.IsNumber():
		if n := v.AsNumber(); n == math.Trunc(n) && math.Abs(n) <= MaxExactInt {
			return int64(n)
		}
		return v.AsNumber()
	case v.IsArray():
		items := make([]any, v.AsArray().Len())
		for i, item := range v.AsArray().All {
			items[i] = Plain(item)
		}
		return items
	case v.IsMap():
		fields := make(map[string]any, v.AsMap().Len())
		for key, value := range v.AsMap().All {
			if plain := Plain(value); plain != nil {
				fields[key] = plain
			}
		}
		return fields
	}
	return nil
}
