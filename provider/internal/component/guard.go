package component

import (
	"context"
	"maps"
	"slices"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	"github.com/pulumi/pulumi/sdk/v3/go/property"
	"github.com/pulumi/pulumi/sdk/v3/go/propertyrpc"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/guard"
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
}

func (n *nodeNetwork) registerGuard(ctx context.Context) (pulumi.Resource, error) {
	record, err := guard.RecordOf(n.settings)
	if err != nil {
		return nil, err
	}
	return n.registerOwn(ctx, guardType, pulumi.Map{
		"record":    toInput(encode(record).WithSecret(n.hasSecretIdentity())),
		"cluster":   n.connection(),
		"rendering": pulumi.Bool(n.target.Directory != ""),
	}, nil)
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
	var live *guard.Live
	if wanted.Cluster != nil {
		if live, err = readGuarded(ctx, *wanted.Cluster, old.Record, wanted.Record); err != nil {
			return nil, unreachable(err)
		}
		live.MayHaveMoved = old.Cluster != nil && *old.Cluster != *wanted.Cluster
	}
	verdict := guard.Check(old.Record, wanted.Record, live)
	if len(verdict.Refusals) > 0 {
		return &pulumirpc.CheckResponse{Failures: []*pulumirpc.CheckFailure{{Reason: refusal(verdict.Refusals).Error()}}}, nil
	}
	if wanted.Rendering {
		verdict.Warnings = append(verdict.Warnings, verdict.Grown...)
	}
	for _, warning := range verdict.Warnings {
		reporter{host: s.host, urn: resource.URN(req.GetUrn())}.Warn(warning.String())
	}
	checked, err := propertyrpc.Unmarshal(req.GetNews())
	if len(verdict.Record.Removed) > 0 {
		checked = checked.Set("removed", encode(verdict.Record.Removed).WithSecret(checked.Get("record").Secret()))
	}
	return &pulumirpc.CheckResponse{Inputs: propertyrpc.Marshal(checked)}, err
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
