package sim

import (
	"fmt"
	"io"
	"maps"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// world is the model's truth. Its objects and their maps are replaced and never changed, so readers can keep them.
type world struct {
	timeline
	dice
	history History
	story   io.Writer
	// screen, unless nil, gets each message that the operator is shown. session is the last that has made a request.
	screen  func(text string)
	session *session

	sets      map[string]*appsv1.StatefulSet
	pods      map[string]*corev1.Pod
	claims    map[string]*corev1.PersistentVolumeClaim
	pulls     map[string]*corev1.Pod
	revisions map[string]*appsv1.ControllerRevision
	hosts     network.Hosts
	journal   network.Journal
	// hasHeadless means that the headless Service has been written, and files names the ConfigMaps.
	hasHeadless bool
	files       []string
	budget      *policyv1.PodDisruptionBudget
	// nodes names what the StatefulSets ask for, and the pods that they are still to delete.
	nodes      []string
	containers map[types.UID]*container
	serial     int

	setLoop, budgetLoop, probeLoop loop
	watch                          *watch
	disks
	clients
	releases
	recreating
	adoption
	holding
	commanding
	weather
	application
	judge
}

func newWorld(history History, chance uint64, story io.Writer) *world {
	w := &world{dice: newDice(chance, 3), history: history, story: story, releases: newReleases(), containers: map[types.UID]*container{}}
	w.setLoop.run, w.budgetLoop.run, w.probeLoop.run = w.syncSets, w.syncBudget, w.probe
	w.records, w.retained, w.discarded = map[string]*record{}, map[string]bool{}, map[types.UID]bool{}
	w.hosts.Classes, w.orphaned = classes, map[string]bool{}
	for range history.Hosts {
		w.addHost("")
	}
	return w
}

func (w *world) tell(format string, args ...any) {
	if w.story != nil {
		fmt.Fprintf(w.story, "%9.2fs  %s\n", w.now.Seconds(), strings.ReplaceAll(fmt.Sprintf(format, args...), "\n", "\n            "))
	}
}

// show puts a message of the product's on the operator's screen. The story leaves out the status lines, which are many.
func (w *world) show(kind, text string) {
	if w.story != nil && kind != "status" && text != "" {
		w.tell("%s: %s", kind, text)
	}
	if w.screen != nil && text != "" {
		w.screen(kind + ": " + text)
	}
}

func (w *world) next() string {
	w.serial++
	return strconv.Itoa(w.serial)
}

// with returns a copy of a map in which a key has another value, or none for nil.
func with[T any](old map[string]*T, key string, value *T) map[string]*T {
	updated := make(map[string]*T, len(old)+1)
	maps.Copy(updated, old)
	if updated[key] = value; value == nil {
		delete(updated, key)
	}
	return updated
}

// putPod stores a node's pod, or removes it for nil, and lets every part of the model react.
func (w *world) putPod(name string, pod *corev1.Pod) {
	old := w.pods[name]
	if pod != nil {
		pod.ResourceVersion = w.next()
	}
	w.pods = with(w.pods, name, pod)
	w.notePod(name, old, pod)
	w.watchLead(name)
	w.watch.sendPods()
	if w.budget != nil {
		w.poke(&w.budgetLoop, 100*time.Millisecond)
	}
	if set := w.setOf(name); set != nil && network.PartitionOf(set) != network.NoPartition && !isForeign(set) {
		w.poke(&w.setLoop, 400*time.Millisecond)
	}
	if pod == nil {
		delete(w.containers, old.UID)
		w.releaseClaim(name)
		w.collectStandIn(name)
		w.poke(&w.setLoop, 400*time.Millisecond)
		if !w.history.Forgetful {
			w.scheduleAll()
		}
	}
}

func (w *world) editPod(name string, edit func(*corev1.Pod)) {
	pod := *w.pods[name]
	edit(&pod)
	w.putPod(name, &pod)
}

// whileThere runs an event later, unless the pod has gone or is going by then.
func (w *world) whileThere(pod *corev1.Pod, delay time.Duration, happen func(*corev1.Pod)) {
	w.after(delay, func() {
		if now := w.pods[pod.Name]; now != nil && now.UID == pod.UID && now.DeletionTimestamp == nil {
			happen(now)
		}
	})
}

func (w *world) putSet(set *appsv1.StatefulSet) {
	w.judgeMounts(set)
	w.sets = with(w.sets, set.Name, set)
	w.watch.sendSets()
}

func (w *world) putClaim(claim *corev1.PersistentVolumeClaim) {
	claim.ResourceVersion = w.next()
	w.noteClaim(w.claims[claim.Name], claim)
	w.claims = with(w.claims, claim.Name, claim)
	w.watch.sendClaims()
}

// markClaim deletes a node's claim, which stays for as long as its pod does, or for nil brings it back.
func (w *world) markClaim(node string, deleted *metav1.Time) {
	if old := w.claims[claimOf(node)]; old != nil && !w.discarded[old.UID] && (old.DeletionTimestamp == nil) != (deleted == nil) {
		claim := *old
		claim.DeletionTimestamp, w.records[node].claimDeleted = deleted, w.now
		w.putClaim(&claim)
	}
}

func (w *world) releaseClaim(node string) {
	if claim := w.claims[claimOf(node)]; claim != nil && claim.DeletionTimestamp != nil && !w.discarded[claim.UID] {
		w.removeClaim(node, claim.Name)
	}
	w.collectClaims(node)
}

func (w *world) setOf(node string) *appsv1.StatefulSet {
	return w.sets[node[:strings.LastIndexByte(node, '-')]]
}

func isReady(pod *corev1.Pod) bool {
	return pod != nil && pod.DeletionTimestamp == nil && len(pod.Status.Conditions) > 0 &&
		pod.Status.Conditions[0].Type == corev1.PodReady && pod.Status.Conditions[0].Status == corev1.ConditionTrue
}

func isStopping(pod *corev1.Pod) bool { return pod != nil && pod.DeletionTimestamp != nil }

func imageOf(spec *corev1.PodSpec) string { return spec.Containers[0].Image }

func revisionOf(set *appsv1.StatefulSet) string {
	return set.Name + "-" + network.Digest(set) + set.Spec.Template.Annotations[handMark]
}

func (w *world) isCurrent(pod *corev1.Pod) bool {
	set := w.setOf(pod.Name)
	return contentOf(pod) == revisionOf(set) && countClaims(pod) == len(set.Spec.VolumeClaimTemplates) &&
		cpusOf(&pod.Spec) == cpusOf(&set.Spec.Template.Spec) && pod.Annotations[network.ResizingAnnotation] == "" && !w.isNamed(w.claims[claimOf(pod.Name)])
}
