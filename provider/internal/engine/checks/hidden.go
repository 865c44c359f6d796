package checks

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// describeHiddenEdits shows the plain values that change beside a secret. The Kubernetes provider hides a whole list
// for one secret in it, so with a secret env value even a new image reads "[secret] => [secret]" in its diff.
// Old values are not shown, since they may have been secrets.
func (c *check) describeHiddenEdits() {
	var edits []string
	where := map[string][]string{}
	for i, set := range c.sets {
		live, template := c.Live.Sets[set.Name], tree.Get(property.New(c.rendered[i].Body), "spec", "template")
		if live == nil || !c.Live.TemplateChanges(set) || !template.HasSecrets() {
			continue
		}
		for _, edit := range hiddenEdits("", template, canonical(&live.Spec.Template), canonical(&set.Spec.Template), false) {
			if where[edit] == nil {
				edits = append(edits, edit)
			}
			where[edit] = append(where[edit], set.Name)
		}
	}
	for _, edit := range edits {
		c.Plan = append(c.Plan, fmt.Sprintf("template%s in %s.", edit, report.List(where[edit])))
	}
}

// hiddenEdits walks a template beside the canonical forms of its old and new self, which are plain JSON data.
func hiddenEdits(path string, value property.Value, before, after any, hidden bool) (edits []string) {
	switch {
	case value.Secret() || value.IsComputed():
	case value.IsMap():
		olds, _ := before.(map[string]any)
		news, _ := after.(map[string]any)
		for key, child := range value.AsMap().AllStable {
			edits = append(edits, hiddenEdits(path+"."+key, child, olds[key], news[key], hidden)...)
		}
	case value.IsArray():
		hidden = hidden || value.HasSecrets()
		for i, child := range value.AsArray().All {
			edits = append(edits, hiddenEdits(fmt.Sprintf("%s[%d]", path, i), child, itemOf(before, i), itemOf(after, i), hidden)...)
		}
	case hidden && before != after:
		edits = append(edits, fmt.Sprintf("%s is now %#v", path, tree.Plain(value)))
	}
	return edits
}

func itemOf(list any, index int) any {
	if items, _ := list.([]any); index < len(items) {
		return items[index]
	}
	return nil
}

func canonical(template *corev1.PodTemplateSpec) map[string]any {
	data, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(template) // A typed object always converts.
	return data
}
