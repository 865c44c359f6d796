package checks

import (
	"maps"
	"path"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// checkEmptyDisks refuses an edit after which no node has its data and some start on an empty disk. That covers new names for the
// instances or for a volume, and another volume or subPath under a mount path.
func (c *check) checkEmptyDisks() finding.List {
	next := make(map[string]network.Member, len(c.plan.Nodes))
	for _, n := range c.plan.Nodes {
		next[n.Name] = n.Member
	}
	leaves := network.Leaves(c.shrinks())
	var leaving, emptied []string
	var kept bool
	for _, name := range slices.Sorted(maps.Keys(c.Live.Sets)) {
		for _, node := range slices.Backward(network.Members([]*appsv1.StatefulSet{c.Live.Sets[name]}, nil)) {
			successor, wanted := next[node.Name]
			switch {
			case !slices.ContainsFunc(node.ClaimsAmong(c.Live.Claims), isBound):
			case leaves(node):
				leaving = append(leaving, node.Name)
			case wanted && c.Live.TemplateChanges(successor.Set) && !c.volumesUnknown(name) && c.swapsItsData(node, successor):
				emptied = append(emptied, node.Name)
			default:
				kept = true
			}
		}
	}
	switch {
	case kept:
		return ifAny(finding.Warning, finding.SomeDisksEmptied, facts{Path: "storage", Nodes: emptied})
	case len(emptied) > 0:
		return refusal(finding.AllDisksEmptied, facts{Path: "storage", Nodes: slices.Concat(emptied, leaving)})
	case slices.ContainsFunc(c.plan.Nodes, c.isAdded):
		return ifAny(finding.Refusal, finding.AllNodesReplaced, facts{Path: "instances", Nodes: leaving})
	}
	return nil
}

func isBound(claim *corev1.PersistentVolumeClaim) bool {
	return claim != nil && claim.Status.Phase == corev1.ClaimBound
}

func (c *check) volumesUnknown(set string) bool {
	return slices.ContainsFunc(c.Instances[set].Unknown, func(at string) bool { return strings.Contains(at, ".volume") })
}

// folder is what a container finds at a mount path. claim is empty for any volume but a claim.
type folder struct{ claim, subPath string }

type mount struct {
	container, path string
	folder
}

// swapsItsData says whether a node gets an empty folder at the path of one with data, or a new claim while it loses one.
func (c *check) swapsItsData(node, successor network.Member) bool {
	before, after := mountsOf(node), mountsOf(successor)
	has := func(mounts []mount, wanted folder) bool {
		return slices.ContainsFunc(mounts, func(m mount) bool { return m.folder == wanted })
	}
	isEmpty := func(m mount) bool {
		mounted := slices.ContainsFunc(before, func(old mount) bool { return old.claim == m.claim })
		return !isBound(c.Live.Claims[m.claim]) || mounted && !has(before, m.folder)
	}
	for _, old := range before {
		if !isBound(c.Live.Claims[old.claim]) || slices.Contains(after, old) {
			continue
		}
		if slices.ContainsFunc(after, func(m mount) bool {
			return !slices.Contains(before, m) && isEmpty(m) && (m.path == old.path || m.claim != "" && !has(after, old.folder))
		}) {
			return true
		}
	}
	return false
}

func mountsOf(node network.Member) (mounts []mount) {
	pod, _ := node.Submitted()
	claims := map[string]string{}
	for _, volume := range pod.Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			claims[volume.Name] = volume.PersistentVolumeClaim.ClaimName
		}
	}
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for _, m := range container.VolumeMounts {
			mounts = append(mounts, mount{container.Name, path.Clean(m.MountPath), folder{claims[m.Name], path.Clean(m.SubPath + m.SubPathExpr)}})
		}
		for _, device := range container.VolumeDevices {
			mounts = append(mounts, mount{container.Name, device.DevicePath, folder{claims[device.Name], "."}})
		}
	}
	return mounts
}
