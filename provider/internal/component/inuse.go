package component

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// Drop implements update.Applier.
func (n *nodeNetwork) Drop(ctx context.Context, live network.Snapshot) ([]drift.Ref, error) {
	if n.pods = live.Pods; !n.found.Whole {
		return nil, nil
	}
	err := n.keepWhatIsInUse(ctx, live)
	return n.dropped(), err
}

// keepWhatIsInUse registers the objects that the program no longer has and that a node still needs. Pulumi deletes whatever
// is not registered, also after an update that was cut short, or that has gone on past an error.
func (n *nodeNetwork) keepWhatIsInUse(ctx context.Context, live network.Snapshot) error {
	if n.client == nil {
		return nil
	}
	pods := n.found.Remaining
	if !n.ctx.DryRun() {
		// With no guarded rollout, a removed instance's pods go when Pulumi deletes it.
		pods = maps.Clone(live.Pods)
		maps.DeleteFunc(pods, func(name string, _ *corev1.Pod) bool {
			set := network.SetOf(name)
			return !n.isKept() && !n.settings.Guarded() && !slices.ContainsFunc(n.found.Applied, func(wanted *appsv1.StatefulSet) bool { return wanted.Name == set })
		})
	}
	var runOn []string
	for _, ref := range n.needed(live, pods) {
		if ref.Kind == statefulSet && n.found.Whole && n.isKept() {
			runOn = append(runOn, ref.String())
		}
		if err := n.keep(ctx, ref); err != nil {
			return err
		}
	}
	if len(runOn) > 0 {
		n.reporter.Warn(report.RunOn(runOn))
	}
	return nil
}

// needed lists those objects, given the pods that are left.
func (n *nodeNetwork) needed(live network.Snapshot, pods map[string]*corev1.Pod) []drift.Ref {
	// Pulumi deletes by the options that it has saved, which nothing here can read. So protect and retainOnDelete are never relied on to spare one.
	runsOn := func(set drift.Ref) bool { return n.isKept() && (n.wasBegun(set) || n.wasSaved(set)) }
	needed := n.found.InUse(live, pods, n.ctx.DryRun(), runsOn)
	for ref, object := range n.inventory.live {
		if whole, ok := object.(*unstructured.Unstructured); ok && ref.Kind == service && n.mayHaveRendered(ref, object) {
			node, _, _ := unstructured.NestedString(whole.Object, "spec", "selector", appsv1.StatefulSetPodNameLabel)
			if pods[node] != nil && n.isSurplus(node) {
				needed.Insert(ref)
			}
		}
	}
	for _, object := range n.objects.Each() {
		delete(needed, refOf(*object))
	}
	return slices.SortedFunc(maps.Keys(needed), drift.Ref.Compare)
}

func (n *nodeNetwork) isSurplus(node string) bool {
	set, ordinal, _ := naming.SplitOrdinal(node)
	return slices.ContainsFunc(n.found.Shrinks, func(shrink network.Shrink) bool { return shrink.Name == set && ordinal >= shrink.To })
}

// keep leaves an object as Pulumi has it. The body counts only for one that a killed update has made and not saved.
func (n *nodeNetwork) keep(ctx context.Context, ref drift.Ref) error {
	live, err := n.client.Object(ctx, n.found.Live.Namespace, ref)
	if err != nil {
		return report.Unreachable(err)
	}
	if live == nil || live.GetDeletionTimestamp() != nil || ref.Kind != statefulSet && !isPulumis(live) && !n.isListed(ref) || naming.NetworkOf(live.GetLabels()) != n.settings.Name {
		return nil
	}
	object := render.Object{APIVersion: live.GetAPIVersion(), Kind: ref.Kind, Name: ref.Name}
	body := encode(drift.Content(live).Object)
	options := []pulumi.ResourceOption{pulumi.IgnoreChanges([]string{"*"})}
	switch ref.Kind {
	case statefulSet:
		object.Instance = naming.InstanceOf(live.GetLabels())
	case configMap, secret:
		options = append(options, pulumi.Protect(false))
	}
	// Nothing tells any more which of its values were secrets.
	for _, path := range [][]string{{"spec"}, {"data"}, {"metadata", "labels"}, {"metadata", "annotations"}} {
		if part := tree.Get(body, path...); !part.IsNull() {
			body = tree.Set(body, withSecretLeaves(part), path...)
		}
	}
	object.Body, n.inventory.live[ref] = body.AsMap(), live
	kept, err := n.registerObject(object, n.nameOf(object), nil, append(options, n.safeguards(object))...)
	if err != nil {
		return err
	}
	// A targeted update does not create one that the state lacks.
	saved, err := savedMetadata(ctx, kept)
	if saved != nil || n.ctx.DryRun() {
		n.inUse = append(n.inUse, ref.String())
	}
	return err
}
