package component

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// nodeNetwork is a NodeNetwork while it is being constructed. It is the update's Applier.
type nodeNetwork struct {
	*component
	settings settings.Network
	warnings settings.Problems
	// secrets are the program's. The reporter hides earlier programs' too.
	secrets mask.Secrets
	objects render.Objects
	// client and inventory are nil where there is no cluster to read.
	client    *cluster.Client
	inventory *inventory

	// check is for the Guard's Check to call, and rollout for the Rollout's steps. The engine makes those calls while Construct
	// waits, but after Ctrl-C it waits no longer, so each holds stepping.
	check    func(context.Context, update.Past) (update.Past, error)
	rollout  update.Rollout
	stepping sync.Mutex

	// past holds the Guard's old inputs, and formerOutputs the component's own as the last whole update has stored them.
	past          guardInputs
	formerOutputs property.Map
	found         update.Found
	findings      finding.List
	refused       bool

	guard pulumi.Resource
	// last are the children that whatever uses an output waits for.
	last  []pulumi.Resource
	hooks objectHooks
	// adopted has the objects that have been taken over in this update.
	adopted sync.Map
	// sameCluster means that the headless Service is the very one that Pulumi knows.
	sameCluster bool
	// untold are warnings that wait for a sign that this is an update, and no refresh or destroy.
	untold []string
	// strays are objects that may be in no state, until the Rollout's old state has told.
	strays []drift.Ref
	// keptServices are those of the latest write that stay as they are.
	keptServices []string
	// finished means that the run is over and has left no work and no node down, here or in a network that this one depends on.
	finished atomic.Bool
	// inUse names the objects that the program lacks, and that this update keeps.
	inUse []string
	// pods are the network's at the end of the update.
	pods map[string]*corev1.Pod
}

func constructNetwork(ctx context.Context, c *component) (_ pulumi.Map, err error) {
	n := &nodeNetwork{component: c}
	if n.settings, n.warnings, err = settings.ParseNetwork(c.name, c.inputs); err != nil {
		return nil, refusal(err)
	}
	if c.target.Directory != "" && n.settings.Guarded() {
		return nil, report.Refusal(`rollout.strategy: the provider has renderYamlToDirectory, so there is no cluster to run a guarded rollout in, ` +
			`and no node would ever be updated. Set rollout.strategy to "kubernetes"`)
	}
	if n.settings.Namespace, err = c.target.namespaceOr(n.settings.Namespace, c.ctx.DryRun()); err != nil {
		return nil, err
	}
	if faults := n.settings.CheckHostnames(); len(faults) > 0 {
		return nil, refusal(faults)
	}
	if timeouts := c.request.GetCustomTimeouts(); timeouts.GetCreate()+timeouts.GetUpdate()+timeouts.GetDelete() != "" {
		n.warnings = append(n.warnings, settings.Problem{Path: "customTimeouts", Message: "has no effect on a NodeNetwork. " +
			"rollout.stopAfterSeconds ends an update between two nodes, and rollout.timeoutSeconds bounds the wait for each"})
	}
	n.secrets = c.reporter.secrets.With(secretFiles(n.settings)...)
	c.reporter.secrets = n.secrets
	defer c.warmProvider(ctx)()

	job := n.job()
	if err := update.Run(ctx, job); err != nil {
		return nil, err
	}
	isUp := len(job.Account.DownNodes) == 0 || job.Spec.IgnoreUnhealthy
	n.finished.Store(len(job.WaitsFor) == 0 && isUp && !job.Account.HasWorkLeft() && !c.reporter.ledger.hasFailed())
	outputs, err := n.outputs(ctx)
	return dependingOn(n.last, outputs), err
}

func (n *nodeNetwork) job() update.Job {
	host, _ := os.Hostname() // It only helps people to find the run.
	job := update.Job{
		Spec: specs.SpecOf(n.settings), Preview: n.ctx.DryRun(), Kept: n.isKept(), DependsOn: specs.KindsOf(n.request.GetDependencies()),
		Who:   fmt.Sprintf("an update of stack %s/%s, with process %d on %s", n.ctx.Project(), n.ctx.Stack(), os.Getppid(), host),
		Clock: cluster.WallClock{}, Applier: n, Reporter: &n.reporter, Account: &n.reporter.ledger.account, WaitsFor: n.unfinishedDependencies(),
	}
	if n.settings.TakeOver {
		job.TakeOver = specs.InstancesOf(n.settings)
	}
	if n.client, job.Unreachable = n.connect(); n.client != nil {
		job.Cluster, job.Peers = n.client, n.server.peersIn(n.client)
	}
	return job
}

// connect returns neither a client nor an error for a provider that only renders YAML.
func (n *nodeNetwork) connect() (*cluster.Client, error) {
	switch {
	case n.target.Directory != "":
		return nil, nil
	case n.target.unknown:
		return nil, errors.New("the Kubernetes provider's settings are not known yet")
	}
	client, err := n.target.Connect()
	switch {
	case err != nil:
		return nil, err
	case n.settings.Namespace.IsComputed():
		return nil, errors.New("the namespace is not known yet")
	}
	return client.For(n.settings.Keys, n.settings.Headless.Name), nil
}

// isKept says whether Pulumi may not delete the network's objects.
func (n *nodeNetwork) isKept() bool { return n.request.GetProtect() || n.request.GetRetainOnDelete() }

// Render implements update.Applier.
func (n *nodeNetwork) Render(counts map[string]int) (update.Program, error) {
	// The per-node Services and the outputs follow whoever does the scaling.
	for i, instance := range n.settings.Instances {
		if count, exists := counts[instance.StatefulSet]; exists && n.settings.ScaledByOthers() {
			n.settings.Instances[i].Replicas = count
		}
	}
	n.objects = render.Network(n.settings)
	if err := n.reserve(n.objects.All(), n.namedServices()); err != nil {
		return update.Program{}, err
	}
	return specs.ProgramOf(n.settings, n.objects)
}
