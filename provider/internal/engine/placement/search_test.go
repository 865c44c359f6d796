package placement

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
)

// randomWorld draws from few values, so that hosts and nodes are often alike and the search's shortcuts apply.
func randomWorld(random *rand.Rand) *world {
	w := hosts(2 + random.IntN(4))
	anyHost := func() int { return 1 + random.IntN(len(w.Hosts)) }
	template := func() []option {
		choices := []option{
			required, cpu("1500m"), cpu("2"), zonesRequired(), selecting(zone, "0"), listening(corev1.ContainerPort{HostPort: 80}),
			joining(zone, networkLabels), avoiding(hostname, app("x")),
		}
		return filter(choices, func(option) bool { return random.IntN(5) == 0 })
	}
	for host := range w.Hosts {
		w.label(host+1, zone, fmt.Sprint(random.IntN(2))).offer(host+1, "cpu", fmt.Sprint(2+random.IntN(4)))
	}
	w.other("x", anyHost(), template()...)
	before, after := template(), template()
	for i := range 2 + random.IntN(3) {
		name, action := fmt.Sprint("n", i), []Action{Keep, Start, Start, Restart, Restart, Restart}[random.IntN(6)]
		if random.IntN(4) > 0 {
			w.running(name, anyHost(), before...)
		}
		if random.IntN(6) == 0 {
			w.volume(name, zone, "1")
		}
		if random.IntN(4) == 0 {
			after = template()
		}
		w.want(action, name, after...)
	}
	return w
}

// everyHarm plays each run in full, with no shortcut.
func everyHarm(r *run) []harm {
	var steps []step
	choices := func(node *member, q *queue) {
		for _, host := range filter(node.next.reach.hosts, node.next.fits) {
			steps = append(steps, step{kind: schedule, node: node, host: host, queue: q})
		}
	}
	for _, q := range filter(r.queues, func(q *queue) bool { return q.head() != nil }) {
		choices(q.head(), q)
	}
	switch {
	case len(steps) > 0:
	case r.due != nil:
		if choices(r.due, nil); len(steps) == 0 {
			steps = []step{{kind: setAside, node: r.due}}
		}
	case r.evicted < len(r.inTurn):
		steps = []step{r.nextEviction()}
	default:
		return []harm{r.ending().harm}
	}
	var harms []harm
	for _, s := range steps {
		r.do(s)
		harms = append(harms, everyHarm(r)...)
		r.undo()
	}
	return harms
}

func TestTheSearchsShortcutsLoseNoRun(t *testing.T) {
	dependsOnChoices := 0
	for seed := range uint64(2000) {
		w := randomWorld(rand.New(rand.NewPCG(seed, 0)))
		harms := everyHarm(newRun(newModel(w.Cluster, w.nodes)))
		best, worst := slices.MinFunc(harms, harm.compare), slices.MaxFunc(harms, harm.compare)

		outcomes := Forecast(w.Cluster, w.nodes)
		require.Zero(t, countStranded(outcomes).compareStrandings(best), "seed %d", seed)
		if best.displaced == 0 && worst.compareStrandings(best) > 0 {
			dependsOnChoices++
			warns := func(o Outcome) bool { return o.Verdict == AtRisk && (o.Displaced || worst.displaced == 0) }
			require.True(t, slices.ContainsFunc(outcomes, warns), "seed %d", seed)
		}
	}
	require.Greater(t, dependsOnChoices, 50)
}
