package component

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/tree"
)

// doubtNamesakes is for a program without takeOver. The provider before 4.29 would write over a Service of someone else's.
func (n *nodeNetwork) doubtNamesakes(ctx context.Context) error {
	paths := map[string]string{n.settings.Headless.Name: "headlessService.name"}
	for _, entry := range n.settings.Services {
		paths[entry.ExactName] = "services." + entry.Name + ".name"
	}
	delete(paths, "")
	n.doubts = map[string]string{}
	for _, name := range slices.Sorted(maps.Keys(paths)) {
		ref := drift.Ref{Kind: service, Name: name}
		if !n.inventory.listed[service] || isPulumis(n.inventory.live[ref]) {
			continue
		}
		if live, err := n.client.Object(ctx, n.live.Namespace, ref); err != nil {
			return err
		} else if live != nil && live.GetDeletionTimestamp() == nil {
			n.doubts[ref.String()] = fmt.Sprintf("%s: %s already exists in namespace %s, and this resource did not create it. "+
				"To adopt it with its address, set takeOver to true. Otherwise choose another name", paths[name], ref, n.live.Namespace)
		}
	}
	return nil
}

// skipDryRuns is for a preview. The provider's would meet the old StatefulSet, or the old owner of a Service's fields.
func (n *nodeNetwork) skipDryRuns() {
	for _, object := range n.objects.Each() {
		if n.takeover.Adopts(refOf(*object)) || n.isFilesInTheWay(*object) && !isPulumis(n.inventory.live[refOf(*object)]) {
			object.Body = withAnUnknown(property.New(object.Body)).AsMap()
		}
	}
}

// imports says whether Pulumi is to import an object. It passes over that option where its state has the object already,
// as it may after a kill. A refresh and a destroy have not checked the Guard, and import nothing.
func (n *nodeNetwork) imports(ref drift.Ref) bool {
	_, updating := n.server.pastOf(n.reporter.urn)
	return updating && n.takeover.Exists(ref) && (n.takeover.Adopts(ref) || !wasSaved(n.formerOutputs, ref))
}

// isFilesInTheWay is true of files that `render`, or a stack that has released them, has made. They cannot change, so they are made anew.
func (n *nodeNetwork) isFilesInTheWay(object render.Object) bool {
	return len(n.takeover.Sets) > 0 && (object.Kind == "ConfigMap" || object.Kind == "Secret") && n.inventory.live[refOf(object)] != nil
}

func (n *nodeNetwork) beginTakeover(ctx context.Context) error {
	past, updating := n.server.pastOf(n.reporter.urn)
	if !updating || n.ctx.DryRun() || !n.settings.TakeOver {
		return nil
	}
	var imports []drift.Ref
	for _, object := range n.objects.Each() {
		if n.imports(refOf(*object)) {
			imports = append(imports, refOf(*object))
		}
	}
	if err := n.takeover.Begin(ctx, imports); err != nil {
		return errors.New(n.voice(past).secrets.Hide(err.Error()))
	}
	return nil
}

// makingWay runs just before the provider creates an object, so that pods are without a StatefulSet only for a moment.
func (n *nodeNetwork) makingWay(ctx context.Context) ([]*pulumi.ResourceHook, error) {
	return n.inventory.hook(" take over", false, func(ref drift.Ref, args *pulumi.ResourceHookArgs) error {
		if live := n.inventory.live[ref]; ref.Kind != statefulSet && live != nil {
			return n.client.Disown(ctx, n.live.Namespace, ref, live.GetUID())
		}
		successor := &unstructured.Unstructured{}
		if _, err := settings.Decode(property.New(resource.FromResourcePropertyMap(args.NewInputs)), successor); err != nil {
			return err
		}
		return n.takeover.MakeWay(ctx, successor)
	})
}

// keepingAddress is for a Service whose address the program leaves to Kubernetes. An import puts the address among its inputs,
// and the provider would replace the Service once they lack it.
func (n *nodeNetwork) keepingAddress(object render.Object) pulumi.ResourceOption {
	ref := refOf(object)
	if n.client == nil || !tree.Get(object.Body.Get("spec"), "clusterIP").IsNull() {
		return pulumi.Composite()
	}
	if live, ok := n.inventory.live[ref].(*unstructured.Unstructured); !n.imports(ref) && (!ok || !drift.HasOwnAddress(live)) {
		return pulumi.Composite()
	}
	return pulumi.IgnoreChanges([]string{"spec.clusterIP"})
}
