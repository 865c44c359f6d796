package checks

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// findHiddenEdits finds the plain values that change beside a secret. The Kubernetes provider hides a whole list
// for one secret in it, so with a secret env value even a new image reads "[secret] => [secret]" in its diff.
// Old values are not shown, since they may have been secrets.
func (c *check) findHiddenEdits() (found finding.List) {
	for _, set := range c.Sets {
		live, leaves := c.Live.Sets[set.Name], c.Instances[set.Name].BesideSecrets
		if live == nil || len(leaves) == 0 || !c.Live.TemplateChanges(set) {
			continue
		}
		before, after := map[string]any{}, map[string]any{}
		flatten("", canonical(&live.Spec.Template), before)
		flatten("", canonical(&set.Spec.Template), after)
		for _, leaf := range leaves {
			if before[leaf.Path] != after[leaf.Path] {
				found = append(found, forecast(finding.EditBesideSecret, facts{Sets: []string{set.Name}, Field: leaf.Path, Want: leaf.Value})...)
			}
		}
	}
	return merged(found)
}

// flatten puts the leaves of some JSON data into a map, by their paths.
func flatten(path string, data any, into map[string]any) {
	switch data := data.(type) {
	case map[string]any:
		for key, child := range data {
			flatten(path+"."+key, child, into)
		}
	case []any:
		for i, child := range data {
			flatten(fmt.Sprintf("%s[%d]", path, i), child, into)
		}
	default:
		into[path] = data
	}
}

func canonical(template *corev1.PodTemplateSpec) map[string]any {
	data, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(template) // A typed object always converts.
	return data
}
