package component

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// ApplyHeadless implements update.Applier. What a hook may refuse goes even before that, so that the refusal comes before any change.
func (n *nodeNetwork) ApplyHeadless(ctx context.Context) (_ bool, err error) {
	if n.hooks, err = n.registerHooks(ctx); err != nil {
		return false, err
	}
	for _, object := range n.objects.Services {
		if n.mustNotBeWritten(object) {
			err = errors.Join(err, n.registerChild(object, n.guard))
		}
	}
	if err == nil {
		err = n.awaitSteps(ctx)
	}
	if err == nil {
		err = n.registerChild(n.objects.Headless, n.guard)
	}
	if err != nil || n.client == nil {
		return false, err
	}
	headless := n.children[len(n.children)-1]
	saved, err := savedMetadata(ctx, headless.child)
	live := n.inventory.live[headless.Ref]
	n.sameCluster = saved != nil && live != nil && drift.SameObject(live, saved.GetUID())
	if err == nil && n.found.Whole && !n.ctx.DryRun() && n.inventory.lacks(headless.Ref) {
		// A spare copy can outlive the Service that tells of it, and is of no use without that.
		if err := n.client.DropSpare(ctx, n.found.Live.Namespace, n.settings.Name); err != nil && !cluster.LacksRight(err) {
			return false, report.Unreachable(err)
		}
	}
	return n.sameCluster, err
}

// Apply implements update.Applier. The StatefulSets go at once, since nodes that need a quorum are not Ready until their peers exist.
func (n *nodeNetwork) Apply(ctx context.Context, write update.Write) (update.Written, error) {
	n.noteRecreated(write.Live)
	n.keptServices = write.Kept
	due, registered := sets.New(write.Objects...), map[drift.Ref]pulumi.Resource{}
	for _, object := range n.children {
		registered[object.Ref] = object.child
	}
	for _, object := range n.objectsWith(write).All() {
		ref := refOf(object)
		if !due.Has(ref) || registered[ref] != nil {
			continue
		}
		after := []pulumi.Resource{registered[refOf(n.objects.Headless)]}
		if ref.Kind == statefulSet {
			after = append(mountedBy(object, registered), after...)
		}
		if err := n.registerChild(object, after...); err != nil {
			return update.Written{}, err
		}
		registered[ref] = n.children[len(n.children)-1].child
	}
	if n.client == nil {
		return update.Written{}, nil
	}
	return n.auditWrites(ctx)
}

// objectsWith returns the objects with more nodes in some StatefulSets than the program says.
func (n *nodeNetwork) objectsWith(write update.Write) render.Objects {
	objects := n.objects
	objects.StatefulSets = slices.Clone(objects.StatefulSets)
	for i, instance := range n.settings.Instances {
		if more := write.Surplus[instance.StatefulSet]; more > 0 {
			objects.StatefulSets[i] = render.WithReplicas(objects.StatefulSets[i], instance.Replicas+more)
		}
	}
	if objects.Budget != nil && write.BudgetSurplus > 0 {
		objects.Budget = new(render.Budget(n.settings, n.settings.NodeCount()+write.BudgetSurplus))
	}
	return objects
}

// auditWrites waits for the steps so far, and says how the cluster differs from what they have left in Pulumi's state.
func (n *nodeNetwork) auditWrites(ctx context.Context) (update.Written, error) {
	found, err := n.inventory.audit(ctx, n.found.Restarting)
	switch {
	case err != nil && n.ctx.DryRun():
		n.warn(err.Error() + ".")
		return update.Written{}, nil
	case err != nil:
		return update.Written{}, err
	}
	for ref, write := range found.toReclaim {
		if n.found.Whole && !n.ctx.DryRun() {
			if err := n.client.Reclaim(ctx, n.inventory.namespace, ref, write); err != nil {
				return update.Written{}, err
			}
		}
	}
	budget := drift.Ref{Kind: disruptionBudget, Name: n.settings.Name}
	written := update.Written{UIDs: found.uids, OldBudget: !n.isKept() && (n.wasSaved(budget) || n.wasBegun(budget)) && slices.Contains(n.unwanted(), budget)}
	if !n.inventory.hasSavedObject {
		n.warn(report.Each(found.restorations, report.NeedsRefresh)...)
		return written, nil
	}
	n.warn(report.Each(found.restorations, report.Restoring)...)
	written.Restorations = found.restorations
	return written, nil
}

// registerChild registers one of the program's objects, with the options that its kind needs.
func (n *nodeNetwork) registerChild(object render.Object, after ...pulumi.Resource) error {
	var options []pulumi.ResourceOption
	switch {
	case object.Kind == statefulSet:
		object, options = n.hidingNewSecrets(object), append(options, pulumi.IgnoreChanges(n.frozenPaths(refOf(object))))
	case object.Kind == service && slices.Contains(n.keptServices, object.Name):
		options = append(options, pulumi.IgnoreChanges([]string{"*"}))
	case object.Kind == service && object.Name != n.objects.Headless.Name:
		options = append(options, n.keepingAddress(object))
	case object.Kind == configMap || object.Kind == secret:
		// An edit of a file deletes the old object, which a protected network must allow.
		options = append(options, pulumi.Protect(false))
	}
	added, err := n.registerObject(object, n.nameOf(object), after, append(options, n.safeguards(object))...)
	n.children = append(n.children, registered{refOf(object), added})
	return err
}

// awaitSteps waits until the engine has dealt with the objects so far, and fails if a hook has refused a step.
func (n *nodeNetwork) awaitSteps(ctx context.Context) error {
	for _, object := range n.children {
		if _, err := savedMetadata(ctx, object.child); n.hookFailed.Load() {
			return errRefused
		} else if err != nil {
			return err
		}
	}
	return nil
}

// nameOf is an object's name in Pulumi.
func (n *nodeNetwork) nameOf(object render.Object) string {
	if object.Instance != "" {
		return n.name + "-" + object.Instance
	}
	if rest, ok := strings.CutPrefix(object.Name, n.settings.Name); ok && (rest == "" || rest[0] == '-') {
		return n.name + rest
	}
	return n.name + "." + object.Name // No Service's name has a dot, so this is no other's.
}

// mountedBy returns the files that a StatefulSet names.
func mountedBy(set render.Object, registered map[drift.Ref]pulumi.Resource) (mounted []pulumi.Resource) {
	walk(tree.Get(set.Body.Get("spec"), "template"), false, func(value property.Value, _ bool) {
		if !value.IsString() {
			return
		}
		for _, kind := range []string{configMap, secret} {
			if files := registered[drift.Ref{Kind: kind, Name: value.AsString()}]; files != nil {
				mounted = append(mounted, files)
			}
		}
	})
	return mounted
}

// frozenPaths are the paths of a StatefulSet that Pulumi is to leave as they are.
func (n *nodeNetwork) frozenPaths(set drift.Ref) []string {
	// If the state already has the name of a StatefulSet that is taken over, Pulumi must not replace it, pods and all. A create ignores nothing.
	if n.found.Takeover.Adopts(set) {
		return []string{"*"}
	}
	// Pulumi saves the live value of an ignored path as an input. The program never sets this one, so it must be ignored for good.
	paths := append(slices.Clone(n.settings.ExternallyManaged), "spec.revisionHistoryLimit")
	// The rollout keeps a partition there for as long as some nodes await their turn.
	if n.leavesStrategy(set.Name) {
		paths = append(paths, "spec.updateStrategy")
	}
	// A change to the claim templates would replace the StatefulSet. The rollout makes it anew around its pods instead.
	if n.client == nil || n.found.Live.Sets[set.Name] != nil {
		paths = append(paths, "spec.volumeClaimTemplates")
	}
	// Only a transform can change these, and Pulumi would then delete the StatefulSet with all its pods.
	if n.found.Live.Sets[set.Name] != nil {
		paths = append(paths, "metadata.name", "metadata.namespace", "spec.selector", "spec.serviceName", "spec.podManagementPolicy")
	}
	// The update will refuse another namespace, so the preview must not show a replacement for an unknown one.
	if n.settings.Namespace.IsComputed() {
		paths = append(paths, "metadata.namespace")
	}
	return paths
}
