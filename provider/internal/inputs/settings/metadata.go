package settings

import (
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

func checkLabels(labels input) {
	for key, value := range labels.entries() {
		key.valid("label key", validation.IsQualifiedName)
		value.valid("label value", validation.IsValidLabelValue)
	}
}

func checkAnnotations(annotations input) {
	size := 0
	for key, value := range annotations.entries() {
		key.valid("annotation key", func(key string) []string { return validation.IsQualifiedName(strings.ToLower(key)) })
		size += len(key.text()) + len(value.text())
	}
	if size > apivalidation.TotalAnnotationSizeLimitB {
		annotations.fail("comes to %d bytes, and Kubernetes allows 256 KiB: move the content to files", size)
	}
}

// checkReserved refuses labels that contradict ours. One of ours is empty only after a fault that is already reported.
func checkReserved(labels input, ours map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(ours)) {
		if label := labels.field(key); label.IsString() && ours[key] != "" && label.text() != ours[key] {
			advice := "remove it, or use another key"
			if slices.Contains(naming.Plain.All(), key) {
				advice = "remove it, or if the network is new, set prefixLabels to true"
			}
			label.fail("is set by the component, which selects its pods by it, and cannot be %s: %s", label, advice)
		}
	}
	// The commands tell the kind of a network's labels by this key.
	if label := labels.field(naming.Prefixed.Network()); label.IsString() && ours[naming.Plain.Network()] != "" {
		label.fail("is the label of a network with prefixLabels, and this one has none: use another key")
	}
}

func readOwnLabels(in input, network Network) property.Value {
	in = as[map[string]string](in)
	checkLabels(in)
	checkReserved(in, network.Selector())
	for _, instance := range network.Instances {
		checkReserved(in, map[string]string{network.Keys.Instance(): instance.Name})
	}
	return in.Value
}

// readObjectAnnotations refuses the annotations that the component itself keeps on its objects.
func readObjectAnnotations(in input) input {
	in = as[map[string]string](in)
	checkAnnotations(in)
	for _, key := range []string{naming.DigestAnnotation, naming.JournalAnnotation, naming.HolderAnnotation, naming.SettingsAnnotation, naming.RecreatingAnnotation, naming.RecreatedAnnotation, naming.VolumesAnnotation, naming.DetailsAnnotation, lifecycle.Annotation} {
		if own := in.field(key); own.IsString() {
			own.fail("is set by the component: remove it")
		}
	}
	if released := in.field(naming.ReleasedAnnotation); released.IsString() {
		released.fail("would let any other stack take the object over: remove it")
	}
	return in
}

func readOwnAnnotations(in input, network Network) property.Value {
	in = readObjectAnnotations(in)
	if skip := in.field(naming.SkipAwaitAnnotation); skip.IsString() && skip.text() != "true" && network.Guarded() {
		skip.fail("must stay true, because the guarded rollout does the waiting: remove it")
	}
	return in.Value
}
