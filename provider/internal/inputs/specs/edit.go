package specs

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource/urn"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// EditOf takes a network and its rendered StatefulSets.
func EditOf(wanted settings.Network, rendered []render.Object) (checks.Edit, error) {
	edit := checks.Edit{Spec: SpecOf(wanted), Instances: map[string]checks.Instance{}, ExternallyManaged: wanted.ExternallyManaged, EntryPaths: map[string]string{}}
	for i, object := range rendered {
		set, body := &appsv1.StatefulSet{}, property.New(object.Body)
		unknown, err := settings.Decode(body, set)
		if err != nil {
			return checks.Edit{}, fmt.Errorf("StatefulSet %s: %w", object.Name, err)
		}
		spread := wanted.Instances[i].Spread
		instance := checks.Instance{
			Spreads: spread != settings.Spread{}, SpreadsHosts: spread.Hosts != settings.Off,
			HostsRequired: spread.Hosts == settings.Required, ZonesRequired: spread.Zones == settings.Required,
			VolumePaths: map[string]string{}, BesideSecrets: besideSecrets("", tree.Get(body, "spec", "template"), false),
		}
		instance.Template.Raw, _ = json.Marshal(tree.Plain(tree.Get(body, "spec", "template"))) // Decode has done the same.
		for _, path := range unknown {
			text, _ := path.MarshalText() // It fails only on a path that cannot come from a value.
			instance.Unknown = append(instance.Unknown, string(text))
		}
		for _, volume := range wanted.Instances[i].Storage {
			instance.VolumePaths[volume.Name] = volume.Path
		}
		edit.Sets, edit.Instances[set.Name] = append(edit.Sets, set), instance
	}
	for _, replacement := range wanted.Replacements {
		edit.EntryPaths[replacement.Entry] = replacement.Path
	}
	return edit, nil
}

// besideSecrets lists the plain values that are in a list with a secret. inList says that value itself is in such a list.
func besideSecrets(path string, value property.Value, inList bool) (leaves []checks.Leaf) {
	switch {
	case value.Secret() || value.IsComputed() || !inList && !value.HasSecrets():
	case value.IsMap():
		for key, child := range value.AsMap().AllStable {
			leaves = append(leaves, besideSecrets(path+"."+key, child, inList)...)
		}
	case value.IsArray():
		for i, child := range value.AsArray().All {
			leaves = append(leaves, besideSecrets(fmt.Sprintf("%s[%d]", path, i), child, true)...)
		}
	default:
		leaves = append(leaves, checks.Leaf{Path: path, Value: fmt.Sprintf("%#v", tree.Plain(value))})
	}
	return leaves
}

// KindsOf returns the Kubernetes kinds that the resources with these URNs may create or change, as far as a check cares.
func KindsOf(urns []string) (kinds []string) {
	for _, text := range urns {
		token := string(urn.URN(text).Type())
		kind, isCore := strings.CutPrefix(strings.Replace(token, ":policy/v1:", ":core/v1:", 1), "kubernetes:core/v1:")
		if !isCore {
			kind = "StorageClass" // A chart or a cloud's add-on may bring one, or a snapshot.
		}
		kinds = append(kinds, kind)
	}
	return kinds
}

func servicesOf(rendered []render.Object) (services []*corev1.Service, err error) {
	for _, object := range rendered {
		service, spec := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Name: object.Name}}, object.Body.Get("spec")
		if tree.Get(spec, "selector").HasComputed() || tree.Get(spec, "ports").HasComputed() {
			continue
		}
		if _, err := settings.Decode(spec, &service.Spec); err != nil {
			return nil, fmt.Errorf("the spec of Service %s: %w", object.Name, err)
		}
		services = append(services, service)
	}
	return services, nil
}
