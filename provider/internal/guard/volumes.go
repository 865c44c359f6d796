package guard

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/settings"
)

func (v *Verdict) checkVolumes(instance string, old, wanted Instance, live *Live) {
	both := map[string]Volume{}
	maps.Copy(both, old.Volumes)
	maps.Copy(both, wanted.Volumes)
	for _, name := range slices.Sorted(maps.Keys(both)) {
		path := "storage." + name
		before, had := old.Volumes[name]
		after, has := wanted.Volumes[name]
		refuse := func(path, change string) {
			v.refuse(path, "%s on instance %s, and Kubernetes cannot do that in place. Undo the edit, or %s", change, instance, safeWay)
		}
		switch {
		case !had:
			refuse(path, "adds a volume")
			continue
		case !has:
			refuse(path, "removes a volume")
			continue
		case after.Size == nil:
			continue // The update will know it.
		}
		if !equality.Semantic.DeepEqual(before.Class, after.Class) {
			refuse(path+".storageClassName", fmt.Sprintf("changes the class from %s to %s", className(before.Class), className(after.Class)))
		}
		if !slices.Equal(before.AccessModes, after.AccessModes) {
			refuse(path+".accessModes", fmt.Sprintf("changes the access modes from %v to %v", before.AccessModes, after.AccessModes))
		}
		if after.Size.Cmp(*before.Size) < 0 && (live == nil || live.holdsMoreThan(*after.Size, name, old.StatefulSet)) {
			refuse(path+".size", fmt.Sprintf("makes the volume smaller, from %s to %s,", before.Size, after.Size))
		}
		if after.Size.Cmp(*before.Size) > 0 {
			v.Grown = append(v.Grown, settings.Problem{Path: path + ".size", Message: fmt.Sprintf(
				"a claim template cannot change, so the rendered YAML of instance %s keeps its first size. Patch the claims to %s by hand", instance, after.Size)})
		}
		if after.DataSource != nil && !equality.Semantic.DeepEqual(before.DataSource, after.DataSource) {
			v.Warnings = append(v.Warnings, settings.Problem{Path: path + ".dataSource", Message: fmt.Sprintf(
				"instance %s keeps the source that it was created with, also for replicas added later. Add an instance to start from this one", instance)})
		}
	}
}

// holdsMoreThan is false when a growth never took effect, so that the edit which asked for it can be undone.
func (l *Live) holdsMoreThan(size resource.Quantity, volume, statefulSet string) bool {
	larger := func(claim *corev1.PersistentVolumeClaim) bool {
		return claim.Spec.Resources.Requests.Storage().Cmp(size) > 0
	}
	for _, template := range l.Old[statefulSet].Spec.VolumeClaimTemplates {
		if template.Name == volume && larger(&template) {
			return true
		}
	}
	for name, claim := range l.Claims {
		if prefix, _, ok := SplitOrdinal(name); ok && prefix == volume+"-"+statefulSet && larger(claim) {
			return true
		}
	}
	return false
}

// SplitOrdinal splits the name of a node or a claim into what comes before its ordinal, and the ordinal.
func SplitOrdinal(name string) (prefix string, ordinal int, ok bool) {
	dash := strings.LastIndexByte(name, '-')
	ordinal, err := strconv.Atoi(name[dash+1:])
	return name[:max(dash, 0)], ordinal, err == nil && dash > 0
}

func className(class *string) string {
	if class == nil {
		return "the cluster's default"
	}
	return strconv.Quote(*class)
}
