package specs

import (
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// InstancesOf names a network's instances and their StatefulSets, in the order of its Spec.
func InstancesOf(wanted settings.Network) (instances []takeover.Instance) {
	for _, instance := range wanted.Instances {
		instances = append(instances, takeover.Instance{Name: instance.Name, StatefulSet: instance.StatefulSet})
	}
	return instances
}

// SuccessorsOf returns what a network would put in the place of someone else's objects. It is empty without takeOver.
func SuccessorsOf(wanted settings.Network, objects render.Objects) (successors takeover.Successors, err error) {
	if !wanted.TakeOver {
		return successors, nil
	}
	successors.Spec, objects.Files = SpecOf(wanted), nil
	for _, object := range objects.All() {
		spec, body := object.Body.Get("spec"), &unstructured.Unstructured{}
		unknown, err := settings.Decode(property.New(object.Body), body)
		if err != nil {
			return successors, err
		}
		successors.Objects = append(successors.Objects, takeover.Object{
			Unstructured: body, HasSecrets: spec.HasSecrets(),
			HasUnknowns: len(unknown) > 0, PodLabelsUnknown: tree.Get(spec, "template", "metadata", "labels").HasComputed(),
		})
	}
	return successors, nil
}
