package placement

import (
	"cmp"
	"slices"
)

// run plays an update on a model, one reversible step at a time. Every waiting node that fits gets a host. Then
// the next node in turn is evicted, the waiting nodes try again, and its own new pod is scheduled. If that pod has
// no host, the real rollout would stop; the run sets the node aside and goes on, to find the other victims.
type run struct {
	*model
	// queues hold the nodes that start at once. The nodes of one queue are interchangeable.
	queues []*queue
	inTurn []*member
	// evicted counts the nodes of inTurn that have lost their pod, and due is the one that awaits its new pod.
	evicted int
	due     *member
	steps   []step
	// harm counts what is already final: nodes set aside, and nodes that were held up.
	harm harm
	// homes is where each node was before the run.
	homes map[*member]int
}

type queue struct {
	id     int
	nodes  []*member
	placed int
}

// head is nil once all are placed.
func (q *queue) head() *member {
	if q.placed == len(q.nodes) {
		return nil
	}
	return q.nodes[q.placed]
}

type stepKind int

const (
	evict stepKind = iota
	schedule
	setAside
)

type step struct {
	kind stepKind
	node *member
	host int
	// queue is where a node that starts at once came from.
	queue *queue
}

// harm ranks runs, by its fields in order.
type harm struct{ displaced, stranded, heldUp int }

func (h harm) compare(other harm) int {
	return cmp.Or(h.compareStrandings(other), h.heldUp-other.heldUp)
}

func (h harm) compareStrandings(other harm) int {
	return cmp.Or(h.displaced-other.displaced, h.stranded-other.stranded)
}

func (h *harm) strand(node *member, change int) {
	h.stranded += change
	if node.displaced {
		h.displaced += change
	}
}

func newRun(m *model) *run {
	r := &run{model: m, homes: map[*member]int{}}
	for _, node := range m.members {
		r.homes[node] = node.host()
		if node.action == Restart {
			r.inTurn = append(r.inTurn, node)
		}
		if node.action == Start && node.present != nil {
			m.remove(node.present)
		}
	}
	slices.SortStableFunc(r.inTurn, func(a, b *member) int { return a.turn - b.turn })
	// Nodes that had a host come first, so that the likely run gives it back to them.
	for _, displaced := range []bool{true, false} {
		byShape := map[uint64]*queue{}
		for _, node := range m.members {
			if node.action == Start && node.displaced == displaced {
				q := memo(byShape, node.next.shape, func() *queue {
					r.queues = append(r.queues, &queue{id: len(r.queues)})
					return r.queues[len(r.queues)-1]
				})
				q.nodes = append(q.nodes, node)
			}
		}
	}
	return r
}

func (r *run) do(s step) {
	r.steps = append(r.steps, s)
	switch s.kind {
	case evict:
		r.remove(s.node.present)
		r.evicted, r.due = r.evicted+1, s.node
	case schedule:
		r.place(&s.node.next.pod, s.host)
	}
	r.account(s, 1, nil)
}

func (r *run) undo() {
	s := r.steps[len(r.steps)-1]
	r.steps = r.steps[:len(r.steps)-1]
	switch s.kind {
	case evict:
		r.place(s.node.present, s.host)
		r.evicted, r.due = r.evicted-1, nil
	case schedule:
		r.remove(&s.node.next.pod)
	}
	r.account(s, -1, s.node)
}

func (r *run) account(s step, change int, due *member) {
	switch {
	case s.kind == evict:
	case s.queue != nil:
		if s.queue.placed += change; r.evicted > 0 {
			r.harm.heldUp += change
		}
	default:
		if r.due = due; s.kind == setAside {
			r.harm.strand(s.node, change)
		}
	}
}

func (r *run) rewind() {
	for len(r.steps) > 0 {
		r.undo()
	}
}

// nextEviction must be called only while a node is left in turn.
func (r *run) nextEviction() step {
	node := r.inTurn[r.evicted]
	return step{kind: evict, node: node, host: node.present.host}
}

// waiting lists the nodes that started at once and have no host yet.
func (r *run) waiting() []*member {
	var nodes []*member
	for _, q := range r.queues {
		nodes = append(nodes, q.nodes[q.placed:]...)
	}
	return nodes
}

// ending is a finished run.
type ending struct {
	steps    []step
	harm     harm
	stranded []*member
}

func (r *run) ending() *ending {
	e := &ending{steps: slices.Clone(r.steps), harm: r.harm, stranded: r.waiting()}
	for _, node := range e.stranded {
		e.harm.strand(node, 1)
	}
	for _, s := range r.steps {
		if s.kind == setAside {
			e.stranded = append(e.stranded, s.node)
		}
	}
	return e
}

// playLikely plays to the end with choices like the scheduler's, and leaves the model there.
func (r *run) playLikely() *ending {
	cursors := map[*hostSet]int{}
	for open := r.queues; ; {
		open = r.placeWaiting(open, cursors)
		switch {
		case r.due != nil:
			if host := r.likelyHost(r.due, cursors); host != nowhere {
				r.do(step{kind: schedule, node: r.due, host: host})
			} else {
				r.do(step{kind: setAside, node: r.due})
			}
		case r.evicted < len(r.inTurn):
			r.do(r.nextEviction())
		default:
			return r.ending()
		}
	}
}

// placeWaiting returns the queues that still hold a node.
func (r *run) placeWaiting(open []*queue, cursors map[*hostSet]int) []*queue {
	for before := -1; before < len(r.steps); {
		before = len(r.steps)
		for _, q := range open {
			for q.head() != nil {
				host := r.likelyHost(q.head(), cursors)
				if host == nowhere {
					break
				}
				r.do(step{kind: schedule, node: q.head(), host: host, queue: q})
			}
		}
		open = filter(open, func(q *queue) bool { return q.head() != nil })
	}
	return open
}

// likelyHost is the fitting host with the fewest nodes, and the node's own among equals. Each search starts where
// the last one ended, so that a large cluster is not read from its start for every node.
func (r *run) likelyHost(node *member, cursors map[*hostSet]int) int {
	best, reach := nowhere, node.next.reach
	if home := r.homes[node]; reach.has(home) && node.next.fits(home) {
		best = home
	}
	at := cursors[reach]
	for range reach.hosts {
		if best != nowhere && r.residents[best] == 0 {
			break
		}
		host := reach.hosts[at]
		if (best == nowhere || r.residents[host] < r.residents[best]) && node.next.fits(host) {
			best = host
		}
		at = (at + 1) % len(reach.hosts)
	}
	cursors[reach] = at
	return best
}

// hopeless finds the nodes that have no host even if no other new pod takes one.
func (r *run) hopeless() map[*member]bool {
	found := map[*member]bool{}
	check := func(node *member) { found[node] = !slices.ContainsFunc(node.next.reach.hosts, node.next.couldFit) }
	for _, node := range r.inTurn {
		r.do(r.nextEviction())
		check(node)
	}
	for _, node := range r.waiting() {
		check(node)
	}
	r.rewind()
	return found
}
