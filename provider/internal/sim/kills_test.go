package sim

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

func TestAKillAtAnyPointOfATakeoverIsFinishedByFollowingTheAdvice(t *testing.T) {
	program := Program{
		Instances: []Instance{{Name: "a", Image: "node:1", Replicas: 2}, {Name: "b", Image: "node:1", Replicas: 1}},
		Gibibytes: 1, Class: standardClass, Files: 1, TakeOver: true,
		Policy: policy.Policy{MaxUnavailable: 1, DisruptionBudget: true, TimeoutSeconds: 600, WaitForNewNodes: true, PlacementCheck: policy.Refuse},
	}
	play := func(faults ...Fault) Result {
		history := History{Hosts: 3, Pace: 2 * time.Second, Foreign: &program, Updates: []Update{{Program: program, Faults: faults}}, Last: program}
		var story strings.Builder
		result := Play(history, 0, &story)
		var restarts []string
		for _, outcome := range result.Outcomes {
			restarts = append(restarts, outcome.Restarts...)
		}
		require.Empty(t, result.Broken, "with %v:\n%s", faults, &story)
		require.ElementsMatch(t, program.Nodes(), restarts, "each node restarts once, with %v:\n%s", faults, &story)
		return result
	}
	for at := range play().Moments[0] {
		play(Fault{Kind: Kill, At: at + 1})
		play(Fault{Kind: KillUnsaved, At: at + 1})
	}
}

// Each edit is killed before and after each of its requests, with and without Pulumi's state. It is then run again, or reverted.
func TestAKillAtAnyPointOfAnEditOfDisksOrResourcesIsFinishedByTheNextUpdate(t *testing.T) {
	base := Program{
		Instances: []Instance{{Name: "a", Image: "node:1", Replicas: 2}, {Name: "b", Image: "node:1", Replicas: 1}},
		Gibibytes: 2, Class: standardClass, CPUs: 1, InPlace: true,
		Policy: policy.Policy{MaxUnavailable: 1, DisruptionBudget: true, TimeoutSeconds: 600, WaitForNewNodes: true, PlacementCheck: policy.Refuse, PrePull: true},
	}
	edited := func(edit func(*Program)) Program {
		program := base
		edit(&program)
		return program
	}
	withLogs := edited(func(p *Program) { p.Logs = true })
	for _, test := range []struct {
		name     string
		from, to Program
		replace  []string
		want     Deeds
	}{
		{"one disk", base, base, []string{"net-a-0"}, Deeds{replaced: 1}},
		{"another class", base, edited(func(p *Program) { p.Class, p.Gibibytes = localClass, 1 }), base.Nodes(), Deeds{replaced: 3, recreated: 2}},
		{"a volume added", base, withLogs, nil, Deeds{recreated: 2}},
		{"a volume removed", withLogs, base, nil, Deeds{recreated: 2}},
		{"more CPU", base, edited(func(p *Program) { p.CPUs = 2 }), nil, Deeds{resized: 3}},
		{"a new image", base, edited(func(p *Program) { p.Instances = []Instance{{"a", "node:2", 2}, {"b", "node:2", 1}} }), nil, Deeds{pulled: 3}},
	} {
		t.Run(test.name, func(t *testing.T) {
			t.Parallel()
			play := func(chance uint64, next Program, faults ...Fault) Result {
				history := History{Hosts: 3, Pace: 2 * time.Second, Last: next, Updates: []Update{
					{Program: test.from}, {Program: test.to, Replace: test.replace, Faults: faults, Pause: rest}, {Program: next},
				}}
				result := Play(history, chance, nil)
				// The Guard refuses the old class until the new claims are named too. The history's last update does that, and has to succeed.
				mayBeRefused := next.Class != test.to.Class
				if result.Broken != "" || result.Outcomes[2].Exit != Succeeded && (result.Outcomes[2].Exit != Refused || !mayBeRefused) {
					var story strings.Builder
					Play(history, chance, &story)
					t.Fatalf("with %v:\n%s", faults, &story)
				}
				return result
			}
			for chance := range uint64(2) {
				whole := play(chance, test.to)
				require.Equal(t, test.want, whole.Deeds)
				for at := 1; at <= whole.Moments[1]; at++ {
					for _, kind := range []FaultKind{Kill, KillUnsaved} {
						again := play(chance, test.to, Fault{Kind: kind, At: at})
						require.Equal(t, Killed, again.Outcomes[1].Exit)
						require.Equal(t, test.want.replaced, again.replaced, fmt.Sprint(kind, " at ", at))
						play(chance, test.from, Fault{Kind: kind, At: at})
					}
				}
			}
		})
	}
}
