package component

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi/internals"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

func constructDeployment(ctx context.Context, c *component) (pulumi.Map, error) {
	deployment, warnings, err := settings.ParseDeployment(c.name, c.inputs)
	if err != nil {
		return nil, refusal(err)
	}
	if deployment.Namespace, err = c.target.namespaceOr(deployment.Namespace, c.ctx.DryRun()); err != nil {
		return nil, err
	}
	objects := render.Deployment(deployment)
	if err := c.reserve(objects, nil); err != nil {
		return nil, err
	}
	live, unchecked := c.inspectDeployment(ctx, deployment, objects)
	if live != nil && unchecked == nil {
		if contradictions, err := live.checkOthers(render.Each(objects)); err != nil {
			return nil, err
		} else if contradictions.Refuses() {
			return nil, report.RefusalOf(contradictions)
		}
		refusals, err := live.rehearse(ctx, render.Each(objects))
		if unchecked = err; len(refusals) > 0 {
			return nil, report.Refusal(refusals...)
		}
		live.skipConflicts(render.Each(objects))
	}
	if err := c.register(ctx, warnings); err != nil {
		return nil, err
	}
	children, err := c.registerDeployment(ctx, live, objects, deployment.ExternallyManaged)
	if err != nil {
		return nil, err
	}
	for _, registered := range children {
		if _, err := internals.UnsafeAwaitOutput(ctx, registered.URN()); err != nil {
			return nil, err
		}
	}
	if live != nil && unchecked == nil {
		var found audit
		found, unchecked = live.audit(ctx, nil)
		for _, warning := range report.Each(found.restorations, report.NeedsRefresh) {
			c.reporter.Warn(warning)
		}
	}
	if unchecked != nil {
		c.reporter.Warn(report.Unchecked(finding.CheckDeployment, unchecked))
	}
	return dependingOn(children, pulumi.Map{
		"name":      pulumi.String(deployment.Name),
		"namespace": toInput(deployment.Namespace),
		"selector":  pulumi.ToStringMap(naming.DeploymentSelector(deployment.Name)),
	}), nil
}

// inspectDeployment returns nil where there is no cluster to read. A SpreadDeployment has no rollout of its own, and goes on without one.
func (c *component) inspectDeployment(ctx context.Context, deployment settings.Deployment, objects []render.Object) (*inventory, error) {
	if c.target.unknown || c.target.Directory != "" || !deployment.Namespace.IsString() {
		return nil, nil
	}
	client, err := c.target.Connect()
	if err != nil {
		return nil, err
	}
	live := c.newInventory(client, deployment.Namespace.AsString(), naming.DeploymentSelector(deployment.Name))
	live.frozen = func(drift.Ref) []string { return deployment.ExternallyManaged }
	denied, err := live.list(ctx, live.kindsOf(objects)...)
	if err != nil {
		return nil, err
	}
	return live, errors.Join(slices.Collect(maps.Values(denied))...)
}

func (c *component) registerDeployment(ctx context.Context, live *inventory, objects []render.Object, left []string) (children []pulumi.Resource, err error) {
	binding := &pulumi.ResourceHookBinding{}
	if live != nil {
		if binding, err = live.deploymentHooks(ctx, objects); err != nil {
			return nil, err
		}
	}
	// The engine does not pass a component's timeouts on to its children, and it is those that the provider waits for.
	timeouts := c.request.GetCustomTimeouts()
	patience := pulumi.Timeouts(&pulumi.CustomTimeouts{Create: timeouts.GetCreate(), Update: timeouts.GetUpdate(), Delete: timeouts.GetDelete()})
	for _, object := range objects {
		added, err := c.registerObject(object, c.name, nil, pulumi.ResourceHooks(binding), patience, pulumi.IgnoreChanges(left))
		if err != nil {
			return nil, err
		}
		children, c.children = append(children, added), append(c.children, registered{refOf(object), added})
		left = nil // The paths are those of the Deployment, which comes first.
	}
	return children, nil
}

func (v *inventory) deploymentHooks(ctx context.Context, objects []render.Object) (binding *pulumi.ResourceHookBinding, err error) {
	binding = &pulumi.ResourceHookBinding{}
	deployment := objects[0]
	if slices.ContainsFunc(objects, v.needsPreparing) {
		if binding.BeforeUpdate, err = v.preparing(ctx); err != nil {
			return nil, err
		}
	}
	if !isPulumis(v.live[refOf(deployment)]) {
		return binding, nil
	}
	binding.BeforeCreate, err = v.refusingCreation(ctx, fmt.Errorf(
		"name: Deployment %s exists, and Pulumi would create it and its budget over themselves, and then delete them, as it does for --replace. "+
			`If this resource was renamed, add the option aliases: [{ name: "EARLIER-NAME" }]. If the provider's settings have changed, `+
			"set its clusterIdentifier in an update of its own first. If a killed update has made it, run "+
			"`kubectl delete deployment,pdb --cascade=orphan --namespace %s %[1]s`, which stops no pod", deployment.Name, v.namespace))
	return binding, err
}
