package network

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// ClaimsToReplace returns by name the claims that are to be replaced: those that replaceClaims names, and those that a claim template
// which is now corrected has left with no volume.
func (s Spec) ClaimsToReplace(live Snapshot) (toReplace map[string]*corev1.PersistentVolumeClaim) {
	if !s.Guarded() || len(live.Claims) == 0 {
		return nil
	}
	add := func(claim *corev1.PersistentVolumeClaim) {
		if toReplace == nil {
			toReplace = map[string]*corev1.PersistentVolumeClaim{}
		}
		toReplace[claim.Name] = claim
	}
	for _, entry := range s.Storage.Replace {
		if claim := live.ClaimOf(entry); claim != nil {
			add(claim)
		}
	}
	var byInstance map[string]*appsv1.StatefulSet
	for _, claim := range live.Claims {
		if claim.Spec.VolumeName != "" || naming.NetworkOf(claim.Labels) != live.Name {
			continue
		}
		if byInstance == nil {
			byInstance = make(map[string]*appsv1.StatefulSet, len(live.Sets))
			for _, set := range live.Sets {
				byInstance[naming.InstanceOf(set.Labels)] = set
			}
		}
		if set := byInstance[naming.InstanceOf(claim.Labels)]; set != nil && isMistake(claim, set) {
			add(claim)
		}
	}
	return toReplace
}

// ClaimOf returns the claim that an entry of replaceClaims names, or nil once that has gone.
func (s Snapshot) ClaimOf(entry string) *corev1.PersistentVolumeClaim {
	name, uid, _ := strings.Cut(entry, "@")
	if claim := s.Claims[name]; claim != nil && string(claim.UID) == uid {
		return claim
	}
	return nil
}

// isMistake takes a claim with no volume. The second case is that of a StatefulSet which was destroyed or removed in between.
// A claim that has a source or a selector of its own was made by someone else, to restore data.
func isMistake(claim *corev1.PersistentVolumeClaim, set *appsv1.StatefulSet) bool {
	if unbound := set.Annotations[naming.RecreatedAnnotation]; unbound != "" && strings.Contains(unbound+" ", Entry(claim)+" ") {
		return true
	}
	if !set.CreationTimestamp.IsZero() && !claim.CreationTimestamp.Before(&set.CreationTimestamp) {
		return false
	}
	prefix, _, _ := naming.SplitOrdinal(claim.Name)
	for _, template := range set.Spec.VolumeClaimTemplates {
		if class := template.Spec.StorageClassName; prefix == template.Name+"-"+set.Name && class != nil && claim.Spec.StorageClassName != nil {
			return *class != *claim.Spec.StorageClassName && claim.Spec.Selector == nil && sourceOf(claim) == sourceOf(&template)
		}
	}
	return false
}

func sourceOf(claim *corev1.PersistentVolumeClaim) string {
	switch {
	case claim.Spec.DataSourceRef != nil:
		return claim.Spec.DataSourceRef.Kind + " " + claim.Spec.DataSourceRef.Name
	case claim.Spec.DataSource != nil:
		return claim.Spec.DataSource.Kind + " " + claim.Spec.DataSource.Name
	}
	return ""
}
