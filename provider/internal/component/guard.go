package component

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// guardInputs are a Guard's inputs. A component cannot read its own past, but a resource's Check gets its old
// inputs, and runs before anything is stored. So the Guard refuses there, and a refusal leaves no trace.
type guardInputs struct {
	Record guard.Record `json:"record"`
	// Removed is guard.Record.Removed. Check adds it, and it is no reason for an update.
	Removed map[string]guard.Instance `json:"removed"`
	// Edited names the StatefulSets whose storage has ever been edited, other than by growth. Check adds it too.
	Edited  []string            `json:"edited"`
	Cluster *cluster.Connection `json:"cluster"`
	// Rendering is true with renderYamlToDirectory.
	Rendering bool `json:"rendering"`
	// Secrets are the program's. Check adds Former: those of earlier programs that a pod may still have.
	Secrets mask.Secrets `json:"secrets"`
	Former  mask.Secrets `json:"formerSecrets"`
	// Objects names those that the update goes on to make. Check adds the removed StatefulSets that the last one had.
	Objects  []string `json:"objects"`
	Briefing briefing `json:"briefing"`
}

// unresolved returns the doubts about objects that the last update did not have. Format version 1 lists none, and is trusted.
func (in guardInputs) unresolved(doubts map[string]string) (refusals []string) {
	for _, object := range slices.Sorted(maps.Keys(doubts)) {
		if !slices.Contains(in.Objects, object) && (in.Objects != nil || in.Record.Network == "") {
			refusals = append(refusals, doubts[object])
		}
	}
	return refusals
}

// past is what a Guard's old inputs tell the rest of the update. They are saved before any object is touched.
type past struct {
	secrets mask.Secrets
	// begun names the objects of the last update, however far that got.
	begun []string
	// strays are those of briefing.Shrinking that no saved update has had.
	strays []string
	// edited is guardInputs.Edited, and never nil once the Guard has been checked.
	edited []string
	// surprises means that the first check has taken something else for granted.
	surprises bool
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
	// Owner is network.Journal.Owner, and Settled is checks.Report.Settled.
	Owner    resource.URN `json:"owner"`
	Settled  bool         `json:"settled"`
	Health   string       `json:"health"`
	Warnings []string     `json:"warnings"`
	Notes    []string     `json:"notes"`
	// Refusals are those that hold only if Remade is right.
	Refusals []string `json:"refusals"`
	// Shrinking names the StatefulSets whose nodes the messages take to be leaving.
	Shrinking []string `json:"shrinking"`
	// Adopted names the StatefulSets that takeOver adopts. Doubts are those of takeover.Report.
	Adopted []string          `json:"adopted"`
	Doubts  map[string]string `json:"doubts"`
	// Protected is the resource option protect.
	Protected bool `json:"protected"`
	// Removed names the StatefulSets that the cluster has and the program lacks.
	Removed []string `json:"removed"`
	// These three are those of checks.Report, network.Snapshot and guard.Record.
	Remade   []string     `json:"remade"`
	SetAside bool         `json:"setAside"`
	Reach    *guard.Reach `json:"reach"`
}

const briefingKey = "briefing"

func (n *nodeNetwork) registerGuard(ctx context.Context) (pulumi.Resource, error) {
	brief := briefing{
		URN: n.reporter.urn, Owner: resource.URN(n.live.Journal.Owner), Settled: n.report.Settled,
		Health: report.Health(n.report.Findings), Warnings: report.Warnings(n.report.Findings), Notes: report.Notes(n.report.Findings, n.ctx.DryRun()), Refusals: report.Texts(n.report.Findings, finding.Refusal),
		Remade: n.report.Remade, SetAside: n.live.SetAside, Reach: n.reach(),
		Adopted: slices.Sorted(maps.Keys(n.takeover.Sets)), Doubts: n.doubts, Protected: n.request.GetProtect(), Removed: n.removedSets(n.live),
	}
	for _, shrink := range n.report.Shrinks {
		brief.Shrinking = append(brief.Shrinking, shrink.Name)
	}
	return n.registerOwn(ctx, guardType, pulumi.Map{
		briefingKey: toInput(encode(brief).WithSecret(true)),
		"secrets":   secretList(n.reporter.secrets),
		"objects":   pulumi.ToStringArray(n.objectNames()),
		"record":    toInput(encode(specs.RecordOf(n.settings)).WithSecret(n.hasSecretIdentity())),
		"cluster":   n.connection(),
		"rendering": pulumi.Bool(n.target.Directory != ""),
	}, nil)
}

// hasSecretIdentity says whether what the Guard and the Rollout store holds a secret.
func (n *nodeNetwork) hasSecretIdentity() bool {
	values := []property.Value{n.settings.Namespace}
	for _, instance := range n.settings.Instances {
		for _, volume := range instance.Storage {
			values = append(values, volume.Size, volume.StorageClassName, volume.AccessModes, volume.DataSource,
				volume.Labels, volume.Annotations, volume.VolumeMode, volume.Selector)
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
	old.Record.Removed, wanted.Record.Reach = old.Removed, wanted.Briefing.Reach
	brief, former := wanted.Briefing, old.Secrets.With(old.Former...)
	network := reporter{host: s.host, urn: brief.URN, secrets: former.With(wanted.Secrets...)}
	if brief.Health != "" {
		network.Warn(brief.Health)
	}
	var live *guard.Live
	if wanted.Cluster != nil {
		if live, err = readGuarded(ctx, *wanted.Cluster, old.Record, wanted.Record, brief.SetAside); err != nil {
			return nil, errors.New(displayed(unreachable(err).Error(), network.secrets))
		}
		live.Sibling, live.Adopted, live.Protected = siblingOf(brief.URN, brief.Owner), brief.Adopted, brief.Protected
	}
	verdict := guard.Check(old.Record, wanted.Record, live)
	strays := slices.DeleteFunc(brief.Shrinking, func(set string) bool { return old.Record.Has(set) || wanted.Record.Has(set) })
	edited := verdict.EditedSince(old.Edited)
	surprises := len(strays) > 0 || slices.ContainsFunc(brief.Remade, func(set string) bool { return !slices.Contains(edited, set) })
	if surprises {
		brief.Refusals, brief.Warnings, brief.Notes = nil, nil, nil // See reconsider.
	}
	brief.Refusals = append(brief.Refusals, old.unresolved(brief.Doubts)...)
	if leavesItsCluster(ctx, old, wanted, live) {
		brief.Refusals = append(brief.Refusals, otherCluster)
	}
	if len(verdict.Refusals)+len(brief.Refusals) > 0 {
		cause := errors.New(strings.Join(append(report.Texts(verdict.Refusals, finding.Refusal), brief.Refusals...), "\n"))
		return &pulumirpc.CheckResponse{Failures: []*pulumirpc.CheckFailure{{Reason: displayed(refusal(cause).Error(), network.secrets)}}}, nil
	}
	s.pasts.Store(brief.URN, past{secrets: former, begun: old.Objects, strays: strays, edited: edited, surprises: surprises, began: time.Now()})
	if wanted.Rendering {
		verdict.Warnings = append(verdict.Warnings, verdict.Grown...)
	}
	for _, warning := range verdict.Warnings {
		network.Warn(report.Words(warning))
	}
	for _, warning := range brief.Warnings {
		network.Warn(warning)
	}
	for _, note := range brief.Notes {
		network.Info(note)
	}
	checked, err := propertyrpc.Unmarshal(req.GetNews())
	if len(verdict.Record.Removed) > 0 {
		// Nothing tells any more which of an earlier program's values were secrets.
		checked = checked.Set("removed", encode(verdict.Record.Removed).WithSecret(true))
	}
	if len(edited) > 0 {
		checked = checked.Set("edited", encode(edited))
	}
	for _, set := range brief.Removed {
		if object := (drift.Ref{Kind: statefulSet, Name: set}).String(); slices.Contains(old.Objects, object) {
			checked = checked.Set("objects", tree.Append(checked.Get("objects"), property.New(object)))
		}
	}
	if brief.Settled {
		former = old.Secrets
	}
	if former = slices.DeleteFunc(slices.Clone(former), func(secret string) bool { return slices.Contains(wanted.Secrets, secret) }); len(former) > 0 {
		checked = checked.Set("formerSecrets", encode(former).WithSecret(true))
	}
	return &pulumirpc.CheckResponse{Inputs: propertyrpc.Marshal(checked.Delete(briefingKey))}, err
}

// siblingOf returns the resource that last updated the network, if that is another one of the same stack.
func siblingOf(self, owner resource.URN) *guard.Sibling {
	if !owner.IsValid() || owner == self || owner.Stack() != self.Stack() || owner.Project() != self.Project() {
		return nil
	}
	return &guard.Sibling{Name: owner.Name(), URN: string(owner), SameParent: owner.QualifiedType() == self.QualifiedType()}
}

const otherCluster = "provider: its settings no longer lead to the cluster that the network runs in. Pulumi would delete every node there at once, " +
	"and any new one would start on an empty disk. Go back to the earlier settings. To move, add a second NodeNetwork, let it sync, and remove the old one"

// leavesItsCluster asks the last update's cluster, if the network is not in the one that this update reaches. One that does not answer is gone.
func leavesItsCluster(ctx context.Context, old, wanted guardInputs, live *guard.Live) bool {
	if old.Cluster == nil || !wanted.Rendering && (live == nil || *wanted.Cluster == *old.Cluster || old.Record.RunsIn(live.Old)) {
		return false
	}
	client, err := old.Cluster.Connect()
	if err != nil {
		return false
	}
	sets, err := client.StatefulSets(ctx, old.Record.Namespace)
	return err == nil && old.Record.RunsIn(sets)
}

func readGuarded(ctx context.Context, connection cluster.Connection, old, wanted guard.Record, setAside bool) (*guard.Live, error) {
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
		return set.DeletionTimestamp != nil && network.Manages(set) && set.Labels[naming.NetworkLabel] == wanted.Network
	})
	if setAside {
		spare, err := client.Spare(ctx, wanted.Namespace, wanted.Network)
		if err != nil {
			return nil, err
		} else if spare != nil {
			live.New[spare.Name] = spare
		}
	}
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
