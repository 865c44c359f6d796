// Package convert turns StatefulSets and their Services into the inputs of one NodeNetwork. It is pure.
//
// Whatever the inputs do not say as the source did gets a remark, and a result that does not render back to the source is never returned.
//
// The pods' network label names the network, or else the StatefulSets' common prefix does. The rest of a name, or an instance label,
// names the instance. An anti-affinity term that is looser than the StatefulSets' selectors stays in the template, unless it goes by
// app.kubernetes.io/name and instance. The largest minReadySeconds becomes the rollout's. A network's own objects give its inputs back,
// as far as they show them, and files needs the ConfigMaps and Secrets for that.
package convert
