package plan

import (
	"maps"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// resizePatience is how long a kubelet may work on a resize. A lower memory limit waits for as long as more is in use.
const resizePatience = time.Minute

// ResizeStage is one of the requests of a resize.
type ResizeStage int

// The stages, in order. The pod gets its new revision last, so that a kill leaves it out of date.
const (
	TryResize ResizeStage = iota
	MarkResize
	AskResize
	FinishResize
	resizeOver
)

// Resize is one request on the way to changing a running pod's CPU and memory.
type Resize struct {
	Stage ResizeStage
	Node  *Node
	// Pod has the new resources.
	Pod *corev1.Pod
	// Refused is the answer where the error rules a resize out, so that the node restarts.
	Refused bool
}

// Goal implements Request.
func (r Resize) Goal() Goal { return Goal{Action: ResizeNode, Name: r.Node.Name} }

func (r Resize) learn(p *Plan, err error, now time.Time) {
	n := r.Node
	if r.Refused {
		n.giveUpResize()
		return
	}
	if p.settle(r, err, now); err != nil {
		return
	}
	if n.resize.stage++; r.Stage == AskResize {
		n.resize.askedAt = now
	}
	n.InPlace = r.Stage == FinishResize
}

// NotInPlace tells why a node restarts although only its resources have changed.
type NotInPlace struct {
	Node *Node
	// Cause is nil where the kubelet has not done it. The pod's conditions then say why.
	Cause error
}

func (s NotInPlace) learn(*Plan, error, time.Time) { s.Node.giveUpResize() }

// giveUpResize has the node restart instead. That takes a dry run of its own, made when no other node's share of a quota seems free.
func (n *Node) giveUpResize() { n.resize.restarts, n.tried = true, "" }

// resizing is a node's part in a resize.
type resizing struct {
	// InPlace means that this run has resized its pod, or for a preview that the update is expected to.
	InPlace bool
	resize  resizeProgress
}

// resizeProgress is how far this run has got with one pod and one revision.
type resizeProgress struct {
	pod      types.UID
	revision string
	stage    ResizeStage
	wanted   *corev1.Pod
	// restarts means that it is no case for a resize, or no longer.
	restarts         bool
	askedAt, givenAt time.Time
}

func (n *Node) isResizing() bool {
	r := &n.resize
	return n.hasPod(r.pod) && !r.restarts && r.stage > MarkResize && r.stage < resizeOver
}

// resize returns the next step for a Ready node whose turn it is, or nil if it is to restart.
func (p *Plan) resize(n *Node) Step {
	if !n.MayResize() || n.Leaving() || n.rejection != nil {
		return nil
	}
	r, revision := &n.resize, n.Set.Status.UpdateRevision
	switch {
	case r.pod != n.Pod.UID || r.revision != revision:
		return transition(func() { *r = resizeProgress{pod: n.Pod.UID, revision: revision} })
	case r.restarts:
		return nil
	case r.wanted == nil:
		return p.considerResize(n)
	case r.stage == FinishResize:
		return p.awaitResize(n)
	}
	// A lower limit may take the node down, and a later run has to know that it was this update's doing.
	if record := p.record(p.intent(), true); record != nil {
		return record
	}
	return p.request(Resize{Stage: r.stage, Node: n, Pod: r.wanted})
}

func (p *Plan) considerResize(n *Node) Step {
	r := &n.resize
	switch {
	case !network.OnlyResourcesDiffer(p.revisions.Template(n.Revision()), p.revisions.Template(r.revision)):
		return transition(n.giveUpResize)
	case p.awaitQuotaShare(n) != nil && n.QuotaChange(nil).Grows():
		return notYet{}
	case n.tried != r.revision:
		return p.request(Try{Node: n})
	}
	wanted, err := n.Resized()
	if err == nil && p.fresh.hosts == nil {
		return ReadHosts{}
	} else if err == nil && p.fresh.hosts.Err == nil {
		err = placement.RoomInPlace(p.fresh.hosts.Around(p.Live), wanted)
	}
	if err != nil {
		return NotInPlace{Node: n, Cause: err}
	}
	return transition(func() { r.wanted = wanted })
}

func (p *Plan) awaitResize(n *Node) Step {
	r := &n.resize
	pending := network.Condition(n.Pod, corev1.PodResizePending)
	switch {
	case network.AsksAs(n.Pod, r.wanted) && network.HasWhatItAsks(n.Pod):
		if r.givenAt.IsZero() {
			return transition(func() { r.givenAt = p.Now })
		}
		if p.lasted(r.givenAt, p.Spec.MinReady()) {
			return p.request(Resize{Stage: FinishResize, Node: n})
		}
	case pending.Type != "" && p.lasted(r.askedAt, briefly), p.lasted(r.askedAt, min(resizePatience, p.Spec.Timeout())):
		return NotInPlace{Node: n}
	}
	return Wait{Resizing: n}
}

// asResized is the node's pod once the watch has brought our own last request.
func (n *Node) asResized(pod *corev1.Pod) *corev1.Pod {
	r := &n.resize
	if r.stage != resizeOver || pod == nil || pod.UID != r.pod {
		return pod
	}
	relabelled := *pod
	relabelled.Labels, relabelled.Annotations = with(pod.Labels, appsv1.StatefulSetRevisionLabel, r.revision), maps.Clone(pod.Annotations)
	delete(relabelled.Annotations, network.ResizingAnnotation)
	return &relabelled
}
