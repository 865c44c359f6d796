package rollout

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNext(t *testing.T) {
	current, stale := State{Health: Up}, State{Health: Up, Due: true}
	for name, test := range map[string]struct {
		nodes  []State
		budget int
		want   []int
	}{
		"the first stale node goes":                 {[]State{current, stale, stale}, 1, []int{1}},
		"the budget is used in full":                {[]State{stale, stale, stale}, 2, []int{0, 1}},
		"a node that is down uses the budget":       {[]State{stale, {}}, 1, nil},
		"so does one that is not Ready for long":    {[]State{stale, {Health: Warming}}, 1, nil},
		"an excused one does not":                   {[]State{stale, {Excused: true, OnTrial: true}}, 1, []int{0}},
		"repairs go first, and together":            {[]State{stale, {Due: true}, {Due: true}}, 1, []int{1, 2}},
		"a repair that has not worked stops others": {[]State{stale, {OnTrial: true}}, 2, nil},
	} {
		assert.Equal(t, test.want, Next(test.nodes, test.budget), name)
	}
}

func TestNextKeepsToTheBudgetAndMakesEveryMoveThatItAllows(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	oneIn := func(n int) bool { return random.IntN(n) == 0 }
	for range 20_000 {
		nodes, budget := make([]State, random.IntN(8)), 1+random.IntN(4)
		for i := range nodes {
			nodes[i] = State{Health: min(Health(random.IntN(8)), Up), Due: oneIn(2)}
			nodes[i].OnTrial, nodes[i].Excused = nodes[i].Health != Up && oneIn(4), nodes[i].Health == Down && oneIn(3)
		}
		chosen := Next(nodes, budget)
		require.True(t, slices.IsSorted(chosen), "out of order: %v of %+v", chosen, nodes)

		down, tookReady, leftReady, repairable, inDoubt := 0, false, false, false, false
		for i, node := range nodes {
			taken := slices.Contains(chosen, i)
			require.False(t, taken && !node.Due, "node %d of %+v is not due", i, nodes)
			require.False(t, !taken && node.Due && node.Health == Down, "node %d of %+v is not repaired", i, nodes)
			require.False(t, taken && node.Health == Up && leftReady, "node %d of %+v goes out of turn", i, nodes)
			if (taken || node.Health != Up) && !node.Excused {
				down++
			}
			tookReady = tookReady || taken && node.Health != Down
			leftReady = leftReady || !taken && node.Due && node.Health == Up
			repairable = repairable || node.Due && node.Health == Down
			inDoubt = inDoubt || node.OnTrial && !node.Excused
		}
		require.False(t, tookReady && (down > budget || repairable || inDoubt), "%v of %+v breaks a budget of %d", chosen, nodes, budget)
		require.False(t, leftReady && down < budget && !repairable && !inDoubt, "%v of %+v leaves a budget of %d unused", chosen, nodes, budget)
	}
}
