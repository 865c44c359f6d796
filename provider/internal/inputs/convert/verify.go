package convert

import (
	"cmp"
	"errors"
	"reflect"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// verifiedInputs returns inputs that render back to the source: with what is shared moved up, or else with nothing moved.
func (c *conversion) verifiedInputs() (property.Map, error) {
	if inputs := c.hoistedInputs(); c.verify(inputs) == nil {
		return inputs, nil
	}
	// Here each fault lies in one instance, and so can be laid at one object.
	inputs := c.flatInputs()
	return inputs, c.verify(inputs)
}

func (c *conversion) verify(inputs property.Map) error {
	var faults remarks
	network, _, err := settings.ParseNetwork("", inputs)
	if problems, refused := errors.AsType[settings.Problems](err); refused {
		for _, problem := range problems {
			about, path := c.origin(problem.Path)
			faults.add(about, "%s", strings.TrimPrefix(path+": "+problem.Message, ": "))
		}
		return faults.problems()
	} else if err != nil {
		return err
	}

	objects := render.Network(network)
	rendered := map[subject]property.Value{}
	for _, object := range objects.All() {
		rendered[subject{object.Kind, object.Name}] = property.New(object.Body)
	}
	compare := func(about subject, part string, want, got property.Value) {
		if !want.Equals(got) {
			faults.add(about, "no inputs were found that give the same %s: convert the rest without it, and add it by hand", part)
		}
	}
	spreads := map[string]settings.Spread{}
	for _, instance := range network.Instances {
		spreads[instance.StatefulSet] = instance.Spread
	}
	for _, s := range c.sets {
		got := tidied[appsv1.StatefulSet](rendered[s.subject])
		compare(s.subject, "replicas", tree.Int(s.replicas()), tree.Get(got, "spec", "replicas"))
		compare(s.subject, "spread", property.New(true), property.New(spreads[s.name] == s.spread))
		compare(s.subject, "pod template", s.template, c.withoutAdditions(tree.Get(got, "spec", "template"), spreads[s.name]))
		compare(s.subject, "claim templates", storageOf(s.body), storageOf(got))
	}
	if service := c.headless.source; service != nil {
		compare(service.subject, "ports", tree.Get(service.body, "spec", "ports"), tree.Get(tidied[corev1.Service](rendered[service.subject]), "spec", "ports"))
	}
	for _, client := range c.clients {
		got := tree.Get(tidied[corev1.Service](rendered[client.subject]), "spec")
		selector := c.keys.Selector(c.network)
		if _, s := c.perNodeKey(client); s != nil && !tree.Get(got, "selector", c.keys.Instance()).IsNull() {
			selector[c.keys.Instance()] = s.instance
		}
		compare(client.subject, "spec", tree.Set(client.spec, tree.Overlay(tree.Strings(selector), tree.Get(client.spec, "selector")), "selector"), got)
	}
	if len(faults.lines) > 0 {
		return faults.problems()
	}
	return nil
}

func tidied[T any](v property.Value) property.Value {
	return new(tidier).tidy(v, reflect.TypeFor[T](), "")
}

func (c *conversion) withoutAdditions(template property.Value, spread settings.Spread) property.Value {
	dropLast := func(path []string) {
		template = withoutItem(template, len(tree.Items(tree.Get(template, path...)))-1, path...)
	}
	if spread.Hosts != settings.Off {
		dropLast(hostTerms[spread.Hosts])
	}
	if spread.Zones != settings.Off {
		dropLast(zoneConstraints)
	}
	return c.withoutOurLabels(template)
}

func storageOf(set property.Value) (storage property.Value) {
	for _, claim := range claimsOf(set) {
		name, entry, _ := splitClaim(claim)
		storage = tree.Set(storage, entry, name)
	}
	return storage
}

// setPaths has the place in a StatefulSet of each input of an instance.
var setPaths = map[string]string{
	"template": "spec.template", "replicas": "spec.replicas", "storage": "spec.volumeClaimTemplates", "statefulSetName": "metadata.name",
}

// origin leads from a path in flat inputs to the object that it came from, and the path there.
func (c *conversion) origin(path string) (subject, string) {
	under := func(keys ...string) (string, bool) {
		var prefix property.Path
		for _, key := range keys {
			prefix = prefix.AppendKey(key)
		}
		written, _ := prefix.MarshalText() // Any keys can be written.
		rest, found := strings.CutPrefix(path+".", string(written)+".")
		return strings.TrimSuffix(rest, "."), found
	}
	for _, s := range c.sets {
		if rest, found := under("instances", s.instance); found {
			input, _, _ := strings.Cut(rest, ".")
			return s.subject, cmp.Or(setPaths[input], input) + rest[len(input):]
		}
	}
	for _, client := range c.clients {
		if rest, found := under("services", client.key); found {
			return client.subject, rest
		}
	}
	if rest, found := under("headlessService"); found {
		return subject{serviceKind, c.headless.name}, rest
	}
	return subject{setKind, listed(each(c.sets, func(s *set) string { return s.name }))}, path
}
