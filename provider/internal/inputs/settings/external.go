package settings

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// guardedField is a part of a StatefulSet or a Deployment that the component cannot give away, and what it needs it for.
type guardedField struct{ path, purpose string }

func guardedFields(network Network) []guardedField {
	fields := []guardedField{
		{"spec.selector", "find its nodes"},
		{"spec.serviceName", "give nodes their addresses"},
		{"spec.ordinals", "give nodes their names"},
		{"spec.podManagementPolicy", "start nodes together"},
		{"spec.updateStrategy", "pace restarts"},
		{"spec.volumeClaimTemplates", "keep the claims"},
		{"spec.persistentVolumeClaimRetentionPolicy", "keep the claims"},
		{"metadata.name", "find its objects"},
		{"metadata.namespace", "find its objects"},
		{"metadata.annotations." + naming.DigestAnnotation, "predict restarts"},
		{"metadata.annotations." + lifecycle.Annotation, "keep the lifecycle steps"},
	}
	for _, label := range network.Keys.All() {
		fields = append(fields,
			guardedField{"metadata.labels." + label, "find its objects"},
			guardedField{"spec.template.metadata.labels." + label, "find its nodes"})
	}
	var spread Spread
	for _, instance := range network.Instances {
		spread = Spread{Hosts: max(spread.Hosts, instance.Spread.Hosts), Zones: max(spread.Zones, instance.Spread.Zones)}
	}
	if slices.ContainsFunc(network.Instances, func(i Instance) bool { return len(i.Files) > 0 }) {
		fields = append(fields, guardedField{"spec.template.spec.volumes", "mount files"})
	}
	return append(fields, spreadFields(spread)...)
}

func guardedInDeployment(spread Spread) []guardedField {
	return append(spreadFields(spread),
		guardedField{"spec.selector", "find its pods"},
		guardedField{"spec.template.metadata.labels." + naming.DeploymentLabel, "find its pods"},
		guardedField{"metadata.name", "find its objects"},
		guardedField{"metadata.namespace", "find its objects"},
		guardedField{"metadata.labels." + naming.DeploymentLabel, "find its objects"})
}

func spreadFields(spread Spread) (fields []guardedField) {
	if spread.Hosts != Off {
		fields = append(fields, guardedField{"spec.template.spec.affinity.podAntiAffinity", "spread over hosts"})
	}
	if spread.Zones != Off {
		fields = append(fields, guardedField{"spec.template.spec.topologySpreadConstraints", "spread over zones"})
	}
	return fields
}

// readExternallyManaged takes paths in a Workload.
func readExternallyManaged[Workload any](in input, guarded []guardedField) []string {
	var paths []string
	for _, item := range in.texts() {
		keys, ok := dottedKeys(item.text())
		if !ok {
			item.fail("%s is not a plain dotted path such as spec.replicas, the only kind that the Kubernetes provider "+
				"leaves alone: name the whole list or map", item)
			continue
		}
		path := strings.Join(keys, ".")
		overlaps := func(f guardedField) bool {
			return strings.HasPrefix(path+".", f.path+".") || strings.HasPrefix(f.path, path+".")
		}
		if i := slices.IndexFunc(guarded, overlaps); i >= 0 {
			item.fail("%s would give away %s, which the component needs to %s: name a field outside it",
				item, guarded[i].path, guarded[i].purpose)
			continue
		}
		checkWorkloadPath(item, keys, reflect.TypeFor[Workload]())
		if !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}

// dottedKeys accepts what the Kubernetes provider can follow: it prints a parsed path and splits it at each dot.
func dottedKeys(text string) ([]string, bool) {
	var path property.Path
	if path.UnmarshalText([]byte(text)) != nil {
		return nil, false
	}
	var keys []string
	var parsed resource.PropertyPath
	for segment := range path.Segments {
		key, ok := segment.(property.KeySegment)
		if !ok {
			return nil, false
		}
		keys, parsed = append(keys, key.Key()), append(parsed, key.Key())
	}
	return keys, parsed.String() == strings.Join(keys, ".")
}

func checkWorkloadPath(item input, keys []string, t reflect.Type) {
	kind := t.Name()
	if keys[0] != "spec" && keys[0] != "metadata" {
		item.fail("%s is not under a %s's spec or metadata: write the whole path, such as spec.replicas", item, kind)
		return
	}
	for _, key := range keys {
		switch t = pointee(t); t.Kind() {
		case reflect.Map:
			t = t.Elem()
		case reflect.Struct:
			fields := JSONFields(t)
			if t = fields[key].Type; t == nil {
				near := item.with(property.WithGoValue(item.Value, key)).suggestion(slices.Sorted(maps.Keys(fields)))
				item.fail("%s is not a field of a %s%s", item, kind, near)
				return
			}
		default:
			item.fail("%s leads into a list or a single value: end the path there", item)
			return
		}
	}
}

// ScaledByOthers says whether externallyManaged gives the count of nodes away.
func (n Network) ScaledByOthers() bool { return slices.Contains(n.ExternallyManaged, "spec.replicas") }

// ScaledByOthers says whether externallyManaged gives the count of pods away.
func (d Deployment) ScaledByOthers() bool {
	return slices.Contains(d.ExternallyManaged, "spec.replicas")
}
