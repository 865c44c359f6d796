package sim

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/checks"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/guard"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/takeover"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/specs"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

// compiled is a program as the plugin reads and renders it.
type compiled struct {
	Program
	whole update.Program
	nodes []string
	// takeOver is nil without that input.
	takeOver []takeover.Instance
}

func compile(program Program) (*compiled, error) {
	if program.Written.IsNull() && !program.TakeOver && len(program.Replace) == 0 && program.Tier == 0 {
		return joinInstances(program)
	}
	return compileWhole(program)
}

func compileWhole(program Program) (*compiled, error) {
	parsed, _, err := settings.ParseNetwork(networkName, program.Inputs().AsMap())
	if err != nil {
		return nil, err
	}
	c := &compiled{Program: program, nodes: program.Nodes()}
	if parsed.TakeOver {
		c.takeOver = specs.InstancesOf(parsed)
	}
	c.whole, err = specs.ProgramOf(parsed, render.Network(parsed))
	return c, err
}

// compiledAlone has the programs of one node that histories have needed, by their descriptions. It is emptied after every
// compiledKept of them, or a long soak would spend its time collecting garbage.
var (
	compiledAlone sync.Map
	compilations  atomic.Int64
)

const compiledKept = 20_000

func compileAlone(program Program, instance Instance) (*update.Program, error) {
	instance.Replicas = 1
	program.Instances, program.First, program.Last, program.Only, program.Protect = []Instance{instance}, "", "", "", false
	program.Policy = policy.Policy{MaxUnavailable: 1, TimeoutSeconds: 1, PlacementCheck: policy.Refuse}
	key := program.String()
	if known, ok := compiledAlone.Load(key); ok {
		return known.(*update.Program), nil
	}
	c, err := compileWhole(program)
	if err != nil {
		return nil, err
	}
	if compilations.Add(1)%compiledKept == 0 {
		compiledAlone.Clear()
	}
	compiledAlone.Store(key, &c.whole)
	return &c.whole, nil
}

// joinInstances gives what compileWhole does, and a test holds that. It spares a soak a quarter of its time.
func joinInstances(program Program) (*compiled, error) {
	var whole update.Program
	spec := &whole.Spec
	*spec = network.Spec{Network: networkName, Namespace: namespace, Policy: program.Policy}
	spec.Strategy, spec.Canary, spec.Rebalance = policy.Guarded, program.Only != "", program.Rebalance && program.Spread != settings.Off
	whole.Instances, whole.EntryPaths = map[string]checks.Instance{}, map[string]string{}
	whole.Record = guard.Record{Network: networkName, Namespace: namespace, Instances: map[string]guard.Instance{}, Reach: &guard.Reach{Replicas: map[string]int{}}}

	instances := slices.SortedFunc(slices.Values(program.Instances), func(a, b Instance) int { return strings.Compare(a.Name, b.Name) })
	slices.SortStableFunc(instances, func(a, b Instance) int { return program.placeOf(a) - program.placeOf(b) })
	for _, instance := range instances {
		alone, err := compileAlone(program, instance)
		if err != nil {
			return nil, err
		}
		set := alone.Spec.Sets[0]
		set.Rank = program.placeOf(instance)
		if set.Replicas, set.Held = instance.Replicas, spec.Canary && program.Only != instance.Name; program.ByZone || program.Steps || program.Health {
			set.Place = set.Rank
		}
		spec.Sets, spec.Storage.Sets = append(spec.Sets, set), append(spec.Storage.Sets, alone.Spec.Storage.Sets...)
		whole.Sets, whole.Instances[set.Name] = append(whole.Sets, withCount(alone.Sets[0], int32(set.Replicas))), alone.Instances[set.Name]
		whole.Record.Instances[instance.Name], whole.Record.Reach.Replicas[set.Name] = alone.Record.Instances[instance.Name], set.Replicas
		for _, object := range alone.Objects {
			if !slices.Contains(whole.Objects, object) {
				whole.Objects = append(whole.Objects, object)
			}
		}
	}
	if program.DisruptionBudget {
		whole.Objects = append(whole.Objects, drift.Ref{Kind: disruptionBudget, Name: networkName})
	}
	return &compiled{Program: program, whole: whole, nodes: program.Nodes()}, nil
}

// placeOf is an instance's index in rollout.order.
func (p Program) placeOf(instance Instance) int {
	order := p.order()
	if place := slices.Index(order, instance.Name); place >= 0 {
		return place
	}
	return slices.Index(order, "*")
}
