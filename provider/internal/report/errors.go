package report

import (
	"errors"
	"fmt"
	"strings"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
)

// Why a run waits, for reasons of its own.
var (
	ErrRecreating  = errors.New("a StatefulSet is being created again")
	ErrUnrenewed   = errors.New("this run cannot confirm that it is the only one that acts on the network")
	ErrNotObserved = errors.New("the StatefulSet controller has not caught up")
)

// describe words the errors in which the engine has put facts. To an API error it adds the name of the refusing budget.
func describe(err error) string {
	if s, ok := errors.AsType[*quota.Shortage](err); ok {
		return fmt.Sprintf("ResourceQuota %s has no room for the next pod of %s: it needs %s of %s, the others use %s by then, and the limit is %s",
			s.Quota, s.Node, &s.Needed, s.Resource, &s.Others, &s.Limit)
	}
	if s, ok := errors.AsType[*quota.ClaimShortage](err); ok {
		return fmt.Sprintf("ResourceQuota %s has no room for claim %s at %s: %s would come to %s by then, and the limit is %s",
			s.Quota, s.Claim.Name, s.Claim.Spec.Resources.Requests.Storage(), s.Resource, &s.Total, &s.Limit)
	}
	if full, ok := errors.AsType[*placement.HostTooFull](err); ok {
		return fmt.Sprintf("host %s has %s for it", full.Host, obstacleCell(full.Obstacle))
	}
	if contest, ok := errors.AsType[*plan.Contest](err); ok {
		return "it may need the same host as a node of " + List(contest.Networks) + ", which has yet to get one"
	}
	if awaited, ok := errors.AsType[*plan.AwaitedHost](err); ok {
		return "it needs a new host, for which pod " + awaited.StandIn + " asks" + when(awaited.PlacedOn != "", ", and which "+awaited.PlacedOn+" cannot be yet")
	}
	if _, ok := errors.AsType[*plan.StandInRefusal](err); ok {
		return "its stand-in, which asks an autoscaler for a host, cannot be created: " + err.Error()
	}
	if failed, ok := errors.AsType[*finding.CheckFailed](err); ok {
		question := questions[failed.Check]
		return strings.ToLower(question[:1]) + question[1:] + " could not be checked: " + failed.Err.Error()
	}
	if cause, ok := apierrors.StatusCause(err, policyv1.DisruptionBudgetCause); ok {
		return err.Error() + " " + cause.Message
	}
	return err.Error()
}
