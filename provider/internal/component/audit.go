package component

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// audit is how the cluster differs from Pulumi's state, once the engine has dealt with some objects.
type audit struct {
	restorations []drift.Restoration
	// toReclaim has the writes that would take over equal values, had Pulumi anything to write.
	toReclaim map[drift.Ref]drift.Write
	// uids are those that the state has for the StatefulSets.
	uids map[string]types.UID
}

// unsavedUID is that of a StatefulSet whose step the engine has left out. No object has it.
const unsavedUID = "unsaved"

// audit takes the children that have been registered since the last one. It goes by the metadata, and fetches only the objects that
// this makes suspect. restarting names the StatefulSets for which a hand edit is worth a look.
func (v *inventory) audit(ctx context.Context, restarting map[string]bool) (found audit, err error) {
	children := v.children[v.audited:]
	v.audited, found.uids, found.toReclaim = len(v.children), map[string]types.UID{}, map[drift.Ref]drift.Write{}
	saved := make([]metav1.Object, len(children))
	var created []string
	for i, registered := range children {
		if saved[i], err = savedMetadata(ctx, registered.child); err != nil {
			return audit{}, err
		}
		if registered.Kind == statefulSet && saved[i] != nil {
			found.uids[registered.Name] = saved[i].GetUID()
		} else if registered.Kind == statefulSet && !v.ctx.DryRun() {
			found.uids[registered.Name] = unsavedUID
		}
		if saved[i] == nil {
			continue
		}
		// An object that this update has just created proves nothing, so this goes by the reading from before.
		live := v.live[registered.Ref]
		v.hasSavedObject, v.saved = v.hasSavedObject || live != nil && drift.SameObject(live, saved[i].GetUID()), append(v.saved, registered.String())
		if v.lacks(registered.Ref) && !v.ctx.DryRun() && !slices.Contains(created, registered.Kind) {
			created = append(created, registered.Kind)
		}
	}
	// The hooks of later steps go by the reading from before, too.
	now := v.newInventory(v.client, v.namespace, v.selector)
	maps.Copy(now.live, v.live)
	if _, err := now.list(ctx, created...); err != nil {
		return audit{}, err
	}
	for i, registered := range children {
		live := now.live[registered.Ref]
		if saved[i] == nil || !v.listed[registered.Kind] {
			continue
		}
		edited := v.conflicting[registered.Ref] || v.equal[registered.Ref] || live != nil && live.GetGeneration() > saved[i].GetGeneration() &&
			(registered.Kind == disruptionBudget || registered.Kind == statefulSet && (restarting[registered.Name] || live.GetAnnotations()[naming.PatchForceAnnotation] == "true"))
		if live != nil && !edited && !drift.Unsaved(saved[i], live) {
			continue
		}
		if err := v.compare(ctx, registered, &found); err != nil {
			return audit{}, fmt.Errorf("%s could not be compared with Pulumi's state: %w. `pulumi up --refresh` goes by the cluster", registered.Ref, err)
		}
	}
	return found, nil
}

func (v *inventory) compare(ctx context.Context, registered registered, found *audit) error {
	own, err := v.resourceOf(ctx, registered.child)
	if err != nil {
		return err
	}
	first, err := v.resourceOf(ctx, v.children[0].child)
	if err != nil {
		return err
	}
	saved, err := savedFrom(own.Get("state").AsMap())
	// A transform may have renamed or moved it.
	if err != nil || drift.RefOf(saved.Unstructured) != registered.Ref || saved.GetNamespace() != v.namespace || !own.Get("provider").Equals(first.Get("provider")) {
		return err
	}
	live, err := v.client.Object(ctx, v.namespace, registered.Ref)
	var restoration *drift.Restoration
	switch {
	case err != nil:
	case live == nil:
		restoration = new(drift.Restoration)
		*restoration, err = saved.Recreate()
	case drift.SameObject(live, saved.GetUID()):
		restoration, err = saved.Compare(live, v.leftOf(registered.Ref))
		if restoration == nil && v.equal[registered.Ref] && !v.target.clientSide {
			found.toReclaim[registered.Ref] = drift.Write{Manager: saved.Manager, Next: saved.Inputs.Object, Left: v.leftOf(registered.Ref)}
		}
	}
	if restoration != nil {
		found.restorations = append(found.restorations, *restoration)
	}
	return err
}

func (v *inventory) resourceOf(ctx context.Context, registered *child) (property.Map, error) {
	urn, err := internals.UnsafeAwaitOutput(ctx, registered.URN())
	if err != nil {
		return property.Map{}, err
	}
	return v.getResource(ctx, string(urn.Value.(pulumi.URN)))
}
