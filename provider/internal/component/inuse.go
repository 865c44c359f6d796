package component

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/tree"
)

// keepWhatIsInUse registers the objects that the program no longer has and that a node still needs. Pulumi deletes whatever
// is not registered, also after an update that was cut short, or that has gone on past an error.
func (n *nodeNetwork) keepWhatIsInUse(ctx context.Context) (err error) {
	if n.client == nil || len(n.needed(n.live, n.live.Pods)) == 0 {
		return nil
	}
	live, pods := n.live, n.report.Remaining
	if !n.ctx.DryRun() {
		if live, err = n.client.ReadNetwork(ctx, n.live.Namespace, n.live.Name); err != nil {
			return unreachable(err)
		}
		// With no guarded rollout, a removed instance's pods go when Pulumi deletes it.
		pods = maps.Clone(live.Pods)
		maps.DeleteFunc(pods, func(name string, _ *corev1.Pod) bool {
			set := network.SetOf(name)
			return !n.isKept() && n.settings.Rollout.Strategy != settings.Guarded && !slices.ContainsFunc(n.report.Applied, func(wanted *appsv1.StatefulSet) bool { return wanted.Name == set })
		})
	}
	for _, ref := range n.needed(live, pods) {
		if ref.Kind == statefulSet && n.ctx.DryRun() && n.report.Withheld[ref.Name] == 0 {
			continue
		}
		if err := n.keep(ctx, ref); err != nil {
			return err
		}
	}
	return nil
}

// needed lists those objects, given the pods that are left.
func (n *nodeNetwork) needed(live network.Snapshot, pods map[string]*corev1.Pod) []drift.Ref {
	needed := map[drift.Ref]bool{}
	for _, shrink := range n.report.Shrinks {
		if live.StillNeeds(shrink.Name) {
			needed[drift.Ref{Kind: statefulSet, Name: shrink.Name}] = true
		}
	}
	for _, pod := range pods {
		for _, volume := range pod.Spec.Volumes {
			ref := drift.Ref{Kind: "ConfigMap"}
			if volume.ConfigMap != nil {
				ref.Name = volume.ConfigMap.Name
			} else if volume.Secret != nil {
				ref = drift.Ref{Kind: "Secret", Name: volume.Secret.SecretName}
			}
			if strings.HasPrefix(ref.Name, n.settings.Name+"-") && filesName.MatchString(ref.Name) {
				needed[ref] = true
			}
		}
	}
	for ref, object := range n.inventory.live {
		if whole, ok := object.(*unstructured.Unstructured); ok && ref.Kind == service && n.mayHaveRendered(ref, object) {
			node, _, _ := unstructured.NestedString(whole.Object, "spec", "selector", appsv1.StatefulSetPodNameLabel)
			if pods[node] != nil && n.isSurplus(node) {
				needed[ref] = true
			}
		}
	}
	for _, object := range n.objects.Each() {
		delete(needed, refOf(*object))
	}
	return slices.SortedFunc(maps.Keys(needed), drift.Ref.Compare)
}

func (n *nodeNetwork) isSurplus(node string) bool {
	set, ordinal, _ := guard.SplitOrdinal(node)
	return slices.ContainsFunc(n.report.Shrinks, func(shrink network.Shrink) bool { return shrink.Name == set && ordinal >= shrink.To })
}

// keep leaves an object as Pulumi has it. The body counts only for one that a killed update has made and not saved.
func (n *nodeNetwork) keep(ctx context.Context, ref drift.Ref) error {
	live, err := n.client.Object(ctx, n.live.Namespace, ref)
	if err != nil {
		return unreachable(err)
	}
	if live == nil || !isPulumis(live) || live.GetLabels()[render.NetworkLabel] != n.settings.Name {
		return nil
	}
	object := render.Object{APIVersion: live.GetAPIVersion(), Kind: ref.Kind, Name: ref.Name}
	body := encode(drift.Content(live).Object)
	options := []pulumi.ResourceOption{pulumi.IgnoreChanges([]string{"*"})}
	switch ref.Kind {
	case statefulSet:
		object.Instance = live.GetLabels()[render.InstanceLabel]
	case "ConfigMap", "Secret":
		options = append(options, pulumi.Protect(false))
	}
	// Nothing tells any more which of its values were secrets.
	for _, path := range [][]string{{"spec", "template"}, {"data"}, {"metadata", "annotations"}} {
		if part := tree.Get(body, path...); !part.IsNull() {
			body = tree.Set(body, part.WithSecret(true), path...)
		}
	}
	object.Body, n.inventory.live[ref], n.inUse = body.AsMap(), live, append(n.inUse, ref.String())
	_, err = n.registerObject(object, n.nameOf(object), nil, append(options, n.safeguards(object))...)
	return err
}
