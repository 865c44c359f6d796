package network

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Storage is what the program says of disks, beyond their sizes.
type Storage struct {
	// Sets runs parallel to Spec.Sets, or is empty where the program is not known.
	Sets []SetStorage `json:"statefulSets,omitempty"`
	// Replace has the entries of replaceClaims.
	Replace []string `json:"replace,omitempty"`
}

// SetStorage is one StatefulSet's part of Storage.
type SetStorage struct {
	Volumes map[string]Volume `json:"volumes,omitempty"`
	// Edited means that the volumes have changed since the StatefulSet was first made. Until then, whatever sets its
	// claim templates apart from the program is a transform's doing, and stays.
	Edited bool `json:"edited,omitempty"`
	// Details is a digest of the volumes' labels, annotations, volume modes and selectors.
	Details string `json:"details,omitempty"`
}

// EditedOnly returns the Spec with only some StatefulSets' storage taken for edited.
func (s Spec) EditedOnly(sets []string) Spec {
	s.Storage.Sets = slices.Clone(s.Storage.Sets)
	for i, set := range s.Sets {
		s.Storage.Sets[i].Edited = slices.Contains(sets, set.Name)
	}
	return s
}

// IsRecreated says whether a StatefulSet has been created again for an edit of its volumes.
func IsRecreated(set *appsv1.StatefulSet) bool {
	_, recreated := set.Annotations[naming.RecreatedAnnotation]
	return recreated
}

// IsSetAside says whether a spare copy, which may be nil, is that of the StatefulSet that is being created again, and whether that has been
// deleted and has no whole successor yet.
func (s Snapshot) IsSetAside(spare *appsv1.StatefulSet) bool {
	if spare == nil || spare.Name != s.Recreating {
		return false
	}
	now := s.Sets[spare.Name]
	return now == nil || now.DeletionTimestamp != nil || now.UID != spare.UID && drift.AwaitsInheritance(now)
}

// Recreations returns each StatefulSet whose claim templates have to change, as it is to be created again.
func (s Spec) Recreations(live Snapshot) (sets []*appsv1.StatefulSet) {
	if !s.Guarded() {
		return nil
	}
	toReplace := s.ClaimsToReplace(live)
	for i, storage := range s.Storage.Sets {
		if set := live.Sets[s.Sets[i].Name]; set != nil && len(storage.Volumes)+len(set.Spec.VolumeClaimTemplates) > 0 {
			edit := claimsEdit{SetStorage: storage, set: set, replicas: s.Sets[i].Replicas, claims: live.Claims, toReplace: toReplace}
			if recreated := edit.recreated(); recreated != nil {
				sets = append(sets, recreated)
			}
		}
	}
	return sets
}

// claimsEdit works out one StatefulSet's claim templates.
type claimsEdit struct {
	SetStorage
	set               *appsv1.StatefulSet
	replicas          int
	claims, toReplace map[string]*corev1.PersistentVolumeClaim

	needed bool
	// detailsChange means that the StatefulSet was made from other Details.
	detailsChange bool
	// unbound has the entries of the claims that have no volume, and that were made from a template which is now corrected.
	unbound []string
}

func (e claimsEdit) recreated() *appsv1.StatefulSet {
	e.Edited = e.Edited || IsRecreated(e.set) || e.takesBackGrowth()
	known := !slices.ContainsFunc(slices.Collect(maps.Values(e.Volumes)), func(volume Volume) bool { return volume.Size == nil })
	e.detailsChange = e.Edited && known && e.set.Annotations[naming.DetailsAnnotation] != e.Details
	e.needed = e.detailsChange
	var templates []corev1.PersistentVolumeClaim
	added := maps.Clone(e.Volumes)
	for _, template := range e.set.Spec.VolumeClaimTemplates {
		switch wanted, has := e.Volumes[template.Name]; {
		case has:
			templates = append(templates, e.follow(template, wanted))
			delete(added, template.Name)
		// A pod that is made before the pod template has changed too would lack the volume.
		case !e.Edited || needsClaim(&e.set.Spec.Template.Spec, template.Name):
			templates = append(templates, template)
		default:
			e.needed = true
		}
	}
	for _, name := range slices.Sorted(maps.Keys(added)) {
		if e.Edited {
			template := corev1.PersistentVolumeClaim{ObjectMeta: metav1.ObjectMeta{Name: name}}
			templates, e.needed = append(templates, withDetails(withVolume(template, added[name]), added[name].Details)), true
		}
	}
	if !e.needed {
		return nil
	}
	set := *e.set
	set.Spec.VolumeClaimTemplates, set.Annotations = templates, maps.Clone(set.Annotations)
	drift.StandIn(&set)
	if e.detailsChange {
		if set.Annotations[naming.DetailsAnnotation] = e.Details; e.Details == "" {
			delete(set.Annotations, naming.DetailsAnnotation)
		}
	}
	if set.Annotations[naming.VolumesAnnotation] = e.digest(); e.Edited {
		set.Annotations[naming.RecreatedAnnotation] = strings.Join(e.unbound, " ")
	}
	return &set
}

// takesBackGrowth says whether an update has given the claim templates a larger size than the program now has. The digest tells
// that from a transform's size, also where a kill has kept the Guard from remembering the update.
func (e claimsEdit) takesBackGrowth() (lowers bool) {
	e.Volumes = maps.Clone(e.Volumes)
	for _, template := range e.set.Spec.VolumeClaimTemplates {
		if volume, size := e.Volumes[template.Name], template.Spec.Resources.Requests.Storage(); volume.Size != nil {
			lowers = lowers || size.Cmp(*volume.Size) > 0
			volume.Size = size
			e.Volumes[template.Name] = volume
		}
	}
	return lowers && e.digest() == e.set.Annotations[naming.VolumesAnnotation]
}

// digest keeps a StatefulSet from being created again over and over where admission changes its claim templates.
func (e claimsEdit) digest() string {
	text, _ := json.Marshal(e.Volumes) // It has only strings.
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:4])
}

// follow returns a template with the program's values. A larger size and another source are no reason to make the StatefulSet
// anew, until a claim that cannot do without them is about to be made.
func (e *claimsEdit) follow(template corev1.PersistentVolumeClaim, wanted Volume) corev1.PersistentVolumeClaim {
	if wanted.Size == nil {
		return template
	}
	var replacing, starting bool
	var claims []*corev1.PersistentVolumeClaim
	for ordinal := range max(e.replicas, int(*e.set.Spec.Replicas)) {
		name := naming.ClaimName(template.Name, e.set.Name, ordinal)
		claim := e.claims[name]
		replacing, starting = replacing || e.toReplace[name] != nil, starting || claim == nil || claim.Spec.VolumeName == ""
		if claim != nil && claim.Spec.VolumeName == "" {
			claims = append(claims, claim)
		}
	}
	old := &template.Spec
	order := old.Resources.Requests.Storage().Cmp(*wanted.Size)
	otherSource := !equality.Semantic.DeepEqual(old.DataSource, wanted.DataSource)
	corrected := e.Edited && (order > 0 || !equality.Semantic.DeepEqual(old.StorageClassName, wanted.Class) || !wanted.HasModes(old.AccessModes) || starting && otherSource)
	if corrected || replacing && (order < 0 || otherSource) {
		unheeded := e.set.Annotations[naming.VolumesAnnotation] != e.digest()
		e.needed, corrected = e.needed || unheeded, corrected && unheeded
	}
	if e.detailsChange {
		corrected = corrected || !wanted.HasMode(old.VolumeMode) || !equality.Semantic.DeepEqual(old.Selector, wanted.Selector)
		template = withDetails(template, wanted.Details)
	}
	for _, claim := range claims {
		if corrected || e.toReplace[claim.Name] != nil {
			e.unbound = append(e.unbound, Entry(claim))
		}
	}
	if e.Edited {
		return withVolume(template, wanted)
	}
	if replacing {
		old.DataSource = wanted.DataSource
	}
	if order < 0 {
		old.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *wanted.Size}
	}
	return template
}

func withDetails(template corev1.PersistentVolumeClaim, details Details) corev1.PersistentVolumeClaim {
	template.Labels, template.Annotations = details.Labels, details.Annotations
	template.Spec.VolumeMode, template.Spec.Selector = details.Mode, details.Selector
	return template
}

// withVolume leaves the details, which until their first edit may be a transform's.
func withVolume(template corev1.PersistentVolumeClaim, volume Volume) corev1.PersistentVolumeClaim {
	spec := &template.Spec
	spec.StorageClassName, spec.DataSource, spec.AccessModes = volume.Class, volume.DataSource, nil
	for _, mode := range volume.AccessModes {
		spec.AccessModes = append(spec.AccessModes, corev1.PersistentVolumeAccessMode(mode))
	}
	if volume.Size != nil {
		spec.Resources.Requests = corev1.ResourceList{corev1.ResourceStorage: *volume.Size}
	}
	return template
}

// needsClaim says whether a pod template uses a volume that it does not define.
func needsClaim(spec *corev1.PodSpec, volume string) bool {
	return !slices.ContainsFunc(spec.Volumes, func(own corev1.Volume) bool { return own.Name == volume }) &&
		slices.ContainsFunc(slices.Concat(spec.InitContainers, spec.Containers), func(container corev1.Container) bool {
			return slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return mount.Name == volume }) ||
				slices.ContainsFunc(container.VolumeDevices, func(device corev1.VolumeDevice) bool { return device.Name == volume })
		})
}
