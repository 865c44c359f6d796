// Package placement forecasts whether the scheduler can give each node a host. It is pure: it reads
// the objects that it is handed and changes none of them.
//
// It models cordons, readiness, taints, node selectors and required node affinity; CPU, memory, extended resources and the pod count,
// with sidecars, init containers and limits that stand for requests; host ports and hostNetwork; required affinity, and required
// anti-affinity in both directions, with namespace selectors, matchLabelKeys and mismatchLabelKeys; every DoNotSchedule constraint, with
// minDomains and both inclusion policies; and volumes' node affinity and zone labels, a class's allowedTopologies, and the unclaimed
// volumes of a class with no provisioner.
//
// Some settings could overturn a forecast, and so give a doubt and never a refusal: a priority that could preempt, schedulerName,
// resourceClaims, schedulingGroup, runtimeClassName where no dry run can be made, schedulingGates, nodeName, and a taint that is named
// after a resource that the node asks for.
//
// The search tries every order and every host that the scheduler could choose, and counts like hosts and like nodes once. It has a fixed
// limit. Past that, it refuses only for a node that has no host wherever the others land.
package placement
