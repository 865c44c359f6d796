package convert

import (
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// sharing undoes a rule by which an instance's settings merge over the network's. By the zero one, a map is split
// key by key and any other value is overridden whole.
type sharing struct {
	// whole is for a map that replaces the inherited one.
	whole bool
	// unanimous is for a value that moves up only if no instance would override it.
	unanimous bool
	// key is for a list whose items are matched by this field.
	key    string
	fields map[string]sharing
	// members is for a list's items, and for the entries of a map that fields lacks.
	members *sharing
}

var (
	whole, unanimous = sharing{whole: true}, sharing{unanimous: true}
	// Half of a profile or of a hook may lack a field that Pulumi's types require of the network's template.
	securitySharing  = sharing{fields: map[string]sharing{"seccompProfile": unanimous, "appArmorProfile": unanimous}}
	containerSharing = sharing{key: "name", members: &sharing{fields: map[string]sharing{
		"lifecycle":       unanimous,
		"securityContext": securitySharing,
		"env":             {key: "name", members: &whole},
		"volumeMounts":    {key: "mountPath", members: &whole},
		"livenessProbe":   whole,
		"readinessProbe":  whole,
		"startupProbe":    whole,
	}}}
	nodeSharing = sharing{fields: map[string]sharing{
		"template": {fields: map[string]sharing{"spec": {fields: map[string]sharing{
			"containers":      containerSharing,
			"initContainers":  containerSharing,
			"securityContext": securitySharing,
			"volumes":         {key: "name", members: &whole},
			// Overriding these draws a warning.
			"tolerations": unanimous,
			"affinity":    {members: &unanimous},
		}}}},
		"storage":   {members: &sharing{members: &unanimous, fields: map[string]sharing{"size": whole, "storageClassName": whole, "labels": {}, "annotations": {}}}},
		"lifecycle": {members: &whole},
	}}
)

// split returns what goes on the network, and what each instance then needs to come to its value. Either may be null.
func (r sharing) split(values []property.Value) (shared property.Value, own []property.Value) {
	switch {
	case slices.ContainsFunc(values, property.Value.IsNull):
		// An instance cannot remove what it inherits.
		return property.Value{}, values
	case every(values, func(v property.Value) bool { return v.Equals(values[0]) }):
		return values[0], make([]property.Value, len(values))
	case r.unanimous:
		return property.Value{}, values
	case r.key != "":
		return r.splitList(values)
	case !r.whole && every(values, property.Value.IsMap):
		return r.splitMap(values)
	}
	if usual, count := commonest(values); 2*count > len(values) && (r.whole || !slices.ContainsFunc(values, property.Value.IsMap)) {
		return usual, exceptions(values, usual)
	}
	return property.Value{}, values
}

// commonest finds the value that more than half have. Where there is none, it returns one of the others.
func commonest(values []property.Value) (usual property.Value, count int) {
	lead := 0
	for _, value := range values {
		switch {
		case lead == 0:
			usual, lead = value, 1
		case value.Equals(usual):
			lead++
		default:
			lead--
		}
	}
	return usual, len(slices.DeleteFunc(exceptions(values, usual), func(v property.Value) bool { return !v.IsNull() }))
}

func exceptions(values []property.Value, usual property.Value) []property.Value {
	return each(values, func(v property.Value) property.Value {
		if v.Equals(usual) {
			return property.Value{}
		}
		return v
	})
}

func (r sharing) splitMap(values []property.Value) (shared property.Value, own []property.Value) {
	common, rest := tree.Fields{}, each(values, func(v property.Value) tree.Fields { return v.AsMap().AsMap() })
	for key := range values[0].AsMap().Keys() {
		rule, special := r.fields[key]
		if !special && r.members != nil {
			rule = *r.members
		}
		common[key], own = rule.split(each(rest, func(fields tree.Fields) property.Value { return fields[key] }))
		for i := range rest {
			rest[i][key] = own[i]
		}
	}
	if shared = tree.UnlessEmpty(tree.Map(common)); shared.IsNull() {
		return shared, values
	}
	return shared, each(rest, func(fields tree.Fields) property.Value { return tree.UnlessEmpty(tree.Map(fields)) })
}

// splitList shares only the items that all the lists start with, because an instance's new items go to the end.
func (r sharing) splitList(values []property.Value) (shared property.Value, own []property.Value) {
	lists := each(values, tree.Items)
	keyOf := func(item property.Value) string { return tree.Text(tree.Get(item, r.key)) }
	repeatsAKey := func(list []property.Value) bool {
		return sets.New(each(list, keyOf)...).Len() < len(list)
	}
	if slices.ContainsFunc(lists, repeatsAKey) {
		return property.Value{}, values
	}

	var common []property.Value
	var patches [][]property.Value
	worthwhile := 0
	for at, first := range lists[0] {
		if !every(lists, func(list []property.Value) bool { return at < len(list) && keyOf(list[at]) == keyOf(first) }) {
			break
		}
		items := each(lists, func(list []property.Value) property.Value { return list[at] })
		item, patch := r.members.split(items)
		if item.IsNull() {
			// It holds the place, so that the items after it can be shared.
			item, patch = first, exceptions(items, first)
		} else {
			worthwhile = at + 1
		}
		common, patches = append(common, item), append(patches, patch)
	}
	for i, list := range lists {
		var items []property.Value
		for at, patch := range patches[:worthwhile] {
			if !patch[i].IsNull() {
				items = append(items, tree.Set(patch[i], tree.Get(list[at], r.key), r.key))
			}
		}
		own = append(own, tree.UnlessEmpty(tree.List(append(items, list[worthwhile:]...)...)))
	}
	return tree.UnlessEmpty(tree.List(common[:worthwhile]...)), own
}

// withImageShorthand moves an instance's image of the network's first container out of its template.
func withImageShorthand(shared, own property.Value) property.Value {
	path := []string{"template", "spec", "containers"}
	inherited, patches := tree.Items(tree.Get(shared, path...)), tree.Items(tree.Get(own, path...))
	if len(inherited) == 0 || len(patches) == 0 || !tree.Get(patches[0], "name").Equals(tree.Get(inherited[0], "name")) {
		return own
	}
	own = put(own, tree.Get(patches[0], "image"), "image")
	if patches[0] = without(patches[0], "image"); without(patches[0], "name").IsNull() {
		return withoutItem(own, 0, path...)
	}
	return put(own, tree.List(patches...), path...)
}

// hoistedInputs has what the instances share on the network.
func (c *conversion) hoistedInputs() property.Map {
	shared, own := nodeSharing.split(each(c.sets, func(s *set) property.Value { return s.settings }))
	return c.inputsWith(shared, each(own, func(v property.Value) property.Value { return withImageShorthand(shared, v) }))
}

// flatInputs has each instance say everything itself.
func (c *conversion) flatInputs() property.Map {
	return c.inputsWith(property.Value{}, each(c.sets, func(s *set) property.Value { return s.settings }))
}

func (c *conversion) inputsWith(shared property.Value, own []property.Value) property.Map {
	withoutDefault := func(settings property.Value) property.Value {
		if tree.Get(settings, "replicas").Equals(tree.Int(1)) {
			return without(settings, "replicas")
		}
		return settings
	}
	shared = withoutDefault(shared)
	// Pulumi's types require the list, also where the instances share no container.
	if spec := tree.Get(shared, "template", "spec"); !spec.IsNull() && tree.Get(spec, "containers").IsNull() {
		shared = tree.Set(shared, property.New(property.Array{}), "template", "spec", "containers")
	}
	instances := tree.Fields{}
	for i, s := range c.sets {
		entry := own[i]
		if tree.Get(shared, "replicas").IsNull() {
			entry = withoutDefault(entry)
		}
		if s.name != c.network+"-"+s.instance {
			entry = tree.Set(entry, property.New(s.name), "statefulSetName")
		}
		instances[s.instance] = tree.Overlay(emptyMap, entry)
	}
	required := tree.Map(tree.Fields{"template": emptyMap, "instances": property.New(instances)})
	return tree.Overlay(tree.Overlay(c.inputs, required), shared).AsMap()
}
