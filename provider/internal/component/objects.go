package component

import (
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// registerObjects registers every Kubernetes object. The StatefulSets go at once, since nodes that need a quorum
// are not Ready until their peers exist. Only those that shrink, and the budget, wait until their nodes have left.
func (n *nodeNetwork) registerObjects(ctx context.Context, guard pulumi.Resource) (all []pulumi.Resource, sets []*child, err error) {
	if n.hooks, err = n.registerHooks(ctx); err != nil {
		return nil, nil, err
	}
	if err := n.beginTakeover(ctx); err != nil {
		return nil, nil, err
	}
	add := func(object render.Object, name string, after []pulumi.Resource, options ...pulumi.ResourceOption) *child {
		added, registerErr := n.registerObject(object, name, after, append(options, n.safeguards(object))...)
		all, err = append(all, added), errors.Join(err, registerErr)
		if n.client != nil {
			n.inventory.children = append(n.inventory.children, registered{refOf(object), added})
		}
		return added
	}
	sets = make([]*child, len(n.objects.StatefulSets))
	addSet := func(i int, object render.Object, after []pulumi.Resource) *child {
		sets[i] = add(n.hidingNewSecrets(object), n.nameOf(object), after, pulumi.IgnoreChanges(n.frozenPaths(object)))
		return sets[i]
	}
	// What a hook may refuse goes first, so that the refusal comes before any change.
	var doubtful []*child
	for i, object := range n.objects.StatefulSets {
		if n.mustNotBeWritten(object) {
			doubtful = append(doubtful, addSet(i, object, []pulumi.Resource{guard}))
		}
	}
	for _, object := range n.objects.Services {
		if n.mustNotBeWritten(object) {
			doubtful = append(doubtful, add(object, n.nameOf(object), []pulumi.Resource{guard}, n.keepingAddress(object)))
		}
	}
	if err == nil {
		err = n.awaitSteps(ctx, doubtful)
	}
	if err != nil {
		return nil, nil, err
	}
	headless := add(n.objects.Headless, n.nameOf(n.objects.Headless), []pulumi.Resource{guard})
	if err == nil {
		n.sameCluster, err = n.isKnown(ctx, headless)
	}
	if err == nil {
		err = n.remakeSets(ctx)
	}
	if err == nil {
		err = n.keepClaims(ctx, slices.Concat(n.report.Lowered, n.replacedServices()))
	}
	if err != nil {
		return nil, nil, err
	}
	guarded, files := []pulumi.Resource{headless}, map[string]pulumi.Resource{}
	for _, object := range n.objects.Files {
		// An edit of a file deletes the old object, which a protected network must allow.
		files[object.Name] = add(object, n.nameOf(object), guarded, pulumi.Protect(false))
	}
	addSets := func(objects render.Objects, shrinking bool) {
		for i, object := range objects.StatefulSets {
			if sets[i] == nil && network.IsShrinking(n.report.Shrinks, object.Name) == shrinking {
				addSet(i, object, append(mountedBy(object, files), guarded...))
			}
		}
	}
	addSets(n.objects, false)
	for _, object := range n.objects.Services {
		if !n.mustNotBeWritten(object) {
			add(n.skippingImportsDryRun(object), n.nameOf(object), guarded, n.keepingAddress(object))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	objects, err := n.seeOff(ctx)
	if err != nil {
		return nil, nil, err
	}
	addSets(objects, true)
	if budget := objects.Budget; budget != nil {
		add(*budget, n.nameOf(*budget), guarded)
	}
	return all, sets, err
}

// awaitSteps waits until the engine has dealt with some objects, and fails if a hook has refused a step.
func (n *nodeNetwork) awaitSteps(ctx context.Context, objects []*child) error {
	for _, object := range objects {
		if _, err := savedMetadata(ctx, object); n.hookFailed.Load() {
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

// isKnown says whether the cluster had the very headless Service that Pulumi knows before this update.
func (n *nodeNetwork) isKnown(ctx context.Context, headless *child) (bool, error) {
	if n.client == nil {
		return false, nil
	}
	saved, err := savedMetadata(ctx, headless)
	live := n.inventory.live[refOf(n.objects.Headless)]
	return saved != nil && live != nil && drift.SameObject(live, saved.GetUID()), err
}

// filesName ends in a digest.
var filesName = regexp.MustCompile(`-[0-9a-f]{16}$`)

// unwanted lists the objects that some update of this network has made, and that the program lacks.
func (n *nodeNetwork) unwanted() (refs []drift.Ref) {
	wanted := map[drift.Ref]bool{}
	for _, object := range n.objects.All() {
		wanted[refOf(object)] = true
	}
	for ref, live := range n.inventory.live {
		if !wanted[ref] && n.mayHaveRendered(ref, live) && isPulumis(live) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, drift.Ref.Compare)
	return refs
}

// dropped lists the objects that Pulumi has saved, that the cluster has, and that the program lacks.
func (n *nodeNetwork) dropped() (refs []drift.Ref) {
	if n.client == nil {
		return nil
	}
	past, _ := n.server.pastOf(n.reporter.urn)
	had := sets.New(past.begun...)
	for _, name := range tree.Items(n.formerOutputs.Get(savedObjects)) {
		had.Insert(textOf(name))
	}
	had.Delete(n.objectNames()...)
	for ref := range n.inventory.live {
		if had.Has(ref.String()) || ref.Kind == statefulSet && slices.Contains(n.report.Removed, ref) {
			refs = append(refs, ref)
		}
	}
	slices.SortFunc(refs, drift.Ref.Compare)
	return refs
}

// mayHaveRendered tells the network's objects from those on which a program has only put its labels.
func (n *nodeNetwork) mayHaveRendered(ref drift.Ref, live metav1.Object) bool {
	switch ref.Kind {
	case statefulSet:
		return live.GetAnnotations()[naming.DigestAnnotation] != ""
	case service:
		past, _ := n.server.pastOf(n.reporter.urn)
		return live.GetAnnotations()[naming.SkipAwaitAnnotation] != "" && (strings.HasPrefix(ref.Name, n.settings.Name+"-") || slices.Contains(past.begun, ref.String()))
	case disruptionBudget:
		return ref.Name == n.settings.Name
	}
	return filesName.MatchString(ref.Name)
}

// mountedBy returns the files that a StatefulSet names.
func mountedBy(set render.Object, files map[string]pulumi.Resource) (mounted []pulumi.Resource) {
	walk(property.New(set.Body), false, func(value property.Value, _ bool) {
		if value.IsString() && files[value.AsString()] != nil {
			mounted = append(mounted, files[value.AsString()])
		}
	})
	return mounted
}

// frozenPaths are the paths of a StatefulSet that Pulumi is to leave as they are.
func (n *nodeNetwork) frozenPaths(set render.Object) []string {
	// This has no effect on the create. Should the state have the name already, Pulumi must not replace the object, pods and all.
	if n.takeover.Adopts(refOf(set)) {
		return []string{"*"}
	}
	// Pulumi saves the live value of an ignored path as an input. The program never sets this one, so it must be ignored for good.
	paths := append(slices.Clone(n.settings.ExternallyManaged), "spec.revisionHistoryLimit")
	// A change to the claim templates would replace the StatefulSet. The rollout makes it anew around its pods instead.
	if n.client == nil || n.live.Sets[set.Name] != nil {
		paths = append(paths, "spec.volumeClaimTemplates")
	}
	// Only a transform can change these, and Pulumi would then delete the StatefulSet with all its pods.
	if n.live.Sets[set.Name] != nil {
		paths = append(paths, "metadata.name", "metadata.namespace", "spec.selector", "spec.serviceName", "spec.podManagementPolicy")
	}
	// The update will refuse another namespace, so the preview must not show a replacement for an unknown one.
	if n.settings.Namespace.IsComputed() {
		paths = append(paths, "metadata.namespace")
	}
	return paths
}
