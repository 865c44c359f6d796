package settings

import (
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// as checks that a value has the shape of the Go type T, and returns it without nulls and dependencies.
// A part with the wrong shape is refused and becomes unknown, so that no later check trips over it.
func as[T any](in input) input {
	return in.with(conform(in, reflect.TypeFor[T]()))
}

func conform(in input, t reflect.Type) property.Value {
	in.Value = in.WithDependencies(nil)
	if in.IsNull() {
		return property.Value{}
	}
	if in.IsComputed() {
		return in.Value
	}
	t = pointee(t)
	if !fits(in, t) {
		return tree.Unknown
	}
	switch {
	case t == reflect.TypeFor[intstr.IntOrString]():
		return AsPort(in.Value)
	case t == reflect.TypeFor[metav1.FieldsV1]():
		return passOn(in, 0)
	case in.IsArray():
		return mapItems(in, func(item input) property.Value {
			if item.IsNull() {
				item.fail("is null: remove it from the list")
				return tree.Unknown
			}
			return conform(item, t.Elem())
		})
	case in.IsMap() && t.Kind() == reflect.Map:
		fields := tree.Fields{}
		for key, value := range in.entries() {
			fields[key.text()] = conform(value, t.Elem())
		}
		return rebuild(in, fields)
	case in.IsMap():
		return conformStruct(in, JSONFields(t))
	}
	return in.Value
}

func conformStruct(in input, known map[string]reflect.StructField) property.Value {
	fields := tree.Fields{}
	for name, field := range in.fields() {
		if declared, ok := known[name]; ok {
			fields[name] = conform(field, declared.Type)
			continue
		}
		field.warn("is not a field that this plugin knows, so it is passed on unchecked%s",
			field.with(property.New(name)).suggestion(slices.Sorted(maps.Keys(known))))
		fields[name] = passOn(field, 0)
	}
	return rebuild(in, fields)
}

// passOn checks a field that is newer than our libraries, which need only be JSON.
func passOn(in input, depth int) property.Value {
	in.Value = in.WithDependencies(nil)
	switch {
	case depth > MaxDepth:
		in.fail("is nested more than %d levels deep", MaxDepth)
		return tree.Unknown
	case in.IsArray():
		return mapItems(in, func(item input) property.Value { return passOn(in.with(item.Value), depth+1) })
	case in.IsMap():
		fields := tree.Fields{}
		for key, value := range in.AsMap().AllStable {
			fields[key] = passOn(in.with(value), depth+1)
		}
		return rebuild(in, fields)
	case in.IsAsset(), in.IsArchive(), in.IsResourceReference():
		in.fail("holds an asset, an archive or a resource, which Kubernetes cannot take: pass text")
		return tree.Unknown
	case in.IsNumber() && (math.IsNaN(in.AsNumber()) || math.IsInf(in.AsNumber(), 0)):
		in.fail("holds a number that is not finite")
		return tree.Unknown
	}
	return in.Value
}

func mapItems(in input, change func(input) property.Value) property.Value {
	var items []property.Value
	for _, item := range in.items() {
		items = append(items, member(in, change(item)))
	}
	return tree.List(items...).WithSecret(in.Secret())
}

func rebuild(in input, fields tree.Fields) property.Value {
	for key, value := range fields {
		fields[key] = member(in, value)
	}
	return tree.Map(fields).WithSecret(in.Secret())
}

// member drops the mark that a value took from a secret collection, or the state would encrypt it once for each level.
func member(collection input, v property.Value) property.Value {
	return v.WithSecret(v.Secret() && !collection.Secret())
}

// fits refuses a known value whose outermost shape is not that of the type.
func fits(in input, t reflect.Type) bool {
	expect := func(ok bool, what string) bool {
		if !ok {
			in.fail("must be %s, not %s", what, in)
		}
		return ok
	}
	whole := func(limit float64) bool {
		return in.IsNumber() && in.AsNumber() == math.Trunc(in.AsNumber()) && math.Abs(in.AsNumber()) <= limit
	}
	switch t {
	case reflect.TypeFor[resource.Quantity]():
		return checkQuantity(in)
	case reflect.TypeFor[intstr.IntOrString]():
		return expect(in.IsString() || whole(math.MaxInt32), "a whole number or text")
	case reflect.TypeFor[metav1.Time]():
		_, err := time.Parse(time.RFC3339, in.text())
		return expect(err == nil, "a time such as 2026-01-31T12:00:00Z")
	}
	switch t.Kind() {
	case reflect.String:
		if in.IsNumber() || in.IsBool() {
			in.fail("must be text, not %s: put it in quotes", in)
			return false
		}
		return expect(in.IsString(), "text")
	case reflect.Bool:
		return expect(in.IsBool(), "true or false")
	case reflect.Int32:
		return expect(whole(math.MaxFloat64), "a whole number") && expect(whole(math.MaxInt32), "a 32-bit number")
	case reflect.Int64:
		return expect(whole(math.MaxFloat64), "a whole number") && expect(whole(tree.MaxExactInt), "a 53-bit number")
	case reflect.Slice:
		return expect(in.IsArray(), "a list")
	}
	return expect(in.IsMap(), "a map")
}

func pointee(t reflect.Type) reflect.Type {
	if t.Kind() == reflect.Pointer {
		return t.Elem()
	}
	return t
}

var jsonFieldsByType sync.Map

// JSONFields returns the fields of a Kubernetes struct, inlined ones included, by their names in JSON.
func JSONFields(t reflect.Type) map[string]reflect.StructField {
	if fields, ok := jsonFieldsByType.Load(t); ok {
		return fields.(map[string]reflect.StructField)
	}
	fields := map[string]reflect.StructField{}
	for field := range t.Fields() {
		switch name, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case name == "" && field.Anonymous:
			maps.Copy(fields, JSONFields(field.Type))
		case name != "" && name != "-":
			fields[name] = field
		}
	}
	jsonFieldsByType.Store(t, fields)
	return fields
}
