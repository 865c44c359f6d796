package component

import (
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// fileEditsShown bounds a preview's requests, and its length, where every instance has files of its own.
const fileEditsShown = 10

// fileEdit is a volume of files that gets another object. Old is empty unless both are ConfigMaps.
type fileEdit struct{ volume, old, wanted string }

// describeFileEdits is for a preview. Pulumi shows such an edit only as one object created and another deleted.
func (n *nodeNetwork) describeFileEdits(ctx context.Context) {
	var edits []fileEdit
	sets, content := map[fileEdit][]string{}, map[fileEdit]settings.Files{}
	for i, instance := range n.settings.Instances {
		for _, files := range instance.Files {
			old, wanted := sourceOf(n.found.Live.Sets[instance.StatefulSet], files.Name), sourceOf(n.found.Applied[i], files.Name)
			if old.Name == "" || old == wanted || files.Data.HasComputed() {
				continue
			}
			edit := fileEdit{volume: files.Name}
			if old.Kind == "ConfigMap" && !files.Secret {
				edit.old, edit.wanted = old.Name, wanted.Name
			}
			if sets[edit] == nil {
				edits, content[edit] = append(edits, edit), files
			}
			sets[edit] = append(sets[edit], instance.StatefulSet)
		}
	}
	for _, edit := range edits[:min(len(edits), fileEditsShown)] {
		text, err := n.linesOf(ctx, edit, content[edit].Data)
		if err != nil {
			text = fmt.Sprintf(". The old content cannot be read: %v.", err)
		}
		n.add(finding.Forecast, fmt.Sprintf("files.%s changes in %s%s", edit.volume, report.List(sets[edit]), text))
	}
	if more := len(edits) - fileEditsShown; more > 0 {
		n.add(finding.Forecast, fmt.Sprintf("Not shown: %s of files.", report.Count(more, "more edit")))
	}
}

func (n *nodeNetwork) linesOf(ctx context.Context, edit fileEdit, data property.Value) (string, error) {
	if edit.old == "" {
		return ". Its content is or was secret, and is not shown.", nil
	}
	live, err := n.client.Object(ctx, n.found.Live.Namespace, drift.Ref{Kind: "ConfigMap", Name: edit.old})
	if live == nil {
		return ".", err
	}
	old, _, err := unstructured.NestedStringMap(live.Object, "data")
	if err != nil {
		return "", err
	}
	var wanted map[string]string
	_, err = settings.Decode(data, &wanted)
	return ":\n" + report.FileEdits(old, wanted), err
}

// sourceOf names the object behind a volume of a StatefulSet, which may be nil.
func sourceOf(set *appsv1.StatefulSet, name string) drift.Ref {
	if set == nil {
		return drift.Ref{}
	}
	volumes := set.Spec.Template.Spec.Volumes
	switch at := slices.IndexFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == name }); {
	case at < 0:
	case volumes[at].ConfigMap != nil:
		return drift.Ref{Kind: "ConfigMap", Name: volumes[at].ConfigMap.Name}
	case volumes[at].Secret != nil:
		return drift.Ref{Kind: "Secret", Name: volumes[at].Secret.SecretName}
	}
	return drift.Ref{}
}
