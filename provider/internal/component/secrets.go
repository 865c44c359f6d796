package component

import (
	"math"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
)

// longestSecretFile bounds the copies of files that the state keeps. Kubernetes quotes none, and
// what a container prints is masked with the Secret itself.
const longestSecretFile = 4096

// secretsIn gathers the secrets of every input but files, whatever it is for.
func secretsIn(inputs property.Map) mask.Secrets {
	found := secretTexts(property.New(inputs.Delete("files", "instances")), false, math.MaxInt)
	if instances := inputs.Get("instances"); instances.IsMap() {
		for _, instance := range instances.AsMap().All {
			if instance.IsMap() {
				found = append(found, secretTexts(property.New(instance.AsMap().Delete("files")), instances.Secret() || instance.Secret(), math.MaxInt)...)
			}
		}
	}
	return mask.Secrets{}.With(found...)
}

// secretFiles takes the settings, since an instance may inherit `secret`.
func secretFiles(network settings.Network) (found []string) {
	for _, instance := range network.Instances {
		for _, files := range instance.Files {
			found = append(found, secretTexts(files.Data, files.Secret, longestSecretFile)...)
		}
	}
	return found
}

func secretTexts(value property.Value, secret bool, longest int) (found []string) {
	walk(value, secret, func(value property.Value, secret bool) {
		if secret && !value.IsBool() && len(strings.TrimSpace(textOf(value))) <= longest {
			found = append(found, textOf(value))
		}
	})
	return found
}

// secretList is a list as an input, or none if it is empty.
func secretList[T any](list []T) pulumi.Input {
	if len(list) == 0 {
		return nil
	}
	return toInput(encode(list).WithSecret(true))
}

// displayed makes a message safe to show. Pulumi would take the start of one of its colour codes, in a quotation, for its own.
func displayed(text string, secrets mask.Secrets) string {
	return strings.ReplaceAll(secrets.Hide(text), "<{%", "<{ %")
}

// withSecretLeaves marks each text and number. The maps and lists stay plain, since transforms reach into them.
func withSecretLeaves(value property.Value) property.Value {
	switch {
	case value.IsMap():
		entries := value.AsMap().AsMap()
		for key, entry := range entries {
			entries[key] = withSecretLeaves(entry)
		}
		return property.New(entries)
	case value.IsArray():
		items := value.AsArray().AsSlice()
		for i, item := range items {
			items[i] = withSecretLeaves(item)
		}
		return property.New(items)
	}
	return value.WithSecret(value.IsString() || value.IsNumber())
}
