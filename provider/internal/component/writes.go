package component

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// checkingWrites runs before each of the provider's writes of a StatefulSet. It is the only place that sees the write as transforms
// have left it. It takes every write to succeed, since whether the provider meets a conflict depends on its mode and its version.
func (n *nodeNetwork) checkingWrites(ctx context.Context) ([]*pulumi.ResourceHook, error) {
	return n.inventory.hook(" check", true, func(ref drift.Ref, args *pulumi.ResourceHookArgs) error {
		// A StatefulSet that the Guard has not recorded would be deleted with its pods, should the program drop it.
		if !n.found.Whole && len(args.OldInputs) == 0 && !n.wasSaved(ref) {
			return fmt.Errorf("%s is new, and an update that leaves the rest of the NodeNetwork out cannot add it. Target the NodeNetwork, with --target-dependents", ref)
		}
		write, err := n.writeOf(ctx, args)
		if write.Wanted == nil || err != nil {
			return err
		}
		if n.leavesStrategy(ref.Name) && len(args.OldInputs) > 0 {
			write.Wanted.Spec.UpdateStrategy = network.StrategyOf(network.NoPartition) // prepareStrategy makes it as good as that.
		}
		text := report.WouldLoseClaims(write)
		if n.settings.Guarded() {
			text = cmp.Or(report.WouldStop(n.afterDepartures(write)), text)
		}
		if text != "" {
			return report.RefusedWrite(text)
		}
		if n.ctx.DryRun() || write.Live == nil || len(args.OldInputs) == 0 {
			return nil
		}
		return n.prepareStrategy(ctx, write, args)
	})
}

// leavesStrategy says whether Pulumi leaves a StatefulSet's update strategy to the rollout. A preview with no cluster takes it to exist.
func (n *nodeNetwork) leavesStrategy(set string) bool {
	return n.settings.Guarded() && (n.client == nil || n.found.Live.Sets[set] != nil)
}

// prepareStrategy gives a StatefulSet the update strategy that its update is to meet.
func (n *nodeNetwork) prepareStrategy(ctx context.Context, write network.Write, args *pulumi.ResourceHookArgs) error {
	switch {
	case n.leavesStrategy(write.Live.Name):
		template := func(inputs resource.PropertyMap) property.Value {
			return tree.Get(property.New(resource.FromResourcePropertyMap(inputs)), "spec", "template")
		}
		edits := !reflect.DeepEqual(tree.Plain(template(args.OldInputs)), tree.Plain(template(args.NewInputs)))
		return update.PrepareWrite(ctx, n.client.Retrying(n.settings.Timeout()), n.found.Live, write, edits)
	case n.takesStrategyBack(write.Live):
		_, err := n.client.Partition(ctx, write.Live, 0)
		return err
	}
	return nil
}

// takesStrategyBack is true where the program turns to the strategy kubernetes. The provider would conflict with what the rollout has set.
func (n *nodeNetwork) takesStrategyBack(live *appsv1.StatefulSet) bool {
	return !n.settings.Guarded() && live != nil && network.HasRolloutsStrategy(live)
}

// writeOf has no Wanted where a preview does not know it.
func (n *nodeNetwork) writeOf(ctx context.Context, args *pulumi.ResourceHookArgs) (write network.Write, err error) {
	wanted, old := &appsv1.StatefulSet{}, property.New(resource.FromResourcePropertyMap(args.OldInputs))
	unknown, err := settings.Decode(property.New(resource.FromResourcePropertyMap(args.NewInputs)), wanted)
	if err != nil || wanted.Spec.Replicas == nil && len(unknown) > 0 {
		return write, err
	}
	if write.Live, write.Pods, err = n.readSet(ctx, wanted.Name); err != nil {
		return network.Write{}, report.Unreachable(err)
	}
	// The provider leaves alone what it is told to ignore, and what it has never set.
	if write.Wanted = wanted; write.Live != nil && len(args.OldInputs) > 0 {
		if n.settings.ScaledByOthers() || wanted.Spec.Replicas == nil && tree.Get(old, "spec", "replicas").IsNull() {
			wanted.Spec.Replicas = write.Live.Spec.Replicas
		}
		// An update of the whole network has set the live policy to Retain before it lowers a count.
		if wanted.Spec.PersistentVolumeClaimRetentionPolicy == nil && !n.found.Whole {
			wanted.Spec.PersistentVolumeClaimRetentionPolicy = write.Live.Spec.PersistentVolumeClaimRetentionPolicy
		}
	}
	return write, nil
}

// readSet goes by the first reading in a preview, which changes nothing.
func (n *nodeNetwork) readSet(ctx context.Context, name string) (*appsv1.StatefulSet, map[string]*corev1.Pod, error) {
	if n.ctx.DryRun() {
		return n.found.Live.Sets[name], n.found.Live.Pods, nil
	}
	return n.client.SetAndPods(ctx, n.found.Live.Namespace, name, n.settings.Keys.InstanceSelector(n.settings.Name, n.instanceOf(name)))
}

func (n *nodeNetwork) instanceOf(set string) string {
	for _, instance := range n.settings.Instances {
		if instance.StatefulSet == set {
			return instance.Name
		}
	}
	return ""
}

// afterDepartures gives a preview's write the count that the rollout will have left by then.
func (n *nodeNetwork) afterDepartures(write network.Write) network.Write {
	at := slices.IndexFunc(n.found.Shrinks, func(shrink network.Shrink) bool { return shrink.Name == write.Wanted.Name })
	if n.ctx.DryRun() && at >= 0 && write.Live != nil {
		write.Live = new(*write.Live)
		write.Live.Spec.Replicas = new(int32(n.found.Shrinks[at].To))
	}
	return write
}

// mustNotBeWritten is true of a client Service that exists and may not be in the state. A hook refuses its step if the engine takes
// one, and only the engine knows whether it does.
func (n *nodeNetwork) mustNotBeWritten(object render.Object) bool {
	ref := refOf(object)
	return n.client != nil && isPulumis(n.inventory.live[ref]) && !n.wasSaved(ref) && !n.imports(ref)
}
