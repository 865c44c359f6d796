package placement

// The search counts its effort in hosts tried, so that its result does not depend on the machine. It may spend
// more on confirming a stranding than on looking for an unlucky run where the likely one went well.
const (
	effortToConfirm = 5_000_000
	effortToDoubt   = 500_000
)

// search plays every run that the scheduler's choices allow: which waiting pod goes first, and to which host.
type search struct {
	*run
	effort int
	// best is the least harmful ending, and worst the most harmful one in which each node is stranded.
	best  *ending
	worst map[*member]*ending

	// kinds and loads fingerprint each host and the moving pods on it; state sums them, and the queues.
	kinds, loads []uint64
	state        uint64
	visited      map[uint64]bool
	useful       map[*hostSet][]int
	moving       int
	// overtakes counts the new pods of restarted nodes that went before a waiting pod that had a host to go to.
	// That can happen, so it is a risk; it cannot be relied on, so it never makes the best ending.
	overtakes int
}

func explore(r *run) *search {
	s := &search{run: r, effort: effortToDoubt, worst: map[*member]*ending{}, visited: map[uint64]bool{}, useful: map[*hostSet][]int{}}
	s.record(r.playLikely())
	r.rewind()
	moving := append(r.waiting(), r.inTurn...)
	if len(moving) == 0 {
		return s
	}
	if s.best.harm != (harm{}) {
		s.effort = effortToConfirm
	}
	s.moving, s.kinds, s.loads = len(moving), r.hostKinds(moving), make([]uint64, len(r.hosts))
	for turn, node := range r.inTurn {
		s.load(node.present.host, evictionMark(turn))
	}
	for _, node := range moving {
		memo(s.useful, node.next.reach, func() []int { return s.enoughOfEachKind(node.next.reach) })
	}
	s.visit()
	return s
}

// complete is true when every run was played.
func (s *search) complete() bool {
	return s.effort > 0
}

func evictionMark(turn int) uint64 {
	return mix(3, turn)
}

func (s *search) hostState(host int) uint64 {
	return mix(s.kinds[host], s.loads[host])
}

func (s *search) load(host int, change uint64) {
	s.state -= s.hostState(host)
	s.loads[host] += change
	s.state += s.hostState(host)
}

// enoughOfEachKind drops the hosts of a kind beyond one for each moving node.
func (s *search) enoughOfEachKind(reach *hostSet) []int {
	seen := map[uint64]int{}
	return filter(reach.hosts, func(host int) bool {
		seen[s.hostState(host)]++
		return seen[s.hostState(host)] <= s.moving
	})
}

func (s *search) visit() {
	// Once the update is known to strand a running node, only a better ending is of interest.
	if s.best.harm.displaced > 0 && s.harm.compare(s.best.harm) >= 0 {
		return
	}
	key := mix(s.state, s.evicted, s.harm.displaced, s.harm.stranded, s.harm.heldUp, min(s.overtakes, 1), len(s.steps))
	if s.due != nil {
		key++
	}
	if s.visited[key] || !s.complete() {
		return
	}
	s.visited[key] = true

	s.effort -= len(s.queues)
	someoneFits := false
	for _, q := range s.queues {
		if node := q.head(); node != nil && s.tryHosts(node, q) {
			someoneFits = true
		}
	}
	switch {
	case someoneFits && s.due != nil:
		s.overtakes++
		s.tryHosts(s.due, nil)
		s.overtakes--
	case someoneFits || !s.complete():
	case s.due != nil:
		if !s.tryHosts(s.due, nil) && s.complete() {
			s.try(step{kind: setAside, node: s.due}, 0, mix(4, s.evicted))
		}
	case s.evicted < len(s.inTurn):
		s.try(s.nextEviction(), -evictionMark(s.evicted), 0)
	default:
		s.effort -= len(s.steps)
		s.record(s.ending())
	}
}

// tryHosts reports whether the node fits anywhere.
func (s *search) tryHosts(node *member, q *queue) bool {
	var queueMark uint64
	if q != nil {
		queueMark = mix(5, q.id)
	}
	tried := map[uint64]bool{}
	for _, host := range s.useful[node.next.reach] {
		if s.effort--; !s.complete() {
			break
		}
		if !node.next.fits(host) || tried[s.hostState(host)] {
			continue
		}
		tried[s.hostState(host)] = true
		s.try(step{kind: schedule, node: node, host: host, queue: q}, node.next.shape, queueMark)
	}
	return len(tried) > 0
}

// try visits what follows a step, which changes its host's fingerprint by onHost and the whole state's by mark.
func (s *search) try(next step, onHost, mark uint64) {
	s.do(next)
	s.state += mark
	if onHost != 0 {
		s.load(next.host, onHost)
		defer s.load(next.host, -onHost)
	}
	s.visit()
	s.state -= mark
	s.undo()
}

func (s *search) record(e *ending) {
	if s.overtakes == 0 && (s.best == nil || e.harm.compare(s.best.harm) < 0) {
		s.best = e
	}
	for _, node := range e.stranded {
		if known := s.worst[node]; known == nil || e.harm.compareStrandings(known.harm) > 0 {
			s.worst[node] = e
		}
	}
}
