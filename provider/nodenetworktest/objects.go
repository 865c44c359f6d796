// Package nodenetworktest lets a mocked Pulumi test see inside the components.
//
// Pulumi's mocks show a remote component as one registration with no children. This package runs the plugin's
// own validation and rendering on that registration's inputs, and returns the Kubernetes objects.
package nodenetworktest

import (
	"fmt"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
)

// Objects is what one component renders, by object name. Secrets are revealed, and unknowns are zero values.
type Objects struct {
	StatefulSets      map[string]appsv1.StatefulSet
	Deployments       map[string]appsv1.Deployment
	Services          map[string]corev1.Service
	ConfigMaps        map[string]corev1.ConfigMap
	Secrets           map[string]corev1.Secret
	DisruptionBudgets map[string]policyv1.PodDisruptionBudget
	// Warnings are those about the inputs that a preview would print, each as "path: message".
	Warnings []string
}

// Files returns the content, by file name, of one of a StatefulSet's files volumes, or nil if it has no such volume.
func (o *Objects) Files(statefulSet, volume string) map[string]string {
	for _, v := range o.StatefulSets[statefulSet].Spec.Template.Spec.Volumes {
		switch {
		case v.Name == volume && v.ConfigMap != nil:
			return o.ConfigMaps[v.ConfigMap.Name].Data
		case v.Name == volume && v.Secret != nil:
			var files map[string]string
			if secret, ok := o.Secrets[v.Secret.SecretName]; ok {
				files = make(map[string]string, len(secret.Data))
				for name, content := range secret.Data {
					files[name] = string(content)
				}
			}
			return files
		}
	}
	return nil
}

func newObjects(rendered []render.Object, warnings settings.Problems) (*Objects, error) {
	o := &Objects{}
	for _, warning := range warnings {
		o.Warnings = append(o.Warnings, warning.String())
	}
	for _, object := range rendered {
		if err := o.add(object); err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.Kind, object.Name, err)
		}
	}
	return o, nil
}

func (o *Objects) add(object render.Object) error {
	switch object.Kind {
	case "StatefulSet":
		return decodeInto(&o.StatefulSets, object)
	case "Deployment":
		return decodeInto(&o.Deployments, object)
	case "Service":
		return decodeInto(&o.Services, object)
	case "ConfigMap":
		return decodeInto(&o.ConfigMaps, object)
	case "Secret":
		return decodeInto(&o.Secrets, object)
	case "PodDisruptionBudget":
		return decodeInto(&o.DisruptionBudgets, object)
	}
	return fmt.Errorf("%T has no place for this kind", o)
}

func decodeInto[T any](byName *map[string]T, object render.Object) error {
	var typed T
	if _, err := settings.Decode(property.New(object.Body), &typed); err != nil {
		return err
	}
	if *byName == nil {
		*byName = map[string]T{}
	}
	(*byName)[object.Name] = typed
	return nil
}
