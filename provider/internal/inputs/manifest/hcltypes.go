package manifest

import (
	"slices"
	"strings"
)

// hclType is the one type that several values are to be written with.
type hclType struct {
	kind hclKind
	// like is set if they all have its type already.
	like *hclValue
	// keys and fields are an object's, and element is a list's or a map's.
	keys    []string
	fields  map[string]*hclType
	element *hclType
}

// isPadded says whether a value has to be written otherwise than as it is. For a scalar that means as text: a port is a number or a name.
func (t *hclType) isPadded() bool { return t != nil && t.like == nil }

// commonType is nil for no values. The schema gives those in one place one kind.
func commonType(values []*hclValue) *hclType {
	if len(values) == 0 {
		return nil
	}
	t := &hclType{kind: values[0].kind}
	if !slices.ContainsFunc(values, func(v *hclValue) bool { return !haveOneType(v, values[0]) }) {
		t.like = values[0]
		return t
	}
	var members []*hclValue
	byKey := map[string][]*hclValue{}
	for _, v := range values {
		members = append(members, v.members...)
		for i, key := range v.keys {
			if byKey[key] == nil {
				t.keys = append(t.keys, key)
			}
			byKey[key] = append(byKey[key], v.members[i])
		}
	}
	if t.kind != hclObject {
		t.element = commonType(members)
		return t
	}
	t.fields = map[string]*hclType{}
	for key, values := range byKey {
		t.fields[key] = commonType(values)
	}
	return t
}

func haveOneType(a, b *hclValue) bool {
	return a.kind == b.kind && a.scalar.IsString() == b.scalar.IsString() && a.scalar.IsBool() == b.scalar.IsBool() &&
		slices.Equal(a.keys, b.keys) && slices.EqualFunc(a.members, b.members, haveOneType)
}

// sample writes some value of the type, on one line.
func (t *hclType) sample() string {
	switch {
	case t.like != nil:
		return t.like.sample()
	case t.kind == hclList:
		return "tolist([" + t.element.sample() + "])"
	case t.kind == hclMap:
		return "tomap({ key = " + t.element.sample() + " })"
	case t.kind == hclScalar:
		return `""`
	}
	var fields []string
	for _, key := range t.keys {
		fields = append(fields, keyText(key)+" = "+t.fields[key].sample())
	}
	return "{ " + strings.Join(fields, ", ") + " }"
}

func (v *hclValue) sample() string {
	var members []string
	for i, member := range v.members {
		if members = append(members, member.sample()); v.kind != hclList {
			members[i] = keyText(v.keys[i]) + " = " + members[i]
		}
	}
	switch {
	case v.kind == hclList:
		return "[" + strings.Join(members, ", ") + "]"
	case v.kind != hclScalar:
		return "{ " + strings.Join(members, ", ") + " }"
	case v.scalar.IsString():
		return `""`
	case v.scalar.IsBool():
		return "false"
	}
	return "0"
}
