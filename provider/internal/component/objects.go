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

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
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
	headless := add(n.objects.Headless, n.nameOf(n.objects.Headless), []pulumi.Resource{guard})
	if err == nil {
		n.sameCluster, err = n.isKnown(ctx, headless)
	}
	if err == nil {
		err = n.remakeSets(ctx)
	}
	if err != nil {
		return nil, nil, err
	}
	guarded, files := []pulumi.Resource{headless}, map[string]pulumi.Resource{}
	for _, object := range n.objects.Files {
		// An edit of a file deletes the old object, which a protected network must allow.
		files[object.Name] = add(object, n.nameOf(object), guarded, pulumi.Protect(false))
	}
	sets = make([]*child, len(n.objects.StatefulSets))
	addSets := func(objects render.Objects, shrinking bool) {
		for i, object := range objects.StatefulSets {
			if network.IsShrinking(n.report.Shrinks, object.Name) == shrinking {
				sets[i] = add(n.hidingNewSecrets(object), n.nameOf(object), append(mountedBy(object, files), guarded...), pulumi.IgnoreChanges(n.frozenPaths(object)))
			}
		}
	}
	addSets(n.objects, false)
	for _, object := range n.objects.Services {
		add(object, n.nameOf(object), guarded, n.keepingAddress(object))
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
	return saved != nil && live != nil && drift.Is(live, saved.GetUID()), err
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

// mayHaveRendered tells the network's objects from those on which a program has only put its labels.
func (n *nodeNetwork) mayHaveRendered(ref drift.Ref, live metav1.Object) bool {
	switch ref.Kind {
	case statefulSet:
		return live.GetAnnotations()[render.DigestAnnotation] != ""
	case service:
		past, _ := n.server.pastOf(n.reporter.urn)
		return live.GetAnnotations()[settings.SkipAwaitAnnotation] != "" && (strings.HasPrefix(ref.Name, n.settings.Name+"-") || slices.Contains(past.begun, ref.String()))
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
	paths := slices.Clone(n.settings.ExternallyManaged)
	// A change to the claim templates would replace the StatefulSet. The rollout makes it anew around its pods instead.
	if n.client == nil || n.live.Sets[set.Name] != nil {
		paths = append(paths, "spec.volumeClaimTemplates")
	}
	// The update will refuse another namespace, so the preview must not show a replacement for an unknown one.
	if n.settings.Namespace.IsComputed() {
		paths = append(paths, "metadata.namespace")
	}
	return paths
}
