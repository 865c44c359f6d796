package sim

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
)

// This file models the ConfigMaps of `files`. Each content has a name of its own, so the model keeps only the names.

const configMap, filesVolume = "ConfigMap", "config"

func (d *drawer) editFiles(before, p Program) Program {
	if d.files == nil || d.files.oneIn(3) {
		return p
	}
	if d.files.oneIn(2) && d.storage == nil {
		p = before
	}
	p.Files = d.files.IntN(4)
	return p
}

// filesOf returns the volumes of a pod that are not claims.
func filesOf(spec *corev1.PodSpec) (volumes []corev1.Volume) {
	for _, volume := range spec.Volumes {
		if volume.ConfigMap != nil {
			volumes = append(volumes, volume)
		}
	}
	return volumes
}

func countClaims(pod *corev1.Pod) int { return len(pod.Spec.Volumes) - len(filesOf(&pod.Spec)) }

func mounts(spec *corev1.PodSpec, files string) bool {
	return slices.ContainsFunc(filesOf(spec), func(volume corev1.Volume) bool { return volume.ConfigMap.Name == files })
}

func including(names []string, name string) []string {
	if slices.Contains(names, name) {
		return names
	}
	return append(slices.Clip(names), name)
}

func excluding(names []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(other string) bool { return other == name })
}

func (a *applier) writeFiles(ctx context.Context, name string) error {
	if slices.Contains(a.state.files, name) {
		return nil
	}
	err := a.session.write(ctx, func() error { a.files = including(a.files, name); return nil })
	if err == nil {
		a.state.files = including(a.state.files, name)
	}
	return err
}

func (w *world) deleteFiles(name string) {
	w.tell("ConfigMap %s is deleted", name)
	for _, node := range w.nodes {
		if pod := w.pods[node]; pod != nil && mounts(&pod.Spec, name) {
			w.breaks("ConfigMap %s was deleted while %s mounted it", name, node)
		} else if w.isAskedFor(node) && (mounts(&w.setOf(node).Spec.Template.Spec, name) || mounts(new(w.templates[w.nextRevision(node)].Spec), name)) {
			w.breaks("ConfigMap %s was deleted, and the next pod of %s mounts it", name, node)
		}
	}
	w.files = excluding(w.files, name)
}

// judgeTemplateFiles is called as a pod is made.
func (w *world) judgeTemplateFiles(node string, spec *corev1.PodSpec) {
	for _, volume := range filesOf(spec) {
		if !slices.Contains(w.files, volume.ConfigMap.Name) && !w.isStray(node) {
			w.breaks("%s has a new pod, whose ConfigMap %s is missing", node, volume.ConfigMap.Name)
		}
	}
}

// judgeFiles is called as the update writes a StatefulSet.
func (w *world) judgeFiles(set *appsv1.StatefulSet) {
	for _, volume := range filesOf(&set.Spec.Template.Spec) {
		if !slices.Contains(w.files, volume.ConfigMap.Name) {
			w.breaks("StatefulSet %s was written before ConfigMap %s", set.Name, volume.ConfigMap.Name)
		}
	}
}
