package render

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"maps"

	"github.com/pulumi/pulumi/sdk/v3/go/property"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// fileObjects renders the ConfigMaps and Secrets of files, one for each distinct content of a volume.
// They are immutable and named by their content, so an edit changes the pod template, and a revert restores it.
type fileObjects struct {
	network settings.Network
	objects []Object
	// The objects' names. Looking up the path first spares hashing what instances inherit unchanged.
	byPath    map[string]property.Value
	byContent map[fileContent]property.Value
}

type fileContent struct {
	volume string
	secret bool
	sum    [sha256.Size]byte
}

func newFileObjects(network settings.Network) *fileObjects {
	return &fileObjects{network: network, byPath: map[string]property.Value{}, byContent: map[fileContent]property.Value{}}
}

// volumes returns the pod volumes of an instance's files, and renders the objects behind them.
func (f *fileObjects) volumes(instance settings.Instance) []property.Value {
	var volumes []property.Value
	for _, files := range instance.Files {
		name, ok := f.byPath[files.Path]
		if !ok {
			name = f.objectFor(files)
			f.byPath[files.Path] = name
		}
		source, nameField := "configMap", "name"
		if files.Secret {
			source, nameField = "secret", "secretName"
		}
		volumes = append(volumes, tree.Map(tree.Fields{
			"name": property.New(files.Name),
			source: tree.Map(tree.Fields{nameField: name, "defaultMode": files.DefaultMode}),
		}))
	}
	return volumes
}

// objectFor returns the name of the object with this content, rendering it if it is the first.
func (f *fileObjects) objectFor(files settings.Files) property.Value {
	prefix := f.network.Name + "-" + files.Name
	if files.Data.HasComputed() {
		object := fileObject(f.network, fmt.Sprintf("%s-unknown-%d", prefix, len(f.objects)), files)
		object.Body = tree.Set(property.New(object.Body), tree.Unknown, "metadata", "name").AsMap()
		f.objects = append(f.objects, object)
		return tree.Unknown
	}

	content := fileContent{files.Name, files.Secret, digest(files.Data)}
	if name, ok := f.byContent[content]; ok {
		return name
	}
	suffix := shortDigest(content.sum)
	if files.Secret {
		suffix = stretchedDigest(content.sum, prefix)
	}
	name := prefix + "-" + suffix
	f.objects = append(f.objects, fileObject(f.network, name, files))
	f.byContent[content] = property.New(name)
	return f.byContent[content]
}

func fileObject(network settings.Network, name string, files settings.Files) Object {
	meta := networkMetadata(network, name)
	content := tree.Fields{"immutable": property.New(true), "data": tree.UnlessEmpty(files.Data)}
	if !files.Secret {
		return newObject("v1", "ConfigMap", meta, content)
	}
	// The API server never returns stringData, so only data compares equal after a refresh.
	content["data"] = tree.UnlessEmpty(base64Values(files.Data).WithSecret(true))
	// The provider stores all the metadata of a Secret in plain text.
	meta.labels, meta.annotations = withoutSecrets(meta.labels), withoutSecrets(meta.annotations)
	return newObject("v1", "Secret", meta.labelled(network.Selector()), content)
}

func withoutSecrets(entries property.Value) property.Value {
	if !entries.HasSecrets() {
		return entries
	}
	if entries.Secret() || !entries.IsMap() {
		return property.Value{}
	}
	plain := entries.AsMap().AsMap()
	maps.DeleteFunc(plain, func(_ string, value property.Value) bool { return value.Secret() })
	return property.New(plain)
}

func base64Values(data property.Value) property.Value {
	if !data.IsMap() {
		return data
	}
	encoded := data.AsMap().AsMap()
	for name, content := range encoded {
		if content.IsString() {
			encoded[name] = property.New(base64.StdEncoding.EncodeToString([]byte(content.AsString())))
		}
	}
	return property.New(encoded)
}
