package sim

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// This file models an autoscaler, which adds a host for each pod that has none, and the stand-ins that ask it for one.

const longestProvisioning = 30 * time.Second

func (d *drawer) withAutoscaler(h History) History {
	h.Autoscales = !d.autoscaler.oneIn(4)
	for i := range h.Updates {
		h.Updates[i].Program.PlacementCheck = policy.Provision
	}
	h.Last.PlacementCheck = policy.Provision
	return h
}

// provisionFor adds a host in a while, if it is still wanted then and the node's volume lets that help.
func (w *world) provisionFor(node string, isWanted func() bool, then func(host string)) {
	if !w.history.Autoscales || w.records[node].pinnedTo != "" && !w.isNamed(w.claims[claimOf(node)]) {
		return
	}
	w.after(time.Second+w.upTo(longestProvisioning), func() {
		if isWanted() {
			w.addHost("")
			host := w.hosts.Hosts[len(w.hosts.Hosts)-1].Name
			w.tell("the autoscaler adds %s for %s", host, node)
			w.provisioned++
			w.disturbed = true
			then(host)
		}
	})
}

func (w *world) createStandIn(pod corev1.Pod) {
	node := pod.Labels[network.StandInLabel]
	w.tell("the update creates a stand-in for %s", node)
	if naming.NetworkOf(pod.Labels) != "" || len(pod.Spec.Volumes) > 0 {
		w.breaks("the stand-in of %s could be taken for a node", node)
	}
	w.provisionFor(node, func() bool { return w.pulls[pod.Name] != nil && w.pulls[pod.Name].UID == pod.UID }, func(host string) {
		pod.Spec.NodeName = host
		w.putPull(pod.Name, &pod)
	})
}

// collectStandIn is the garbage collector, once the pod that owns a stand-in has gone.
func (w *world) collectStandIn(node string) {
	if standIn := w.pulls[network.Member{Name: node}.StandInName()]; standIn != nil {
		w.after(w.upTo(time.Second), func() {
			if now := w.pulls[standIn.Name]; now != nil && now.UID == standIn.UID {
				w.putPull(standIn.Name, nil)
			}
		})
	}
}
