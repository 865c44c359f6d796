package settings

import (
	"iter"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
)

// This file reads the plain inputs: those that decide which objects exist, and so must be known in preview.

// known refuses an unknown value, and reads it as unset from then on.
func (in input) known() input {
	if in.IsComputed() {
		in.fail("is not known yet, but decides what is created: pass a plain value, not an output of another resource")
		return in.with(property.Value{})
	}
	return in
}

// plain returns a known value of type T, or null.
func plain[T any](in input) input {
	if in = as[T](in.known()); in.IsComputed() {
		return in.with(property.Value{})
	}
	return in
}

func (in input) flag(unset bool) bool {
	if in = plain[bool](in); in.IsNull() {
		return unset
	}
	return in.AsBool()
}

func (in input) count(unset, least int) int {
	in = plain[int32](in)
	in.atLeast(least)
	if in.IsNull() || in.AsNumber() < float64(least) {
		return unset
	}
	return int(in.AsNumber())
}

// choice reads one of the allowed words, of which the first is the default.
func choice[T ~string](in input, allowed ...T) T {
	words := make([]string, len(allowed))
	for i, word := range allowed {
		words[i] = string(word)
	}
	in = plain[string](in)
	in.oneOf(words...)
	return allowed[max(0, slices.Index(words, in.text()))]
}

func (in input) texts() []input {
	var texts []input
	for _, item := range as[[]string](in.known()).items() {
		if item.IsString() {
			texts = append(texts, item)
		}
	}
	for _, item := range in.items() {
		item.known()
	}
	return texts
}

// plainMap returns a known map, or null.
func (in input) plainMap() input {
	if in = in.known(); !in.IsNull() && !in.IsMap() {
		in.fail("must be a map, not %s", in)
		return in.with(property.Value{})
	}
	return in
}

// object returns a known map, or null, and refuses each field that is not among the names.
func (in input) object(names []string) input {
	in = in.plainMap()
	for name, field := range in.fields() {
		if slices.Contains(names, name) {
			continue
		}
		if near := nearest(name, names); near != "" {
			field.fail("is not an input; did you mean %q?", near)
		} else {
			field.fail("is not an input here: use %s", strings.Join(names, ", "))
		}
	}
	return in
}

// named yields the entries of a map whose keys become part of object names.
func (in input) named(names []string) iter.Seq2[string, input] {
	return func(yield func(string, input) bool) {
		for name, entry := range in.plainMap().fields() {
			entry.with(property.New(name)).valid("name", dnsLabel)
			if entry = entry.object(names); entry.IsMap() && !yield(name, entry) {
				return
			}
		}
	}
}
