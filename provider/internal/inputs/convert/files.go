package convert

import (
	"encoding/base64"
	"regexp"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

var contentName = regexp.MustCompile(`^(.+)-[0-9a-f]{16}$`)

// carryFiles turns the volumes that a network's files added back into that input. They are the last of the list.
func (c *conversion) carryFiles(s *set) {
	path := []string{"template", "spec", "volumes"}
	for i, volume := range slices.Backward(tree.Items(tree.Get(s.settings, path...))) {
		name, source := tree.Text(tree.Get(volume, "name")), tree.Get(volume, "configMap")
		holder := subject{"ConfigMap", tree.Text(tree.Get(source, "name"))}
		if source.IsNull() {
			source = tree.Get(volume, "secret")
			holder = subject{"Secret", tree.Text(tree.Get(source, "secretName"))}
		}
		if parts := contentName.FindStringSubmatch(holder.name); parts == nil || parts[1] != c.network+"-"+name {
			return
		}
		entry, found := c.filesOf(holder)
		if !found {
			c.warnings.add(holder, "holds files.%s, but is not in the file, so the template only names it: add it and convert again, or the network will delete it", name)
			return
		}
		s.settings = tree.Set(withoutItem(s.settings, i, path...), put(entry, tree.Get(source, "defaultMode"), "defaultMode"), "files", name)
	}
}

// filesOf takes a ConfigMap or Secret out of the objects that are not converted.
func (c *conversion) filesOf(holder subject) (entry property.Value, found bool) {
	if entry, found = c.files[holder]; found {
		return entry, true
	}
	at := slices.IndexFunc(c.others, func(o Object) bool { return o.subject() == holder && c.inNamespace(o.namespace()) })
	if at < 0 {
		return entry, false
	}
	for _, fault := range c.others[at].Faults {
		c.faults.add(holder, "%s", fault)
	}
	data := tree.Overlay(emptyMap, tree.Get(c.others[at].Body, "data"))
	if holder.kind == "Secret" {
		for _, file := range keysOf(data) {
			content, err := base64.StdEncoding.DecodeString(tree.Text(tree.Get(data, file)))
			if err != nil {
				c.faults.add(holder, "data.%s is not base64: get the Secret again", file)
			}
			data = tree.Set(data, property.New(string(content)), file)
		}
		entry = tree.Set(entry, property.New(true), "secret")
		c.warnings.add(holder, "its content is in the output as plain text: make it a Pulumi secret before you commit that")
	}
	c.others = slices.Delete(c.others, at, at+1)
	c.files[holder] = tree.Set(entry, data, "data")
	return c.files[holder], true
}
