package plan

import (
	"errors"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/quota"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

const (
	// A refused request is sent again after a pause that doubles between these two. The first is short because
	// a disruption budget's status follows a node's readiness by some milliseconds.
	firstPause, longestPause = 20 * time.Millisecond, 2 * time.Second
	worthAWord               = 250 * time.Millisecond
)

// Setback is a request that has failed.
type Setback struct {
	Goal Goal
	Err  error

	// stepSince is when the lifecycle step that has failed last began to.
	since, stepSince, last time.Time
	pause                  time.Duration
	budgetIsBehind         bool
}

// Final says whether asking again cannot help.
func (s *Setback) Final() bool { return IsFinal(s.Err) }

// TwoBudgets says whether the request was the eviction of a pod that has two disruption budgets.
func (s *Setback) TwoBudgets() bool { return hasTwoBudgets(s.Err) }

// patience is short for what clears by itself only if a controller or a watch is just behind.
func (s *Setback) patience() time.Duration {
	switch {
	case s.step() != "":
		return s.stepSince.Sub(s.since) + stepPatience(s.step())
	case errors.As(s.Err, new(*network.ClaimFault)):
		return briefly
	case errors.As(s.Err, new(*quota.Shortage)), errors.As(s.Err, new(*PullRefusal)):
		return aRetry
	}
	return untilTimeout
}

func (s *Setback) step() lifecycle.Kind {
	if failure, ok := errors.AsType[*lifecycle.Failure](s.Err); ok {
		return failure.Kind
	}
	return ""
}

func (s *Setback) brief() bool { return s.pause <= worthAWord }

// IsFinal says whether an answer would be the same if the request were made again.
func IsFinal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || errors.Is(err, network.ErrNoService) || hasTwoBudgets(err)
}

func hasTwoBudgets(err error) bool {
	return apierrors.IsInternalError(err) && strings.Contains(err.Error(), `more than one PodDisruptionBudget`)
}

// settle starts or prolongs a setback if a request has failed, and ends that of its goal if it has not.
func (p *Plan) settle(request Request, err error, now time.Time) {
	if err != nil {
		p.setBack(request, err, now)
	} else if p.setback != nil && p.setback.Goal == request.Goal() {
		p.setback = nil
	}
}

// unless drops an error that is as good as success.
func unless(err error, harmless ...func(error) bool) error {
	if slices.ContainsFunc(harmless, func(is func(error) bool) bool { return is(err) }) {
		return nil
	}
	return err
}

func (p *Plan) setBack(request Request, err error, now time.Time) {
	setback := &Setback{Goal: request.Goal(), Err: err, since: now, stepSince: now, last: now, pause: firstPause}
	// One choice asks several nodes, and their failures share its timeout.
	if old := p.setback; old != nil && (old.Goal == setback.Goal || old.step() != "" && setback.step() != "") {
		if setback.since, setback.pause = old.since, min(2*old.pause, longestPause); old.step() == setback.step() {
			setback.stepSince = old.stepSince
		}
	}
	p.setback = setback
}

// holdBack returns what to do in place of a request that has just failed, or nil.
func (p *Plan) holdBack(request Request) Step {
	switch s := p.setback; {
	case s == nil || s.Goal != request.Goal():
	case s.Final() || s.last.Sub(s.since) >= min(s.patience(), p.Spec.Timeout()):
		return Fail{Cause: Refused, Setback: s}
	case !p.lasted(s.last, s.pause):
		return Wait{Setback: s, Brief: s.brief()}
	}
	return nil
}

func (p *Plan) request(request Request) Step {
	if instead := p.holdBack(request); instead != nil {
		return instead
	}
	return request
}

// hindered treats what stands in the way of a request like the cluster's refusal of it.
func (p *Plan) hindered(request Request, cause error) Step {
	if wait := p.holdBack(request); wait != nil {
		return wait
	}
	return transition(func() { p.setBack(request, cause, p.Now) })
}
