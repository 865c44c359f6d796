package settings

import (
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

var rolloutInputs = []string{
	"strategy", "order", "timeoutSeconds", "minReadySeconds", "waitForNewNodes", "ignoreUnhealthy", "only", "paused", "stopAfterSeconds", "byZone", "prePull",
	"trialSeconds", "onFailure",
}

const (
	// theOthers stands in rollout.order for the instances that it does not name.
	theOthers    = "*"
	needsGuarded = `has no effect while rollout.strategy is "kubernetes", which leaves the restarts to Kubernetes: remove one of the two`
)

// readPolicy takes all the inputs. It also returns the input rollout, whose lists are read with the instances.
func readPolicy(in input) (p policy.Policy, rollout input) {
	p.MaxUnavailable = in.field("maxUnavailable").count(1, 1)
	p.DisruptionBudget = in.field("disruptionBudget").flag(true)
	p.PlacementCheck = choice(in.field("placementCheck"), policy.Refuse, policy.Provision, policy.Warn, policy.NoCheck)
	p.Rebalance = in.field("rebalance").flag(false)

	rollout = in.field("rollout").object(rolloutInputs)
	p.Strategy = choice(rollout.field("strategy"), policy.Guarded, policy.Kubernetes)
	p.TimeoutSeconds = rollout.field("timeoutSeconds").count(policy.DefaultTimeoutSeconds, 1)
	p.MinReadySeconds = rollout.field("minReadySeconds").count(0, 0)
	p.WaitForNewNodes = rollout.field("waitForNewNodes").flag(true)
	p.IgnoreUnhealthy = rollout.field("ignoreUnhealthy").flag(false)
	p.Canary = !rollout.field("only").IsNull()
	p.Paused = rollout.field("paused").flag(false)
	p.StopAfterSeconds = rollout.field("stopAfterSeconds").count(0, 1)
	p.ByZone = rollout.field("byZone").flag(false)
	p.PrePull = rollout.field("prePull").flag(false)
	readProof(rollout, &p)
	for _, name := range []string{"only", "paused", "stopAfterSeconds", "byZone", "prePull"} {
		if field := rollout.field(name); !p.Guarded() && !field.IsNull() && (!field.IsBool() || field.AsBool()) {
			field.fail(needsGuarded)
		}
	}
	return p, rollout
}

// readProof reads how a release has to prove itself. What turns that off is no contradiction of the strategy kubernetes.
func readProof(rollout input, p *policy.Policy) {
	trial, onFailure := rollout.field("trialSeconds"), rollout.field("onFailure")
	switch seconds := trial.count(policy.DefaultTrialSeconds, 0); {
	case seconds == 0:
		p.TrialSeconds = policy.NoTrial
	case !p.Guarded() && !trial.IsNull():
		trial.fail(needsGuarded)
	case seconds != policy.DefaultTrialSeconds:
		p.TrialSeconds = seconds
	}
	if choice(onFailure, policy.Stop, policy.Revert) == policy.Revert {
		if p.OnFailure = policy.Revert; !p.Guarded() {
			onFailure.fail(needsGuarded)
		}
	}
}

// markHeld marks the instances that rollout.only leaves out.
func markHeld(only input, instances []Instance) {
	if only.IsNull() {
		return
	}
	if only.IsArray() && only.empty() {
		only.fail("is empty: name an instance, or remove it to update them all. To stop no node, set rollout.paused")
	}
	listed := map[string]bool{}
	for _, name := range only.texts() {
		if name.instanceIn(instances) >= 0 {
			name.unique(listed, "list each instance once")
		}
	}
	for i := range instances {
		instances[i].Held = !listed[instances[i].Name]
	}
}

func inRolloutOrder(order input, instances []Instance) []Instance {
	places, listed := map[string]int{}, map[string]bool{}
	for _, name := range order.texts() {
		if name.text() == theOthers || name.instanceIn(instances) >= 0 {
			name.unique(listed, "list each instance once")
			places[name.text()] = len(places)
		}
	}
	if !listed[theOthers] {
		places[theOthers] = len(places)
	}
	for i, instance := range instances {
		if instances[i].Place = places[theOthers]; listed[instance.Name] {
			instances[i].Place = places[instance.Name]
		}
	}
	slices.SortStableFunc(instances, func(a, b Instance) int { return a.Place - b.Place })
	return instances
}
