package component

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// nodeNetwork is a NodeNetwork while it is being constructed.
type nodeNetwork struct {
	*component
	settings settings.Network
	objects  render.Objects
	// client is nil when there is no cluster to read, and then the other three are empty.
	client    *cluster.Client
	inventory *inventory
	live      network.Snapshot
	report    checks.Report
	// takeover is empty without takeOver. doubts are those of takeover.Report.
	takeover takeover.Takeover
	doubts   map[string]string
	// adopted has the objects for which the hook of adopting has run.
	adopted sync.Map
	// sameCluster means that the headless Service is the very one that Pulumi knows.
	sameCluster bool
	// hooks are registered, and formerOutputs read, with the first object.
	hooks         objectHooks
	formerOutputs property.Map
	// inUse names the objects that the program lacks, and that this update keeps.
	inUse []string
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
	c.reporter.secrets = c.reporter.secrets.With(secretFiles(parsed)...)
	defer c.warmProvider(ctx)()
	n := &nodeNetwork{component: c, settings: parsed}
	if err := n.inspect(ctx); err != nil {
		return nil, err
	}
	if err := c.reserve(n.objects.All()); err != nil {
		return nil, err
	}
	// Only the Guard knows whether claim templates that differ from the program's are an edit, so it then does the refusing.
	if len(n.report.Remade) == 0 {
		if err := n.refuseIfNeeded(ctx); err != nil {
			return nil, err
		}
	}
	if err := c.register(ctx, warnings); err != nil {
		return nil, err
	}
	guard, err := n.registerGuard(ctx)
	if err != nil {
		return nil, err
	}
	if n.isUpdating() {
		err = n.reconsider(ctx)
	} else if len(n.report.Remade) > 0 {
		err = n.refuseIfNeeded(ctx)
	}
	if err != nil {
		return nil, err
	}
	return n.apply(ctx, guard)
}

func (n *nodeNetwork) refuseIfNeeded(ctx context.Context) error {
	if !n.report.Findings.Refuses() {
		return nil
	}
	return n.refuse(ctx, refusal(errors.New(strings.TrimSpace(strings.Join(report.Texts(n.report.Findings, finding.Refusal), "\n")+"\n"+report.Health(n.report.Findings)))))
}

// tell adds findings that the component has worded itself.
func (n *nodeNetwork) tell(severity finding.Severity, texts ...string) {
	n.report.Findings = append(n.report.Findings, finding.FromTexts(severity, texts...)...)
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
		err = n.check(ctx, past{})
	}
	if err != nil && !n.ctx.DryRun() {
		return unreachable(err)
	}
	if err != nil {
		n.client, n.takeover, n.doubts = nil, takeover.Takeover{}, nil
		n.tell(finding.Warning, "The cluster cannot be read, so this preview does not forecast restarts or placement: "+
			err.Error()+". The update checks them before it changes anything.")
	}
	return nil
}

func (n *nodeNetwork) check(ctx context.Context, past past) error {
	edit, err := specs.EditOf(n.settings, n.objects.StatefulSets)
	if err != nil {
		return err
	}
	successors, err := specs.SuccessorsOf(n.settings, n.objects)
	if err != nil {
		return err
	}
	adoption, err := n.takeover.Check(ctx, successors)
	if n.report = (checks.Report{Findings: adoption.Findings}); err != nil {
		return err
	} else if adoption.Findings.Refuses() {
		return n.checkObjects(ctx) // A refresh and a destroy go on, and need the inventory.
	}
	dependsOn := specs.KindsOf(n.request.GetDependencies())
	n.report, err = checks.Check(ctx, checks.Update{
		Edit: edit, Live: n.live, Cluster: n.client, Clock: cluster.WallClock{}, Preview: n.ctx.DryRun(), DependsOn: dependsOn, Kept: n.isKept(), Strays: past.strays, Edited: past.edited,
	})
	if err != nil {
		return err
	}
	n.doubts = map[string]string{}
	for object, doubt := range adoption.Doubts {
		n.doubts[object] = report.Words(doubt)
	}
	n.report.Findings = slices.Concat(adoption.Findings, n.report.Findings)
	n.checkLastVolumes()
	if n.ctx.DryRun() {
		n.describeFileEdits(ctx)
	}
	if err = n.checkObjects(ctx); err != nil && n.ctx.DryRun() {
		n.tell(finding.Warning, report.Unchecked("Whether the objects are as Pulumi has saved them, and valid,", err))
		return nil
	}
	return err
}

// isKept says whether Pulumi may not delete the network's objects.
func (n *nodeNetwork) isKept() bool { return n.request.GetProtect() || n.request.GetRetainOnDelete() }

func (n *nodeNetwork) checkObjects(ctx context.Context) error {
	n.inventory = n.newInventory(n.client, n.live.Namespace, naming.Selector(n.settings.Name))
	n.inventory.listed[statefulSet] = true
	for name, set := range n.live.Sets {
		// The provider cannot preview an update of one that is half made.
		if ref := (drift.Ref{Kind: statefulSet, Name: name}); !n.ctx.DryRun() || !n.wasSetAside(ref) {
			n.inventory.live[ref] = set
		}
	}
	needed := n.inventory.kindsOf(n.objects.All())
	kinds := needed
	if n.objects.Budget == nil {
		kinds = append(slices.Clip(kinds), disruptionBudget)
	}
	denied, err := n.inventory.list(ctx, kinds...)
	if err != nil {
		return err
	}
	for _, kind := range needed {
		if err := denied[kind]; err != nil {
			n.tell(finding.Warning, report.Unchecked("Whether each "+kind+" is as Pulumi has saved it", err))
		}
	}
	if !n.report.Findings.Refuses() {
		err = n.checkAddresses(ctx)
	}
	if !n.report.Findings.Refuses() && err == nil {
		var refusals []string
		refusals, err = n.inventory.rehearse(ctx, slices.DeleteFunc(n.objects.Each(), func(object *render.Object) bool { return n.replacesService(*object) }))
		n.tell(finding.Refusal, refusals...)
	}
	for i, set := range n.objects.StatefulSets {
		// The provider's dry run would try the new pod template against the old claim templates.
		if n.ctx.DryRun() && slices.Contains(n.report.Remade, set.Name) && n.live.TemplateChanges(n.report.Applied[i]) {
			n.objects.StatefulSets[i].Body = withAnUnknown(property.New(set.Body)).AsMap()
		}
	}
	if n.ctx.DryRun() {
		n.skipDryRuns()
	}
	if err == nil && !n.settings.TakeOver {
		err = n.doubtNamesakes(ctx)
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
	n.client = n.client.WithHeadless(n.settings.Headless.Name)
	if n.settings.Namespace.IsComputed() {
		return errors.New("the namespace is not known yet")
	}
	if n.live, err = checks.Read(ctx, n.client, cluster.WallClock{}, specs.SpecOf(n.settings), n.ctx.DryRun()); err != nil {
		return err
	}
	if n.settings.TakeOver {
		if n.takeover, err = takeover.Read(ctx, n.client, specs.InstancesOf(n.settings), n.live); err != nil {
			return err
		}
		n.live = n.takeover.Cleared(n.live)
	}
	// The per-node Services and the outputs follow whoever does the scaling.
	if n.settings.ScaledByOthers() {
		for i, instance := range n.settings.Instances {
			if set := cmp.Or(n.live.Sets[instance.StatefulSet], n.takeover.Sets[instance.StatefulSet]); set != nil {
				n.settings.Instances[i].Replicas = int(*set.Spec.Replicas)
			}
		}
	}
	return nil
}

// apply registers the objects and the rollout.
func (n *nodeNetwork) apply(ctx context.Context, guard pulumi.Resource) (pulumi.Map, error) {
	children, sets, err := n.registerObjects(ctx, guard)
	if err != nil {
		return nil, err
	}
	if err := n.checkAdopted(ctx); err != nil {
		return nil, err
	}
	if n.target.Directory == "" {
		rollout, err := n.roll(ctx, children, sets)
		if err != nil {
			return nil, err
		}
		children = []pulumi.Resource{rollout}
	}
	outputs, err := n.outputs(ctx)
	return dependingOn(children, outputs), err
}

// roll registers the Rollout, and then makes it safe for Pulumi to delete what the program lacks.
func (n *nodeNetwork) roll(ctx context.Context, children []pulumi.Resource, sets []*child) (pulumi.Resource, error) {
	// The engine takes whatever a skipped Rollout depended on for registered, and would refuse it afterwards as a duplicate.
	if !n.isUpdating() && n.client != nil {
		// Until their steps are over, the objects' hooks read the inventory, to which this adds.
		for _, object := range n.inventory.children {
			if _, err := savedMetadata(ctx, object.child); err != nil {
				return nil, err
			}
		}
		if err := n.keepWhatIsInUse(ctx); err != nil {
			return nil, err
		}
		return n.registerRollout(ctx, children, sets)
	}
	rollout, err := n.registerRollout(ctx, children, sets)
	if err == nil {
		err = n.keepWhatIsInUse(ctx)
	}
	if err == nil {
		err = n.keepClaims(ctx, n.dropped())
	}
	if err == nil {
		err = n.noteRename(ctx)
	}
	return rollout, err
}

// noteRename keeps the journal's owner current after a rename with an alias, which is no reason for the Rollout to run.
func (n *nodeNetwork) noteRename(ctx context.Context) error {
	owner, self := n.live.Journal.Owner, string(n.reporter.urn)
	if n.ctx.DryRun() || owner == "" || owner == self || !n.sameCluster {
		return nil
	}
	live, err := n.client.ReadNetwork(ctx, n.live.Namespace, n.live.Name)
	if err != nil || live.Journal.Owner != owner {
		return err
	}
	live.Journal.Owner = self
	return n.client.Record(ctx, n.live.Namespace, n.live.Name, live.Journal)
}
