package plan

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/lifecycle"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// proving is how far a node that the update has started is from counting as up.
type proving struct {
	// OnTrial means that no Ready node stops until this one has stayed up for rollout.trialSeconds.
	OnTrial bool
	// UpSince is set while the node has to stay up, for its trial or for rollout.minReadySeconds.
	UpSince time.Time
	// Relapse is set once it has failed to.
	Relapse *Relapse
	// trialSince is when this run first saw it on trial, so that no earlier run's part counts.
	trialSince time.Time
	// passedTrial and cameUp are the last pods that have got that far.
	passedTrial, cameUp types.UID
	// bringsImage means that the node is new, and the first to run an image.
	bringsImage bool
	// grace is added to the timeout of a node that has been up, and has had to start over through no fault of its own.
	grace time.Duration
}

// Relapse is how a node has failed after it had been up for some time.
type Relapse struct {
	After time.Duration
	// Container has restarted, or Step has stopped passing. With neither, the pod has turned unready.
	Container *corev1.ContainerStatus
	Step      *lifecycle.Failure
	// Span is how long it had to stay up, and Trial says whether for its trial.
	Span  time.Duration
	Trial bool
}

// prove decides whether a Ready node is up. was is the node as the last plan had it.
func (p *Plan) prove(n *Node, was network.Member) {
	samePod := was.Pod != nil && n.hasPod(was.Pod.UID)
	if samePod && !n.UpSince.IsZero() && !n.Stale() {
		p.watchForRelapse(n, was.Pod)
	}
	if !samePod || n.Health == Down {
		n.healthCheck = healthCheck{}
	}
	if n.OnTrial = p.isOnTrial(n); !n.OnTrial {
		n.trialSince = time.Time{}
	} else if n.trialSince.IsZero() {
		n.trialSince = p.Now
	}
	n.UpSince = time.Time{}
	if n.Health == Down || !p.isHealthy(n) {
		return
	}
	since := slices.MaxFunc([]time.Time{n.readySince, n.healthySince, n.trialSince}, time.Time.Compare)
	switch {
	case !n.OnTrial && p.lasted(since, p.Spec.MinReady()):
		n.Health, n.history, n.cameUp = Up, proven, n.Pod.UID
	case n.OnTrial || (n.stop != nil || n.Awaited) && !n.hasPod(n.cameUp) && !n.Leaving():
		n.UpSince, n.grace = since, p.Span(n)
	}
}

// Span is how long the node has to stay up.
func (p *Plan) Span(n *Node) time.Duration {
	if n.OnTrial {
		return p.TrialSpan()
	}
	return p.Spec.MinReady()
}

// TrialSpan is the Span of a node on trial.
func (p *Plan) TrialSpan() time.Duration { return max(p.Spec.Trial(), p.Spec.MinReady()) }

func (p *Plan) watchForRelapse(n *Node, was *corev1.Pod) {
	// A budget above one may have cost the node its quorum, which is the rollout's doing.
	missesPeer := !n.OnTrial && n.Trouble.Kind == Starting && p.stoppedAt.After(n.askedAt)
	if restarted := restartedSince(was, n.Pod); restarted != nil || !missesPeer && (!n.Ready() || !readyAt(n.Pod).Equal(readyAt(was))) {
		p.relapse(n, Relapse{Container: restarted}, p.Now)
	}
}

func (p *Plan) relapse(n *Node, relapse Relapse, now time.Time) {
	if n.Relapse == nil {
		relapse.After, relapse.Span, relapse.Trial = now.Sub(n.UpSince), p.Span(n), n.OnTrial
		n.Relapse = &relapse
	}
}

// restartedSince returns a container that has started again between two readings of a pod, or nil.
func restartedSince(was, pod *corev1.Pod) *corev1.ContainerStatus {
	before := slices.Concat(was.Status.InitContainerStatuses, was.Status.ContainerStatuses)
	for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
		if slices.ContainsFunc(before, func(old corev1.ContainerStatus) bool {
			return old.Name == container.Name && old.RestartCount < container.RestartCount
		}) {
			return &container
		}
	}
	return nil
}

// isOnTrial goes by the journal, which has a node's trial from before it stops until it has passed.
func (p *Plan) isOnTrial(n *Node) bool {
	owed := n.bringsImage || n.stop != nil && n.stop.Trial && !n.hasPod(n.stop.Pod)
	return owed && p.Spec.Trial() > 0 && !n.Leaving() && !p.returns(n) && !n.hasPod(n.passedTrial) && (!n.Present() || !n.HasOtherTemplate())
}

// isUnproven is true of a node that still has a template whose trial it never passed. It may be Ready only for the moment.
func (n *Node) isUnproven() bool {
	if n.stop == nil || !n.Present() || !n.HasOtherTemplate() {
		return false
	}
	if n.hasPod(n.stop.Pod) {
		return n.stop.Unproven
	}
	return n.stop.Trial && n.Revision() != n.lastGood
}

// needsTrial is asked of a node that is due.
func (p *Plan) needsTrial(n *Node) bool {
	return n.OnTrial || p.getsUntriedTemplate(n) && (!p.trialPassed || hasUnknown(n.NewImages(), p.provenImages()))
}

func (p *Plan) getsUntriedTemplate(n *Node) bool {
	return p.Spec.Trial() > 0 && len(p.members) > 1 && n.Pod != nil && !n.Leaving() && !p.returns(n) &&
		!p.revisions.AlikeButForStamp(n.Revision(), n.Set.Status.UpdateRevision)
}

// provenImages are those of the nodes that have passed a trial, or have been up for as long since before this update.
func (p *Plan) provenImages() sets.Set[string] {
	images := sets.New[string]()
	for _, n := range p.members {
		if n.Health != Up || !n.hasPod(n.passedTrial) && (n.New() || p.Now.Sub(n.readySince) < p.Spec.Trial()) || n.isUnproven() {
			continue
		}
		addImages(images, &n.Pod.Spec)
		if !n.Stale() {
			addImages(images, &n.Set.Spec.Template.Spec) // Admission may have renamed them.
		}
	}
	return images
}

func addImages(images sets.Set[string], pod *corev1.PodSpec) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		images.Insert(container.Image)
	}
}

func hasUnknown(containers []corev1.Container, images sets.Set[string]) bool {
	return slices.ContainsFunc(containers, func(container corev1.Container) bool { return !images.Has(container.Image) })
}

// bringsUnknownImage is true of a new node that the update waits for, and whose template has an image that is not among some.
func (p *Plan) bringsUnknownImage(n *Node, images sets.Set[string]) bool {
	pod := &n.Set.Spec.Template.Spec
	return n.New() && p.Spec.WaitForNewNodes && p.Spec.Trial() > 0 && !p.returns(n) && hasUnknown(slices.Concat(pod.InitContainers, pod.Containers), images)
}

// tryNewNodes keeps a Ready node from leaving in favour of an image that has not proved itself. A restart has a trial of its own.
func (p *Plan) tryNewNodes(leaving *Node) Step {
	if !leaving.leavesNext() || leaving.Health == Down {
		return nil
	}
	images := p.provenImages()
	for _, n := range p.stayers {
		if n.Health == Up && !n.Stale() && !n.bringsImage && p.bringsUnknownImage(n, images) {
			return transition(func() { n.bringsImage = true })
		}
	}
	return nil
}

// concludeTrial lists the pods first, since a watch that has fallen behind shows no crash.
func (p *Plan) concludeTrial() Step {
	for _, n := range p.Nodes {
		switch {
		case !n.OnTrial || n.UpSince.IsZero() || !p.lasted(n.UpSince, p.Span(n)):
		case !p.seesTrialThrough():
			return p.request(p.confirm(n))
		default:
			return transition(func() {
				n.passedTrial, p.trialPassed, p.fresh = n.Pod.UID, p.trialPassed || !n.bringsImage, freshAnswers{}
			})
		}
	}
	return nil
}

func (p *Plan) seesTrialThrough() bool { return p.fresh.confirmed }

// Trials returns the nodes that will be on trial, if they restart in the order of the Queue.
func (p *Plan) Trials() []*Node {
	nodes, images := p.Where(func(n *Node) bool { return n.OnTrial }), p.provenImages()
	passed := len(nodes) > 0
	try := func(n *Node) {
		nodes = append(nodes, n)
		addImages(images, &n.Set.Spec.Template.Spec)
	}
	for _, n := range nodes {
		addImages(images, &n.Set.Spec.Template.Spec)
	}
	for _, n := range p.stayers {
		if slices.ContainsFunc(p.Departures, (*Node).Ready) && !n.Stale() && p.bringsUnknownImage(n, images) {
			try(n)
		}
	}
	for _, n := range p.Queue {
		// The nodes that are down go together, before any has passed.
		if !n.InPlace && p.getsUntriedTemplate(n) && (!passed || n.Health == Down || hasUnknown(n.NewImages(), images)) {
			try(n)
			passed = true
		}
	}
	return nodes
}
