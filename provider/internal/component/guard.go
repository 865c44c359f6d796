package component

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/render"
)

// guardInputs are a Guard's inputs. A component cannot read its own past, but a resource's Check gets its old
// inputs, and runs before anything is stored. So the Guard refuses there, and a refusal leaves no trace.
type guardInputs struct {
	Record guard.Record `json:"record"`
	// Removed is guard.Record.Removed. Check adds it, and it is no reason for an update.
	Removed map[string]guard.Instance `json:"removed"`
	Cluster *cluster.Connection       `json:"cluster"`
	// Rendering is true with renderYamlToDirectory.
	Rendering bool `json:"rendering"`
	// Secrets are the program's. Check adds Former: those of earlier programs that a pod may still have.
	Secrets mask.Secrets `json:"secrets"`
	Former  mask.Secrets `json:"formerSecrets"`
	// Objects names those that the update goes on to make.
	Objects  []string `json:"objects"`
	Briefing briefing `json:"briefing"`
}

// past is what a Guard's old inputs tell the rest of the update. They are saved before any object is touched.
type past struct {
	secrets mask.Secrets
	// begun names the objects of the last update, however far that got.
	begun []string
	// strays are those of briefing.Shrinking that no saved update has had.
	strays []string
	// began is when this update got to the network.
	began time.Time
	// seenUp is what the run that has seen nodes off hands to the Rollout.
	seenUp map[string]bool
}

func (s *server) pastOf(network resource.URN) (past, bool) {
	found, checked := s.pasts.Load(network)
	known, _ := found.(past)
	return known, checked
}

// briefing is for one Check alone, which takes it out of the inputs. The messages go this way so that a refresh
// and a destroy, which make no Check, tell of no restart.
type briefing struct {
	URN resource.URN `json:"urn"`
	// Owner is network.Journal.Owner, and Settled is preflight.Report.Settled.
	Owner    resource.URN `json:"owner"`
	Settled  bool         `json:"settled"`
	Health   string       `json:"health"`
	Warnings []string     `json:"warnings"`
	Notes    []string     `json:"notes"`
	// Shrinking names the StatefulSets whose nodes the messages take to be leaving.
	Shrinking []string `json:"shrinking"`
}

const briefingKey = "briefing"

func (n *nodeNetwork) registerGuard(ctx context.Context) (pulumi.Resource, error) {
	record, err := guard.RecordOf(n.settings)
	if err != nil {
		return nil, err
	}
	brief := briefing{
		URN: n.reporter.urn, Owner: resource.URN(n.live.Journal.Owner), Settled: n.report.Settled,
		Health: n.report.Health, Warnings: n.report.Warnings, Notes: n.notes(),
	}
	for _, shrink := range n.report.Shrinks {
		brief.Shrinking = append(brief.Shrinking, shrink.Name)
	}
	return n.registerOwn(ctx, guardType, pulumi.Map{
		briefingKey: toInput(encode(brief).WithSecret(true)),
		"secrets":   secretList(n.reporter.secrets),
		"objects":   pulumi.ToStringArray(n.objectNames()),
		"record":    toInput(encode(record).WithSecret(n.hasSecretIdentity())),
		"cluster":   n.connection(),
		"rendering": pulumi.Bool(n.target.Directory != ""),
	}, nil)
}

func (n *nodeNetwork) notes() []string {
	if n.ctx.DryRun() {
		return slices.Concat(n.report.Plan, n.report.Notes)
	}
	return n.report.Notes
}

// hasSecretIdentity says whether what the Guard and the Rollout store holds a secret.
func (n *nodeNetwork) hasSecretIdentity() bool {
	values := []property.Value{n.settings.Namespace}
	for _, instance := range n.settings.Instances {
		for _, volume := range instance.Storage {
			values = append(values, volume.Size, volume.StorageClassName, volume.AccessModes, volume.DataSource)
		}
	}
	return slices.ContainsFunc(values, property.Value.HasSecrets)
}

func (s *server) checkGuard(ctx context.Context, req *pulumirpc.CheckRequest) (*pulumirpc.CheckResponse, error) {
	old, err := decode[guardInputs](req.GetOlds())
	if err != nil {
		return nil, err
	}
	wanted, err := decode[guardInputs](req.GetNews())
	if err != nil {
		return nil, err
	}
	old.Record.Removed = old.Removed
	brief, former := wanted.Briefing, old.Secrets.With(old.Former...)
	network := reporter{host: s.host, urn: brief.URN, secrets: former.With(wanted.Secrets...)}
	if brief.Health != "" {
		network.Warn(brief.Health)
	}
	var live *guard.Live
	if wanted.Cluster != nil {
		if live, err = readGuarded(ctx, *wanted.Cluster, old.Record, wanted.Record); err != nil {
			return nil, errors.New(displayed(unreachable(err).Error(), network.secrets))
		}
		live.Owner, live.Self = brief.Owner, brief.URN
	}
	verdict := guard.Check(old.Record, wanted.Record, live)
	if len(verdict.Refusals) > 0 {
		return &pulumirpc.CheckResponse{Failures: []*pulumirpc.CheckFailure{{Reason: displayed(refusal(verdict.Refusals).Error(), network.secrets)}}}, nil
	}
	strays := slices.DeleteFunc(brief.Shrinking, func(set string) bool { return old.Record.Has(set) || wanted.Record.Has(set) })
	if s.pasts.Store(brief.URN, past{secrets: former, begun: old.Objects, strays: strays, began: time.Now()}); len(strays) > 0 {
		brief.Warnings, brief.Notes = nil, nil // See spareStrays.
	}
	if wanted.Rendering {
		verdict.Warnings = append(verdict.Warnings, verdict.Grown...)
	}
	for _, warning := range verdict.Warnings {
		network.Warn(warning.String())
	}
	for _, warning := range brief.Warnings {
		network.Warn(warning)
	}
	for _, note := range brief.Notes {
		network.Info(note)
	}
	checked, err := propertyrpc.Unmarshal(req.GetNews())
	if len(verdict.Record.Removed) > 0 {
		checked = checked.Set("removed", encode(verdict.Record.Removed).WithSecret(checked.Get("record").Secret()))
	}
	if brief.Settled {
		former = old.Secrets
	}
	if former = slices.DeleteFunc(slices.Clone(former), func(secret string) bool { return slices.Contains(wanted.Secrets, secret) }); len(former) > 0 {
		checked = checked.Set("formerSecrets", encode(former).WithSecret(true))
	}
	return &pulumirpc.CheckResponse{Inputs: propertyrpc.Marshal(checked.Delete(briefingKey))}, err
}

func readGuarded(ctx context.Context, connection cluster.Connection, old, wanted guard.Record) (*guard.Live, error) {
	client, err := connection.Connect()
	if err != nil {
		return nil, err
	}
	live := &guard.Live{}
	if live.New, err = client.StatefulSets(ctx, wanted.Namespace); err != nil {
		return nil, err
	}
	// An update has waited for these to go, so only a preview meets them.
	maps.DeleteFunc(live.New, func(_ string, set *appsv1.StatefulSet) bool {
		return set.DeletionTimestamp != nil && guard.Manages(set) && set.Labels[render.NetworkLabel] == wanted.Network
	})
	if old.Namespace == "" {
		return live, nil
	}
	if old.Namespace != wanted.Namespace {
		live.Old, err = client.StatefulSets(ctx, old.Namespace)
		return live, err
	}
	live.Old = live.New
	live.Claims, err = client.Claims(ctx, old.Namespace)
	return live, err
}
