package update

import (
	"context"
	"errors"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// RemovedSets names the StatefulSets of the network that the program lacks.
func (f Found) RemovedSets(live network.Snapshot) []string {
	removed := sets.New[string]()
	for name, set := range live.Sets {
		if network.Manages(set) && set.DeletionTimestamp == nil {
			removed.Insert(name)
		}
	}
	for _, set := range f.Applied {
		removed.Delete(set.Name)
	}
	return sets.List(removed)
}

// InUse has the removed StatefulSets and the files that an Applier must not delete, given the pods that the update leaves.
// runsOn is true of a StatefulSet whose nodes are not to leave, although the program lacks it.
func (f Found) InUse(live network.Snapshot, pods map[string]*corev1.Pod, preview bool, runsOn func(drift.Ref) bool) sets.Set[drift.Ref] {
	inUse := sets.New[drift.Ref]()
	for _, name := range f.RemovedSets(live) {
		ref := drift.Ref{Kind: "StatefulSet", Name: name}
		yetToLeave := network.IsShrinking(f.Shrinks, name) && (!preview || f.Withheld[name] > 0)
		if !f.Whole || live.StillNeeds(name) && (yetToLeave || runsOn(ref)) {
			// Its next pod is made from its template, which may name other files than its pods do.
			inUse.Insert(ref).Insert(filesOf(live.Name, &live.Sets[name].Spec.Template.Spec)...)
		}
	}
	if preview && f.Whole {
		return inUse.Union(mountedFiles(live.Name, pods, f.Fallbacks))
	}
	return inUse.Union(mountedFiles(live.Name, pods, live.Fallbacks()))
}

// readFallbacks adds the earlier templates to the last reading, if a node may yet get one.
func (d *driver) readFallbacks(ctx context.Context) (err error) {
	if !d.live.NeedsRevisions() {
		return nil
	}
	if d.live.Revisions, err = d.Cluster.Revisions(ctx, d.Spec.Namespace, d.Spec.Network); err != nil && !cluster.LacksRight(err) {
		return errors.New(report.Unreadable(err))
	}
	return nil
}

// MountedFiles has the files that a network's nodes need to start their containers again, or to come back as they were.
func MountedFiles(live network.Snapshot) sets.Set[drift.Ref] {
	return mountedFiles(live.Name, live.Pods, live.Fallbacks())
}

func mountedFiles(network string, pods map[string]*corev1.Pod, fallbacks []*corev1.PodTemplateSpec) sets.Set[drift.Ref] {
	mounted := sets.New[drift.Ref]()
	for _, template := range fallbacks {
		mounted.Insert(filesOf(network, &template.Spec)...)
	}
	for _, pod := range pods {
		mounted.Insert(filesOf(network, &pod.Spec)...)
	}
	return mounted
}

// filesOf names the ConfigMaps and Secrets of a network's files that a pod mounts.
func filesOf(network string, pod *corev1.PodSpec) (files []drift.Ref) {
	for _, volume := range pod.Volumes {
		if volume.ConfigMap != nil {
			files = append(files, drift.Ref{Kind: "ConfigMap", Name: volume.ConfigMap.Name})
		} else if volume.Secret != nil {
			files = append(files, drift.Ref{Kind: "Secret", Name: volume.Secret.SecretName})
		}
	}
	return slices.DeleteFunc(files, func(ref drift.Ref) bool {
		return !strings.HasPrefix(ref.Name, network+"-") || !naming.EndsInDigest(ref.Name)
	})
}
