package component

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// This file looks after the client Services' addresses. The provider deletes a Service whose clusterIP changes, and only then creates
// its successor.

// liveService returns nil for one that the inventory lacks.
func (n *nodeNetwork) liveService(ref drift.Ref) *corev1.Service {
	if n.client == nil {
		return nil
	}
	whole, found := n.inventory.live[ref].(*unstructured.Unstructured)
	live := &corev1.Service{}
	if !found || ref.Kind != service || runtime.DefaultUnstructuredConverter.FromUnstructured(whole.Object, live) != nil {
		return nil
	}
	return live
}

func clusterIPOf(object render.Object) property.Value {
	return tree.Get(object.Body.Get("spec"), "clusterIP")
}

// replacesService says whether the live Service's clusterIP will not do for the program.
func (n *nodeNetwork) replacesService(object render.Object) bool {
	live, wanted := n.liveService(refOf(object)), clusterIPOf(object)
	if live == nil || wanted.IsComputed() {
		return false
	}
	return textOf(wanted) != live.Spec.ClusterIP && (textOf(wanted) != "" || live.Spec.ClusterIP == corev1.ClusterIPNone)
}

func (n *nodeNetwork) replacedServices() (refs []drift.Ref) {
	for _, object := range n.objects.Services {
		if n.replacesService(object) {
			refs = append(refs, refOf(object))
		}
	}
	return refs
}

// keepingAddress keeps the provider from replacing a Service whose address will do, only because its inputs gain or lose it.
// An import, too, puts the address among the inputs.
func (n *nodeNetwork) keepingAddress(object render.Object) pulumi.ResourceOption {
	wanted, live := clusterIPOf(object), n.liveService(refOf(object))
	willDo := wanted.IsNull() || live != nil && wanted.IsString()
	if n.target.Directory != "" || !willDo || n.replacesService(object) {
		return pulumi.Composite()
	}
	return pulumi.IgnoreChanges([]string{"spec.clusterIP"})
}

// checkAddresses says which addresses an edit gives up, and refuses to delete a Service whose successor could not be created.
func (n *nodeNetwork) checkAddresses(ctx context.Context) error {
	for i, object := range n.objects.Services {
		live, wanted := n.liveService(refOf(object)), &corev1.Service{}
		if live == nil || !isPulumis(live) || n.found.Takeover.Adopts(refOf(object)) {
			continue
		}
		unknown, err := settings.Decode(property.New(object.Body), wanted)
		if err != nil {
			return err
		}
		if !n.replacesService(object) {
			if outside := outsideAddresses(live); len(outside) > 0 && !mayBeLoadBalancer(object) {
				n.add(finding.Warning, fmt.Sprintf("%s stops being a LoadBalancer, and loses its address %s.", refOf(object), report.List(outside)))
			}
			continue
		}
		if len(unknown) == 0 {
			if err := n.tryService(ctx, object, live); cluster.IsDenial(err) {
				n.add(finding.Refusal, fmt.Sprintf("services: %s would be deleted for its new clusterIP, and could not be created again: %v\n"+
					"Correct its spec, or the policy that rejects it.", refOf(object), err))
				return nil
			} else if err != nil {
				return err
			}
		}
		if live.Spec.ClusterIP != corev1.ClusterIPNone {
			n.add(finding.Warning, fmt.Sprintf("%s is deleted and created again for its new clusterIP, and loses its address %s.",
				refOf(object), report.List(append([]string{live.Spec.ClusterIP}, outsideAddresses(live)...))))
		}
		// The provider's dry run would meet the old Service. A headless one with nothing else changed may be a transform's doing.
		if n.ctx.DryRun() && (wanted.Spec.ClusterIP != "" || cmp.Or(wanted.Spec.Type, live.Spec.Type) != live.Spec.Type) {
			n.objects.Services[i].Body = withAnUnknown(property.New(object.Body)).AsMap()
		}
	}
	return nil
}

// tryService creates a Service's successor in a dry run, without the node ports that the Service still holds.
func (n *nodeNetwork) tryService(ctx context.Context, object render.Object, live *corev1.Service) error {
	successor := &unstructured.Unstructured{}
	if _, err := settings.Decode(property.New(object.Body), successor); err != nil {
		return err
	}
	ports, _, _ := unstructured.NestedFieldNoCopy(successor.Object, "spec", "ports")
	items, _ := ports.([]any)
	for _, item := range items {
		port, _ := item.(map[string]any)
		held := func(old corev1.ServicePort) bool { return port["nodePort"] == int64(old.NodePort) }
		// Under the type ClusterIP a node port is the very fault to find.
		if kind := textOf(tree.Get(object.Body.Get("spec"), "type")); kind != "" && kind != string(corev1.ServiceTypeClusterIP) && slices.ContainsFunc(live.Spec.Ports, held) {
			delete(port, "nodePort")
		}
	}
	// A policy may ask for metadata that a transform has yet to add. The live object has passed it.
	successor.SetLabels(labels.Merge(live.Labels, successor.GetLabels()))
	successor.SetAnnotations(labels.Merge(live.Annotations, successor.GetAnnotations()))
	return n.client.TrySuccessor(ctx, successor)
}

// addressesDropped warns of each load balancer that goes with a Service which the program no longer has.
func (n *nodeNetwork) addressesDropped() (warnings []string) {
	for _, ref := range n.dropped() {
		if live := n.liveService(ref); live != nil && len(outsideAddresses(live)) > 0 && !n.isKept() {
			warnings = append(warnings, fmt.Sprintf("The program no longer has %s. Its address %s goes when it is deleted.", ref, report.List(outsideAddresses(live))))
		}
	}
	return warnings
}

func outsideAddresses(live *corev1.Service) (addresses []string) {
	for _, ingress := range live.Status.LoadBalancer.Ingress {
		addresses = append(addresses, cmp.Or(ingress.Hostname, ingress.IP))
	}
	return addresses
}

// isOwnService is true of a client Service that an update of this network has made, and that needs no takeOver to be imported.
// An import would store a secret as plain text, and cannot go with a replacement.
func (n *nodeNetwork) isOwnService(ref drift.Ref) bool {
	if n.client == nil {
		return false
	}
	live, at := n.inventory.live[ref], slices.IndexFunc(n.objects.Services, func(object render.Object) bool { return refOf(object) == ref })
	if at < 0 || !isPulumis(live) || !n.mayHaveRendered(ref, live) || n.mayReplace(ref) {
		return false
	}
	secrets, hasSecret := n.reporter.secrets, property.New(n.objects.Services[at].Body).HasSecrets()
	walk(encode(live), false, func(value property.Value, _ bool) {
		hasSecret = hasSecret || secrets.Hide(textOf(value)) != textOf(value)
	})
	return !hasSecret
}

// sparingService stands where the provider is about to create a client Service. One that exists is never deleted to make way.
func (n *nodeNetwork) sparingService(ctx context.Context) ([]*pulumi.ResourceHook, error) {
	return n.inventory.hook(" spare", true, func(ref drift.Ref, _ *pulumi.ResourceHookArgs) error {
		live, err := n.client.Object(ctx, n.found.Live.Namespace, ref)
		switch {
		case live == nil || live.GetDeletionTimestamp() != nil || n.ctx.DryRun() && n.mayReplace(ref):
			return err
		case n.wasSaved(ref):
			return errOverItself(ref)
		}
		return refusal(fmt.Errorf("services: %s exists and is not in Pulumi's state, as after retainOnDelete or a killed update. Creating it again would lose its address.\n"+
			"To adopt it, set takeOver to true: Pulumi then reads any secret in it as plain text. To give the address up, run `kubectl delete service --namespace %s %s`", ref, n.found.Live.Namespace, ref.Name))
	})
}

// mayReplace is for a preview, in which a Service is still there also where the update would delete it first.
func (n *nodeNetwork) mayReplace(ref drift.Ref) bool {
	return slices.ContainsFunc(n.objects.Services, func(object render.Object) bool {
		return refOf(object) == ref && (n.replacesService(object) || clusterIPOf(object).IsComputed())
	})
}
