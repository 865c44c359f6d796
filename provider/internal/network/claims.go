package network

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// ClaimFault is a claim for want of which a node would not come back as it was.
type ClaimFault struct {
	Node, Namespace, Claim string
	// Volume is empty where the claim has gone, or never had one.
	Volume string
	// InUse means that the node's pod has the claim now. Otherwise only its next pod names it.
	InUse bool
	// Going means that the claim exists, and has been deleted.
	Going bool
}

func (f *ClaimFault) Error() string {
	switch {
	case f.InUse && f.Going:
		return fmt.Sprintf("claim %s has been deleted, and only the pod of %s still keeps it, so a restart would lose its disk", f.Claim, f.Node)
	case f.InUse:
		return fmt.Sprintf("claim %s has gone from under the pod of %s, so a restart may lose its disk", f.Claim, f.Node)
	case f.Going:
		return fmt.Sprintf("the next pod of %s needs claim %s, which is being deleted", f.Node, f.Claim)
	}
	return fmt.Sprintf("the next pod of %s needs claim %s, which does not exist", f.Node, f.Claim)
}

// ClaimFault returns why the node must keep its pod, or nil. A pod with no host keeps no claim alive.
func (m Member) ClaimFault(claims map[string]*corev1.PersistentVolumeClaim) *ClaimFault {
	if !m.Present() || m.Host() == "" {
		return nil
	}
	inUse := ClaimsOf(m.Pod)
	if len(inUse)+len(m.Set.Spec.Template.Spec.Volumes) == 0 {
		return nil
	}
	next, made := m.Submitted()
	for _, name := range ClaimsOf(next) {
		fault := ClaimFault{Node: m.Name, Namespace: m.Set.Namespace, Claim: name, InUse: slices.Contains(inUse, name)}
		switch claim := claims[name]; {
		case claim != nil && claim.DeletionTimestamp != nil:
			fault.Volume, fault.Going = claim.Spec.VolumeName, true
		case claim != nil || name == "":
			continue
		case !fault.InUse && slices.ContainsFunc(made, func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == name }):
			continue
		}
		return &fault
	}
	return nil
}

// ClaimsOf names the claims that a pod mounts.
func ClaimsOf(pod *corev1.Pod) (claims []string) {
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims = append(claims, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return claims
}
