package settings

import (
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// rule says how an instance's value goes over the network's. By the zero rule maps merge and all else replaces.
type rule struct {
	// whole makes a map replace.
	whole bool
	// key makes a list merge: items with equal values in this field are merged by the item rule.
	key    string
	item   *rule
	fields map[string]rule
}

var (
	replaceWhole  = rule{whole: true}
	containerRule = rule{fields: map[string]rule{
		"env":            {key: "name", item: &replaceWhole},
		"volumeMounts":   {key: "mountPath", item: &replaceWhole},
		"livenessProbe":  replaceWhole,
		"readinessProbe": replaceWhole,
		"startupProbe":   replaceWhole,
	}}
	templateRule = rule{fields: map[string]rule{"spec": {fields: map[string]rule{
		"containers":     {key: "name", item: &containerRule},
		"initContainers": {key: "name", item: &containerRule},
		"volumes":        {key: "name", item: &replaceWhole},
	}}}}
)

func (r rule) replaces(over property.Value) bool {
	return r.whole || !over.IsMap() && r.key == ""
}

func (r rule) merge(base, over property.Value) property.Value {
	switch {
	case over.IsNull():
		return base
	case base.IsNull(), r.replaces(over):
		return over
	}
	merged := tree.Unknown
	switch {
	case base.IsMap() && over.IsMap():
		fields := base.AsMap().AsMap()
		for key, value := range over.AsMap().All {
			fields[key] = r.fields[key].merge(fields[key], value)
		}
		merged = property.New(fields)
	case base.IsArray() && over.IsArray():
		merged = r.mergeItems(base.AsArray(), over.AsArray())
	}
	return merged.WithSecret(base.Secret() || over.Secret())
}

func (r rule) mergeItems(base, over property.Array) property.Value {
	places, known := r.places(base, over)
	if !known {
		return tree.Unknown
	}
	items := base.AsSlice()
	for i, item := range over.All {
		if places[i] < base.Len() {
			items[places[i]] = r.item.merge(items[places[i]], item)
		} else {
			items = append(items, item)
		}
	}
	return tree.List(items...)
}

// places returns the index that each item of over has in the merged list. It cannot while a key is unknown.
func (r rule) places(base, over property.Array) (places []int, known bool) {
	unknownKey := func(item property.Value) bool { return tree.Get(item, r.key).IsComputed() }
	if base.Len() > 0 && over.Len() > 0 && slices.ContainsFunc(append(base.AsSlice(), over.AsSlice()...), unknownKey) {
		return nil, false
	}
	unmatched := map[string]int{}
	for i, item := range base.All {
		if key := tree.Get(item, r.key); key.IsString() {
			unmatched[key.AsString()] = i
		}
	}
	end := base.Len()
	for _, item := range over.All {
		key := tree.Text(tree.Get(item, r.key))
		// A repeated key matches once, so that the repetition reaches validation.
		place, matched := unmatched[key]
		delete(unmatched, key)
		if !matched {
			place = end
			end++
		}
		places = append(places, place)
	}
	return places, true
}

var firstImage = property.Path{}.AppendKey("spec").AppendKey("containers").AppendIndex(0).AppendKey("image")

// writtenAt leads from a path in a merged template to where the user wrote that value.
// A value that nobody wrote belongs to the network, unless only the instance wrote what surrounds it.
func writtenAt(path property.Path, shared, own layer) property.Path {
	if path == firstImage && !own.image.IsNull() {
		return own.image.path
	}
	base, over, r := shared.template, own.template, templateRule
	inherited := true
	for segment := range path.Segments {
		switch segment := segment.(type) {
		case property.KeySegment:
			base, over, r = base.field(segment.Key()), over.field(segment.Key()), r.fields[segment.Key()]
		case property.IndexSegment:
			base, over, r = r.descend(base, over, segment.Index())
		}
		if !over.IsNull() && (base.IsNull() || r.replaces(over.Value)) {
			inherited, base.Value = false, property.Value{}
		}
	}
	switch {
	case !inherited:
		return over.path
	case path == firstImage && !shared.image.IsNull():
		return shared.image.path
	}
	return base.path
}

// descend returns the two sources of one item of a merged list.
func (r rule) descend(base, over input, index int) (input, input, rule) {
	own := index
	if r.key != "" && base.IsArray() && over.IsArray() {
		places, _ := r.places(base.AsArray(), over.AsArray())
		own = slices.Index(places, index)
	}
	if r.item == nil {
		return base.item(index), over.item(own), rule{}
	}
	return base.item(index), over.item(own), *r.item
}

// warnOfDroppedPlacement warns where an instance's list replaces one that kept the network's nodes on the right hosts.
func warnOfDroppedPlacement(shared, own input) {
	if own.IsNull() {
		return
	}
	tolerations := own.field("spec", "tolerations")
	for _, toleration := range shared.field("spec", "tolerations").items() {
		if tolerations.IsArray() && !mayContain(tolerations, toleration) {
			tolerations.warn("replaces the network's list, and so drops %s: repeat that toleration here to keep it", toleration.where())
		}
	}

	// Terms are alternatives, so each of the instance's must be at least as narrow as one of the network's.
	inherited := requiredNodeTerms(shared)
	for _, term := range requiredNodeTerms(own).items() {
		narrows := func(other input) bool {
			return mayContainAll(term.field("matchExpressions"), other.field("matchExpressions")) &&
				mayContainAll(term.field("matchFields"), other.field("matchFields"))
		}
		if inherited.filled() && !slices.ContainsFunc(inherited.items(), narrows) {
			requiredNodeTerms(own).warn("replaces the network's required node affinity: repeat its expressions in each term to keep them")
		}
	}
}

func mayContain(list, item input) bool {
	return list.HasComputed() || item.HasComputed() || slices.ContainsFunc(list.items(), func(other input) bool {
		return reflect.DeepEqual(tree.Plain(other.Value), tree.Plain(item.Value))
	})
}

func mayContainAll(list, items input) bool {
	return !slices.ContainsFunc(items.items(), func(item input) bool { return !mayContain(list, item) })
}
