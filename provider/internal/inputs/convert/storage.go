package convert

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// claimPaths leads from each field of storage to its place in a claim template.
var claimPaths = map[string][]string{
	"size":             {"spec", "resources", "requests", "storage"},
	"storageClassName": {"spec", "storageClassName"},
	"accessModes":      {"spec", "accessModes"},
	"volumeMode":       {"spec", "volumeMode"},
	"selector":         {"spec", "selector"},
	"dataSource":       {"spec", "dataSource"},
	"labels":           {"metadata", "labels"},
	"annotations":      {"metadata", "annotations"},
}

var defaultAccessModes = tree.List(property.New(string(corev1.ReadWriteOnce)))

func claimsOf(set property.Value) []property.Value {
	return tree.Items(tree.Get(set, "spec", "volumeClaimTemplates"))
}

// splitClaim returns a claim template's name, its entry of storage, and what that entry has no field for.
func splitClaim(claim property.Value) (name string, entry, rest property.Value) {
	name, entry, rest = tree.Text(tree.Get(claim, "metadata", "name")), emptyMap, without(claim, "apiVersion", "kind", "status")
	if tree.Get(claim, "spec", "dataSourceRef").Equals(tree.Get(claim, "spec", "dataSource")) {
		rest = put(rest, property.Value{}, "spec", "dataSourceRef")
	}
	for field, path := range claimPaths {
		if value := tree.Get(claim, path...); field != "accessModes" || !value.Equals(defaultAccessModes) {
			entry = put(entry, value, field)
		}
		rest = put(rest, property.Value{}, path...)
	}
	// The controller names each claim, and puts it in its pod's namespace.
	return name, entry, put(rest, without(tree.Get(rest, "metadata"), "name", "namespace", "creationTimestamp"), "metadata")
}

func (c *conversion) carryStorage(s *set) {
	for _, claim := range claimsOf(s.body) {
		name, entry, rest := splitClaim(claim)
		if !tree.Get(s.settings, "storage", name).IsNull() {
			c.faults.add(s.subject, "has two claim templates named %q: remove one", name)
		}
		if tree.Get(claim, "spec", "accessModes").IsNull() {
			c.notes.add(s.subject, "the claim template %s has no accessModes, and gets ReadWriteOnce: set storage.%[1]s.accessModes for another", name)
		}
		s.settings = tree.Set(s.settings, entry, "storage", name)
		c.noteLeftOver(s.subject, "spec.volumeClaimTemplates["+name+"]", rest)
	}
}
