package component

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pulumi/pulumi/sdk/v3/go/common/resource"
	pulumirpc "github.com/pulumi/pulumi/sdk/v3/proto/go"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// This file is what happens around the deletion of a whole network. The Rollout goes before every object, and the Guard after them.
// Both have only the credentials of the last update, so a cluster that they cannot read holds up neither.

// deleteRollout sees to it that the claims stay, and names them.
func (s *server) deleteRollout(ctx context.Context, req *pulumirpc.DeleteRequest) error {
	inputs, err := decode[rolloutInputs](req.GetOldInputs())
	if err != nil {
		return err
	}
	voice := reporter{host: s.host, urn: resource.URN(req.GetUrn()), secrets: inputs.Secrets}
	var claims []string
	for _, set := range inputs.Spec.Sets {
		for volume := range set.Sizes {
			for ordinal := range set.Replicas {
				claims = append(claims, naming.ClaimName(volume, set.Name, ordinal))
			}
		}
	}
	var live network.Snapshot
	client, err := inputs.Cluster.Connect()
	if err == nil {
		client = client.For(inputs.Spec.Keys, inputs.Spec.Headless)
		live, err = client.ReadNetwork(ctx, inputs.Spec.Namespace, inputs.Spec.Network)
	}
	if err != nil {
		voice.Warn(report.Unchecked(finding.CheckClaimOwners, err))
		return nil
	}
	var objects []drift.Ref
	for _, name := range slices.Sorted(maps.Keys(live.Sets)) {
		if network.Manages(live.Sets[name]) {
			objects = append(objects, drift.Ref{Kind: statefulSet, Name: name})
		}
	}
	for _, object := range inputs.Objects {
		if kind, name, _ := strings.Cut(object, " "); kind != statefulSet {
			objects = append(objects, drift.Ref{Kind: kind, Name: name})
		}
	}
	if err := update.KeepClaims(ctx, client.Retrying(inputs.Spec.Timeout()), live, objects); err != nil {
		return errors.New(displayed(err.Error(), voice.secrets))
	}
	if len(claims) > 0 {
		voice.Info(report.ClaimsLeft(slices.Sorted(slices.Values(claims))))
	}
	return nil
}

// deleteGuard clears away what a killed update has left where Pulumi does not look.
func (s *server) deleteGuard(ctx context.Context, req *pulumirpc.DeleteRequest) error {
	inputs, err := decode[guardInputs](req.GetOldInputs())
	if err != nil || inputs.Cluster == nil {
		return err
	}
	voice, record := reporter{host: s.host, urn: resource.URN(req.GetUrn()), secrets: inputs.Secrets}, inputs.Record
	var left []string
	client, err := inputs.Cluster.Connect()
	if err == nil {
		left, err = deleteOrphans(ctx, client.For(record.Keys, record.Headless), record)
	}
	if err != nil {
		voice.Warn(report.Unchecked(finding.CheckLeftovers, err))
	} else if len(left) > 0 {
		voice.Warn(report.LeftRunning(record.Namespace, left))
	}
	return nil
}

// deleteOrphans deletes the spare copy of a StatefulSet that was being created again, and its pods. It names any other pod with no owner.
func deleteOrphans(ctx context.Context, client *cluster.Client, record guard.Record) (left []string, err error) {
	// A Guard can also be deleted by --replace, while its network runs.
	headless := drift.Ref{Kind: service, Name: cmp.Or(record.Headless, naming.HeadlessService(record.Network))}
	if live, err := client.Object(ctx, record.Namespace, headless); err != nil || live != nil && live.GetDeletionTimestamp() == nil {
		return nil, err
	}
	spare, err := client.Spare(ctx, record.Namespace, record.Network)
	if err != nil && !cluster.LacksRight(err) {
		return nil, err
	}
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		pods, err := client.Pods(ctx, record.Namespace, record.Network)
		left = nil
		for _, name := range slices.Sorted(maps.Keys(pods)) {
			switch pod, owner := pods[name], metav1.GetControllerOf(pods[name]); {
			case pod.DeletionTimestamp != nil:
			case spare != nil && network.SetOf(name) == spare.Name && (owner == nil || owner.UID == spare.UID):
				if err := client.Delete(ctx, pod); err != nil && !apierrors.IsNotFound(err) {
					return err
				}
			case owner == nil:
				left = append(left, name)
			}
		}
		return err
	})
	if err != nil || spare == nil {
		return left, err
	}
	return left, client.DropSpare(ctx, record.Namespace, record.Network)
}
