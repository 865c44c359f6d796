package network

import (
	"encoding/json"
	"hash/fnv"
	"slices"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// RestartStamp is the template annotation that `kubectl rollout restart` writes.
const RestartStamp = "kubectl.kubernetes.io/restartedAt"

// Revisions are the templates that a network's StatefulSets have had. The zero value has none.
type Revisions struct {
	byName map[string]*appsv1.ControllerRevision
	// alike and restamped have the pairs of names whose templates are equal, and equal but for the RestartStamp.
	alike, restamped map[[2]string]bool
}

// NewRevisions finds the equal templates among those that were submitted alike. A newer Kubernetes may store a template in other
// bytes, and its controller then makes a second revision of it.
func NewRevisions(byName map[string]*appsv1.ControllerRevision) Revisions {
	r, byDigest := Revisions{byName: byName, alike: map[[2]string]bool{}, restamped: map[[2]string]bool{}}, map[string][]string{}
	for name, revision := range byName {
		digest := revision.Annotations[naming.DigestAnnotation]
		byDigest[digest] = append(byDigest[digest], name)
	}
	for _, names := range byDigest {
		if len(names) > 1 {
			r.compare(names)
		}
	}
	return r
}

func (r Revisions) compare(names []string) {
	templates, stamps := make([]*corev1.PodTemplateSpec, len(names)), make([]string, len(names))
	for i, name := range names {
		if templates[i] = r.Template(name); templates[i] == nil {
			continue
		}
		stamps[i] = templates[i].Annotations[RestartStamp]
		delete(templates[i].Annotations, RestartStamp)
		for j, other := range names[:i] {
			if equality.Semantic.DeepEqual(templates[i], templates[j]) {
				r.restamped[pair(name, other)], r.alike[pair(name, other)] = true, stamps[i] == stamps[j]
			}
		}
	}
}

func pair(a, b string) [2]string { return [2]string{min(a, b), max(a, b)} }

// Get returns a revision, or nil.
func (r Revisions) Get(name string) *appsv1.ControllerRevision { return r.byName[name] }

// Alike says whether two revisions have equal templates.
func (r Revisions) Alike(a, b string) bool { return a != "" && a == b || r.alike[pair(a, b)] }

// AlikeButForStamp is Alike, whatever `kubectl rollout restart` has written.
func (r Revisions) AlikeButForStamp(a, b string) bool {
	return r.Alike(a, b) || r.restamped[pair(a, b)]
}

// AreOfOneEdit says whether two revisions differ by hand edits at most.
func (r Revisions) AreOfOneEdit(a, b string) bool {
	one, other := r.byName[a], r.byName[b]
	return a != "" && a == b || one != nil && other != nil && one.Annotations[naming.DigestAnnotation] == other.Annotations[naming.DigestAnnotation]
}

// IsAsSubmitted says whether a revision is the first of its edit, which no hand edit has made.
func (r Revisions) IsAsSubmitted(name string) bool {
	own := r.byName[name]
	for other, revision := range r.byName {
		if own != nil && other != name && strings.TrimSuffix(other, HashOf(other)) == strings.TrimSuffix(name, HashOf(name)) && r.AreOfOneEdit(name, other) && !own.CreationTimestamp.Before(&revision.CreationTimestamp) {
			return false
		}
	}
	return own != nil
}

// Template returns the pod template of a revision, or nil for one that is missing or cannot be read.
func (r Revisions) Template(name string) *corev1.PodTemplateSpec {
	var set appsv1.StatefulSet
	if revision := r.byName[name]; revision == nil || json.Unmarshal(revision.Data.Raw, &set) != nil {
		return nil
	}
	return &set.Spec.Template
}

// AsOf returns a copy of a StatefulSet with the template of one of its revisions. It is nil if that is missing, or mounts a volume
// whose claim template has been removed since.
func (r Revisions) AsOf(set *appsv1.StatefulSet, name string) *appsv1.StatefulSet {
	template := r.Template(name)
	if template == nil {
		return nil
	}
	earlier := *set
	earlier.Spec.Template, earlier.Status.UpdateRevision = *template, name
	volumes := Member{Set: &earlier}.nextVolumes()
	for _, container := range slices.Concat(template.Spec.InitContainers, template.Spec.Containers) {
		lacks := func(name string) bool {
			return !slices.ContainsFunc(volumes, func(volume corev1.Volume) bool { return volume.Name == name })
		}
		if slices.ContainsFunc(container.VolumeMounts, func(mount corev1.VolumeMount) bool { return lacks(mount.Name) }) ||
			slices.ContainsFunc(container.VolumeDevices, func(device corev1.VolumeDevice) bool { return lacks(device.Name) }) {
			return nil
		}
	}
	return &earlier
}

// NeedsRevisions says whether a rollout is unfinished, or may look so.
func (s Snapshot) NeedsRevisions() bool {
	for name, pod := range s.Pods {
		if set := s.Sets[SetOf(name)]; set != nil && (Member{Name: name, Set: set, Pod: pod}).Stale() {
			return true
		}
	}
	for _, set := range s.Sets {
		if PartitionOf(set) > 0 || s.isUnobservedSpare(set) {
			return true
		}
	}
	return slices.ContainsFunc(s.Journal.Marks, func(mark Mark) bool { return mark.LastGood != "" })
}

// Fallbacks are the earlier templates that a node may yet get: in a revert, or if it loses its pod before its turn.
func (s Snapshot) Fallbacks() (templates []*corev1.PodTemplateSpec) {
	for _, mark := range s.Journal.Marks {
		templates = append(templates, s.Revisions.Template(RevisionName(mark.Name, mark.LastGood)))
	}
	for _, set := range s.Sets {
		if PartitionOf(set) > 0 && *set.Spec.Replicas > 0 {
			templates = append(templates, s.Revisions.Template(set.Status.CurrentRevision))
		}
	}
	return slices.DeleteFunc(templates, func(template *corev1.PodTemplateSpec) bool { return template == nil })
}

// RevisionName is the reverse of HashOf. It is empty for no hash.
func RevisionName(set, hash string) string {
	if hash == "" {
		return ""
	}
	return set + "-" + hash
}

// HashOf is the part of a revision's name that follows its StatefulSet's. An annotation has room for 256 KiB.
func HashOf(revision string) string { return revision[strings.LastIndexByte(revision, '-')+1:] }

// EditOf is a digest of the templates of a program's StatefulSets.
func EditOf(sets []*appsv1.StatefulSet) string {
	var sum uint64
	for _, set := range sets {
		digest := fnv.New64a()
		digest.Write([]byte(set.Name + Digest(set)))
		sum += digest.Sum64() // A sum is the same in any order.
	}
	return strconv.FormatUint(sum, 36)
}
