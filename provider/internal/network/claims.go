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

// NextClaims names the claims that the node's next pod mounts.
func (m Member) NextClaims() []string {
	return ClaimsOf(&corev1.Pod{Spec: corev1.PodSpec{Volumes: m.nextVolumes()}})
}

// ClaimFault returns why the node must keep its pod, or nil. A pod with no host keeps no claim alive.
func (m Member) ClaimFault(claims map[string]*corev1.PersistentVolumeClaim) *ClaimFault {
	if !m.Present() || m.Host() == "" {
		return nil
	}
	inUse := ClaimsOf(m.Pod)
	for _, name := range m.NextClaims() {
		fault := ClaimFault{Node: m.Name, Namespace: m.Set.Namespace, Claim: name, InUse: slices.Contains(inUse, name)}
		switch claim := claims[name]; {
		case slices.Contains(m.ClaimsToReplace, claim):
			continue
		case claim != nil && claim.DeletionTimestamp != nil:
			fault.Volume, fault.Going = claim.Spec.VolumeName, true
		case claim != nil || name == "":
			continue
		case !fault.InUse && slices.ContainsFunc(m.SubmittedClaims(), func(claim *corev1.PersistentVolumeClaim) bool { return claim.Name == name }):
			continue
		}
		return &fault
	}
	return nil
}

// ClaimsAmong returns the claims that the node has from its StatefulSet's claim templates.
func (m Member) ClaimsAmong(claims map[string]*corev1.PersistentVolumeClaim) (own []*corev1.PersistentVolumeClaim) {
	if len(claims) == 0 {
		return nil
	}
	for _, template := range m.Set.Spec.VolumeClaimTemplates {
		if claim := claims[m.claimName(template.Name)]; claim != nil {
			own = append(own, claim)
		}
	}
	return own
}

// LacksVolume says whether the node's pod was made before its StatefulSet got one of its claim templates.
func (m Member) LacksVolume() bool {
	if m.Pod == nil {
		return false
	}
	// Each plan asks this of every node several times, so it copies nothing.
	templates, has := m.Set.Spec.VolumeClaimTemplates, 0
	for i := range templates {
		for j := range m.Pod.Spec.Volumes {
			if volume := &m.Pod.Spec.Volumes[j]; volume.Name == templates[i].Name && m.isOwnClaim(volume) {
				has++
			}
		}
	}
	return has < len(templates)
}

// isOwnClaim says whether a volume is as a claim template of its name would have made it.
func (m Member) isOwnClaim(volume *corev1.Volume) bool {
	return volume.PersistentVolumeClaim != nil && volume.PersistentVolumeClaim.ClaimName == volume.Name+"-"+m.Name
}

// hasOtherVolumes is what the pod's revision does not tell, since that covers only the pod template.
func (m Member) hasOtherVolumes() bool {
	return m.LacksVolume() || IsRecreated(m.Set) && slices.ContainsFunc(m.Pod.Spec.Volumes, func(volume corev1.Volume) bool {
		return m.isOwnClaim(&volume) &&
			!slices.ContainsFunc(m.Set.Spec.VolumeClaimTemplates, func(template corev1.PersistentVolumeClaim) bool { return template.Name == volume.Name }) &&
			!slices.Contains(ClaimsOf(&corev1.Pod{Spec: m.Set.Spec.Template.Spec}), volume.PersistentVolumeClaim.ClaimName)
	})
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
