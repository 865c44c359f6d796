package component

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/preflight"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

// nodeNetwork is a NodeNetwork while it is being constructed.
type nodeNetwork struct {
	*component
	settings settings.Network
	objects  render.Objects
	// client is nil when there is no cluster to read, and then live and report are empty.
	client *cluster.Client
	live   network.Snapshot
	report preflight.Report
}

// constructNetwork goes in three steps: whatever may refuse, then the objects, then the rollout.
func constructNetwork(ctx context.Context, c *component) (pulumi.Map, error) {
	parsed, warnings, err := settings.ParseNetwork(c.name, c.inputs)
	if err != nil {
		return nil, refusal(err)
	}
	if c.target.Directory != "" && parsed.Rollout.Strategy == settings.Guarded {
		return nil, refusal(errors.New(`rollout.strategy: the provider has renderYamlToDirectory, so there is no cluster to run a guarded rollout in, ` +
			`and no node would ever be updated. Set rollout.strategy to "kubernetes"`))
	}
	if parsed.Namespace, err = c.target.namespaceOr(parsed.Namespace, c.ctx.DryRun()); err != nil {
		return nil, err
	}
	c.reporter.secrets = secretsOf(parsed)
	n := &nodeNetwork{component: c, settings: parsed}
	if err := n.inspect(ctx); err != nil {
		return nil, err
	}
	if len(n.report.Refusals) > 0 {
		return nil, refusal(errors.New(strings.TrimSpace(strings.Join(n.report.Refusals, "\n") + "\n" + n.report.Health)))
	}
	if err := c.reserve(n.objects.All()); err != nil {
		return nil, err
	}
	if err := c.register(ctx, networkType, warnings); err != nil {
		return nil, err
	}
	if n.report.Health != "" {
		n.reporter.Warn(n.report.Health)
	}
	guard, err := n.registerGuard(ctx)
	if err != nil {
		return nil, err
	}
	return n.apply(ctx, guard)
}

// inspect renders the objects and checks them against the cluster. A preview goes on without one that it cannot read.
func (n *nodeNetwork) inspect(ctx context.Context) error {
	if n.target.Directory != "" {
		n.objects = render.Network(n.settings)
		return nil
	}
	err := n.readCluster(ctx)
	n.objects = render.Network(n.settings)
	if err == nil {
		err = n.check(ctx)
	}
	if err != nil && !n.ctx.DryRun() {
		return unreachable(err)
	}
	if err != nil {
		n.client = nil
		n.report.Warnings = []string{"The cluster cannot be read, so this preview does not forecast restarts or placement: " +
			err.Error() + ". The update checks them before it changes anything."}
	}
	return nil
}

func (n *nodeNetwork) check(ctx context.Context) error {
	edit, err := preflight.EditOf(n.settings, n.objects.StatefulSets)
	if err == nil {
		n.report, err = preflight.Check(ctx, preflight.Update{Edit: edit, Live: n.live, Cluster: n.client, Clock: cluster.WallClock{}, Preview: n.ctx.DryRun()})
	}
	return err
}

func (n *nodeNetwork) readCluster(ctx context.Context) (err error) {
	if n.target.unknown {
		return errors.New("the Kubernetes provider's settings are not known yet")
	}
	if n.client, err = n.target.Connect(); err != nil {
		return err
	}
	if n.settings.Namespace.IsComputed() {
		return errors.New("the namespace is not known yet")
	}
	if n.live, err = preflight.Read(ctx, n.client, cluster.WallClock{}, n.settings, n.ctx.DryRun()); err != nil {
		return err
	}
	// The budget, the per-node Services and the outputs follow whoever does the scaling.
	if slices.Contains(n.settings.ExternallyManaged, "spec.replicas") {
		for i, instance := range n.settings.Instances {
			if set := n.live.Sets[instance.StatefulSet]; set != nil {
				n.settings.Instances[i].Replicas = int(*set.Spec.Replicas)
			}
		}
	}
	return nil
}

// apply registers the objects and the rollout.
func (n *nodeNetwork) apply(ctx context.Context, guard pulumi.Resource) (pulumi.Map, error) {
	for _, warning := range n.report.Warnings {
		n.reporter.Warn(warning)
	}
	notes := n.report.Notes
	if n.ctx.DryRun() {
		notes = slices.Concat(n.report.Plan, notes)
	} else {
		for _, set := range preflight.FreshlyStamped(n.live) {
			if err := n.client.KeepRestartStamp(ctx, set); err != nil {
				return nil, err
			}
		}
	}
	for _, note := range notes {
		n.reporter.Info(note)
	}
	children, sets, err := n.registerObjects(ctx, guard)
	if err != nil {
		return nil, err
	}
	if n.target.Directory == "" {
		rollout, err := n.registerRollout(ctx, children, sets)
		if err != nil {
			return nil, err
		}
		children = []pulumi.Resource{rollout}
	}
	outputs, err := n.outputs(ctx)
	return dependingOn(children, outputs), err
}

// registerObjects registers every Kubernetes object. The StatefulSets go at once, since nodes that need a quorum
// are not Ready until their peers exist.
func (n *nodeNetwork) registerObjects(ctx context.Context, guard pulumi.Resource) (all []pulumi.Resource, sets []*child, err error) {
	inPlace, err := n.refusingReplacement(ctx)
	if err != nil {
		return nil, nil, err
	}
	add := func(object render.Object, name string, after []pulumi.Resource, options ...pulumi.ResourceOption) *child {
		registered, registerErr := n.registerObject(object, name, after, options...)
		all, err = append(all, registered), errors.Join(err, registerErr)
		return registered
	}
	nameOf := func(object render.Object) string { return n.name + strings.TrimPrefix(object.Name, n.settings.Name) }

	guarded := []pulumi.Resource{add(n.objects.Headless, nameOf(n.objects.Headless), []pulumi.Resource{guard}, inPlace)}
	files := map[string]pulumi.Resource{}
	for _, object := range n.objects.Files {
		// An edit of a file deletes the old object, which a protected network must allow.
		files[object.Name] = add(object, nameOf(object), guarded, pulumi.Protect(false))
	}
	for _, object := range n.objects.StatefulSets {
		after := append(mountedBy(object, files), guarded...)
		sets = append(sets, add(object, n.name+"-"+object.Instance, after, pulumi.IgnoreChanges(n.frozenPaths(object))))
	}
	for _, object := range n.objects.Services {
		add(object, nameOf(object), guarded)
	}
	if budget := n.objects.Budget; budget != nil {
		add(*budget, nameOf(*budget), guarded)
	}
	return all, sets, err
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
	paths := slices.Clone(n.settings.ExternallyManaged)
	// A change to the claim templates would replace the StatefulSet. The Guard refuses all but growth, which the Rollout does.
	if n.client == nil || n.live.Sets[set.Name] != nil {
		paths = append(paths, "spec.volumeClaimTemplates")
	}
	// The update will refuse another namespace, so the preview must not show a replacement for an unknown one.
	if n.settings.Namespace.IsComputed() {
		paths = append(paths, "metadata.namespace")
	}
	return paths
}
