package settings

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

var filesInputs = []string{"data", "secret", "defaultMode"}

func readFiles(in input) map[string]input {
	volumes := map[string]input{}
	for name, entry := range in.named(filesInputs) {
		data := as[map[string]string](entry.field("data"))
		for file := range data.entries() {
			file.valid("file name", validation.IsConfigMapKey)
		}
		mode := as[int32](entry.field("defaultMode"))
		checkFileMode(mode)
		volumes[name] = entry.with(tree.Map(tree.Fields{
			"data":        data.Value,
			"secret":      plain[bool](entry.field("secret")).Value,
			"defaultMode": mode.Value,
		}))
	}
	return volumes
}

func checkFileMode(mode input) {
	if mode.IsNumber() && (mode.AsNumber() < 0 || mode.AsNumber() > 0o777) {
		mode.fail("%s is not a file mode: write it in octal, from 0 to 0o777, or in decimal (420 is 0o644)", mode)
	}
}

func mergeFiles(entry volumeEntry) Files {
	files := Files{
		Name:        entry.name,
		Path:        entry.written().where(),
		Data:        tree.Overlay(entry.shared.field("data").Value, entry.own.field("data").Value),
		Secret:      entry.field("secret").isTrue(),
		DefaultMode: entry.field("defaultMode").Value,
	}
	data := entry.field("data").with(files.Data)
	if data.IsNull() {
		data.required("map each file's name to its content")
	}
	if data.HasSecrets() && !files.Secret {
		entry.written().fail("holds a secret, which a ConfigMap would show to all who may read it: set secret to true")
	}
	size := 0
	for _, content := range data.fields() {
		size += len(content.text())
	}
	if size > corev1.MaxSecretSize {
		data.fail("comes to %d bytes, and Kubernetes allows 1 MiB: split it over several volumes, or put it in the image", size)
	}
	return files
}
