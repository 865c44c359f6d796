package sim

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// Images that turn Ready and are bad even so. The first crashes after lateBy, the second never passes isHealthy, and the third stops to.
const (
	LateImage      = "node:late"
	unhealthyImage = "node:unhealthy"
	sickeningImage = "node:sickening"
	lateBy         = 20 * time.Second
)

// crashLate has a container that has just turned warm crash, and start again after a back-off, for ever.
func (w *world) crashLate(pod *corev1.Pod) {
	c := w.containers[pod.UID]
	w.whileThere(pod, lateBy, func(*corev1.Pod) {
		c.fell = true
		w.probe()
		w.whileThere(pod, w.upTo(40*time.Second), func(*corev1.Pod) {
			c.fell, c.restarts = false, c.restarts+1
			w.probe()
			w.crashLate(pod)
		})
	})
}

func (w *world) isUnhealthy(pod *corev1.Pod) bool {
	image := imageOf(&pod.Spec)
	return image == unhealthyImage || image == sickeningImage && w.containers[pod.UID].warm && w.now-w.containers[pod.UID].warmSince > lateBy
}

// failsInTime says whether an image is bad in a way that the program's settings are to catch.
func (w *world) failsInTime(image string) bool {
	tried := w.hasTrials()
	return slices.Contains(badImages, image) || image == LateImage && tried || w.program.Health && (image == unhealthyImage || image == sickeningImage && tried)
}

// hasTrials says whether a node's trial lasts long enough to catch the images that fail late.
func (w *world) hasTrials() bool {
	return w.program.whole.Spec.Trial() > lateBy+healthNoticed && len(w.program.nodes) > 1
}

// healthNoticed is how long a step may go on failing before a run is blamed for not knowing.
const healthNoticed = 5 * time.Second
