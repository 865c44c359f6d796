package settings

import (
	"slices"
	"time"
)

var rolloutInputs = []string{
	"strategy", "order", "timeoutSeconds", "minReadySeconds", "waitForNewNodes", "ignoreUnhealthy", "only", "paused", "stopAfterSeconds", "byZone", "prePull",
}

const (
	defaultTimeoutSeconds = 600
	// theOthers stands in rollout.order for the instances that it does not name.
	theOthers    = "*"
	needsGuarded = `has no effect while rollout.strategy is "kubernetes", which leaves the restarts to Kubernetes: remove one of the two`
)

func readRollout(in input) Rollout {
	rollout := Rollout{
		Strategy:        choice(in.field("strategy"), Guarded, Kubernetes),
		Timeout:         time.Duration(in.field("timeoutSeconds").count(defaultTimeoutSeconds, 1)) * time.Second,
		MinReady:        time.Duration(in.field("minReadySeconds").count(0, 0)) * time.Second,
		WaitForNewNodes: in.field("waitForNewNodes").flag(true),
		IgnoreUnhealthy: in.field("ignoreUnhealthy").flag(false),
		Canary:          !in.field("only").IsNull(),
		Paused:          in.field("paused").flag(false),
		StopAfter:       time.Duration(in.field("stopAfterSeconds").count(0, 1)) * time.Second,
		ByZone:          in.field("byZone").flag(false),
		PrePull:         in.field("prePull").flag(false),
	}
	for _, name := range []string{"only", "paused", "stopAfterSeconds", "byZone", "prePull"} {
		if field := in.field(name); rollout.Strategy != Guarded && !field.IsNull() && (!field.IsBool() || field.AsBool()) {
			field.fail(needsGuarded)
		}
	}
	return rollout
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
