package sim

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// disks is what updates have done to claims and volumes. Every volume is deleted with its claim, unless it is retained.
type disks struct {
	retained  map[string]bool
	discarded map[types.UID]bool
}

func (w *world) newClaim(claim corev1.PersistentVolumeClaim) {
	w.serial++
	claim.UID, claim.CreationTimestamp = types.UID(fmt.Sprintf("00000000-0000-0000-0000-%012d", w.serial)), w.stamp()
	w.putClaim(&claim)
}

// entriesFor is the operator, who looks up the claims of some nodes for replaceClaims.
func (w *world) entriesFor(nodes []string) (entries []string) {
	for _, node := range nodes {
		if claim := w.claims[claimOf(node)]; claim != nil {
			entries = append(entries, network.Entry(claim))
		}
	}
	return entries
}

func (w *world) isNamed(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && len(w.program.Replace) > 0 && slices.Contains(w.program.Replace, network.Entry(claim))
}

// hasClaims says whether the scheduler would consider a pod.
func (w *world) hasClaims(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(network.ClaimsOf(pod), func(name string) bool { return w.claims[name] == nil || w.discarded[w.claims[name].UID] })
}

func (s *session) TryDiscard(ctx context.Context, _ *corev1.PersistentVolumeClaim) error {
	return s.request(ctx, func() error { return nil })
}

func (s *session) Retain(ctx context.Context, volume string) error {
	return s.write(ctx, func() error {
		if s.now < s.retainDeniedUntil {
			return apierrors.NewForbidden(corev1.Resource("persistentvolumes"), volume, errChanged)
		}
		if !slices.ContainsFunc(s.nodes, func(node string) bool {
			claim := s.claims[claimOf(node)]
			return claim != nil && claim.Spec.VolumeName == volume && !s.isNamed(claim)
		}) {
			s.tell("the update retains %s", volume)
			s.retained[volume] = true
		} else {
			s.breaks("promise 2: %s was touched, and its claim is not named", volume)
		}
		return nil
	})
}

func (s *session) Discard(ctx context.Context, read *corev1.PersistentVolumeClaim) error {
	return s.write(ctx, func() error {
		switch now := s.claims[read.Name]; {
		case now == nil:
			return apierrors.NewNotFound(corev1.Resource("persistentvolumeclaims"), read.Name)
		case now.UID != read.UID || read.Spec.VolumeName == "" && now.ResourceVersion != read.ResourceVersion:
			return apierrors.NewConflict(corev1.Resource("persistentvolumeclaims"), read.Name, errChanged)
		case now.DeletionTimestamp == nil:
			_, node, _ := strings.Cut(now.Name, "-")
			s.judgeDiscard(node, now)
			claim := *now
			claim.DeletionTimestamp, s.discarded[claim.UID] = new(s.stamp()), true
			s.putClaim(&claim)
			s.collectClaims(node)
		default:
			s.discarded[now.UID] = true // Nobody can save it any more.
			_, node, _ := strings.Cut(now.Name, "-")
			s.collectClaims(node)
		}
		return nil
	})
}

// collectClaims is the controller that protects a claim for as long as a pod with a host uses it.
func (w *world) collectClaims(node string) {
	for _, name := range []string{claimOf(node), logsOf(node)} {
		claim := w.claims[name]
		if claim == nil || !w.discarded[claim.UID] {
			continue
		}
		w.after(w.upTo(time.Second), func() {
			pod := w.pods[node]
			if now := w.claims[name]; now != nil && now.UID == claim.UID && (pod == nil || pod.Spec.NodeName == "" || !slices.Contains(network.ClaimsOf(pod), name)) {
				w.removeClaim(node, name)
				if pod == nil {
					// The StatefulSet controller does not watch claims. It has been failing, and waits longer each time.
					w.after(w.upTo(pick(w.dice, time.Second, longestBackOff)), func() { w.poke(&w.setLoop, time.Millisecond) })
				}
			}
		})
	}
}

func (w *world) removeClaim(node, name string) {
	w.tell("claim %s has gone", name)
	if r := w.records[node]; name == claimOf(node) {
		r.pinnedTo, r.boundEarly, r.blank, w.placementChanged = "", false, true, w.now
	}
	w.claims = with(w.claims, name, nil)
	w.watch.sendClaims()
}

// judgeDiscard is called as the update's request to delete a claim takes effect.
func (w *world) judgeDiscard(node string, claim *corev1.PersistentVolumeClaim) {
	w.tell("the update deletes claim %s", claim.Name)
	if claim.Spec.VolumeName == "" {
		w.unordered = true // Its pod may be up to date by the time that it is stopped.
		return
	}
	r, pod := w.records[node], w.pods[node]
	switch {
	case !w.isNamed(claim):
		w.breaks("promise 2: claim %s was deleted, and is not named", claim.Name)
	case !w.retained[claim.Spec.VolumeName]:
		w.breaks("promise 2: claim %s was deleted, and its volume goes with it", claim.Name)
	case isReady(pod) && w.now-r.readySince > notice && !w.disturbed:
		w.breaks("promise 2: claim %s was deleted under a running node", claim.Name)
	}
	// A node that has yet to come up on its last new disk has nothing on it.
	for _, other := range w.nodes {
		o := w.records[other]
		if !r.emptied && !r.blank && o.emptied && w.isWanted(other) && (!w.program.IgnoreUnhealthy || o.emptiedAt >= w.updateBegan) {
			w.breaks("%s lost its disk while %s had yet to come up on a new one", node, other)
		}
	}
	if !r.emptied {
		r.emptied, r.emptiedAt = true, w.now
	}
	w.replaced++
}
