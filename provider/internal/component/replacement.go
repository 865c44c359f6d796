package component

import (
	"context"
	"errors"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
)

var errReplacement = errors.New("provider: its settings reach the cluster that the network runs in, but Pulumi takes them for another, " +
	"and would create every object over itself and then delete it. Go back to the Kubernetes provider's settings that the stack has stored, " +
	"set its clusterIdentifier in an update of its own, and then make the edit. " +
	"An update with --skip-preview may have stored the new settings already: keep them, and the same update passes")

// refusingReplacement returns the option that stops the engine from creating the headless Service over itself. Every
// other object waits for that Service, so this stops the replacement of them all.
//
// The engine decides on a replacement from the provider's stored settings, which even a refused update changes and
// which no component can read. So the Guard cannot foresee one, and only a hook on the step itself sees it.
func (n *nodeNetwork) refusingReplacement(ctx context.Context) (pulumi.ResourceOption, error) {
	if n.client == nil || !slices.ContainsFunc(slices.Collect(maps.Values(n.live.Sets)), guard.Manages) {
		return pulumi.Composite(), nil
	}
	hook, err := n.ctx.RegisterResourceHook(string(n.reporter.urn), func(*pulumi.ResourceHookArgs) error {
		services, err := n.client.Services(ctx, n.live.Namespace)
		if err != nil {
			return unreachable(err)
		}
		if service := services[n.objects.Headless.Name]; service != nil && service.DeletionTimestamp == nil {
			return refusal(errReplacement)
		}
		return nil
	}, &pulumi.ResourceHookOptions{OnDryRun: true})
	return pulumi.ResourceHooks(&pulumi.ResourceHookBinding{BeforeCreate: []*pulumi.ResourceHook{hook}}), err
}
