package settings

import "github.com/pulumi/pulumi/sdk/v3/go/property"

// Small inputs can come to gigabytes, because each instance copies the template and each node may copy a Service.
const (
	maxRenderedBytes = 128 << 20
	// valueBytes is about what a value takes besides its text.
	valueBytes = 32
)

// size measures a property value.
type size struct{ values, text int64 }

func sizeOf(v property.Value) size {
	s := size{values: 1}
	add := func(key string, member property.Value) {
		m := sizeOf(member)
		s.values, s.text = s.values+m.values, s.text+m.text+int64(len(key))
	}
	switch {
	case v.IsString():
		s.text = int64(len(v.AsString()))
	case v.IsArray():
		for _, item := range v.AsArray().All {
			add("", item)
		}
	case v.IsMap():
		for key, field := range v.AsMap().All {
			add(key, field)
		}
	}
	return s
}

func (s size) bytes() int64 { return s.values*valueBytes + s.text }

// fitsInMemory estimates the size of a network's objects before any is made, and refuses if it is too large.
func fitsInMemory(in input, network Network, entries []input) bool {
	bytesOf := func(in input) int64 { return sizeOf(in.Value).bytes() }
	metadata := bytesOf(in.field("labels")) + bytesOf(in.field("annotations"))
	// Instances share the text of the files that they inherit unchanged.
	files := sizeOf(in.field("files").Value).values * valueBytes
	total := int64(len(entries)) * (bytesOf(in.field("template")) + bytesOf(in.field("storage")) + bytesOf(in.field("lifecycle")) + files + metadata)
	for _, entry := range entries {
		for name := range entry.field("files").fields() {
			total += bytesOf(in.field("files", name)) + metadata
		}
	}
	for _, service := range in.field("services").fields() {
		copies := 1
		if service.field("perNode").isTrue() {
			selected := Network{Instances: network.behind(Service{Instance: service.field("instance").text()})}
			copies = min(selected.NodeCount(), MaxNodes)
		}
		total += int64(copies) * (bytesOf(service) + metadata)
	}
	if total > maxRenderedBytes {
		in.field("instances").fail("with the settings that each inherits, the objects come to about %d MiB, and the limit is %d: "+
			"use fewer instances with more replicas, or move large content to files that no instance changes", total>>20, maxRenderedBytes>>20)
	}
	return total <= maxRenderedBytes
}
