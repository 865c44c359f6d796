package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/policy"
)

const mostInstances, mostNodes = 4, 6

type dice struct{ *rand.Rand }

func newDice(seed, stream uint64) dice { return dice{rand.New(rand.NewPCG(seed, stream))} }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

// upTo leans to short spans, and still gives long ones.
func (d dice) upTo(longest time.Duration) time.Duration {
	share := d.Float64()
	return time.Millisecond + time.Duration(share*share*float64(longest))
}

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// drawer makes one history.
type drawer struct {
	dice
	plain bool
	// takesOver means that someone else runs the nodes at first.
	takesOver bool
	// extra draws removals, lifecycle steps and the controls of a rollout. It is nil in the histories that have none.
	extra *dice
	// storage is the like for disks, resizes and pulls.
	storage *dice
	// others is the like for the counts and retention policies that someone else sets.
	others *dice
	// files is the like for edits of files, and rivals for other runs.
	files, rivals *dice
	// release is the like for images that fail late, isHealthy, reverts and more lost pods.
	release *dice
	// clients is the like for a client Service and its edits.
	clients *dice
	// commands is the like for restarts and drains, and autoscaler for placementCheck provision.
	commands, autoscaler *dice
	// images counts the good images so far, and sound is the last program that had no other.
	images int
	sound  Program
}

// Draw returns the history of a seed.
func Draw(seed uint64) History {
	d := &drawer{dice: newDice(seed, 1)}
	if extra := newDice(seed, 4); extra.oneIn(2) {
		d.extra = &extra
	}
	if storage := newDice(seed, 5); storage.oneIn(4) {
		d.storage = &storage
	}
	if others := newDice(seed, 6); others.oneIn(8) {
		d.others = &others
	}
	if files := newDice(seed, 7); files.oneIn(10) {
		d.files = &files
	}
	if rivals := newDice(seed, 8); rivals.oneIn(16) {
		d.rivals = &rivals
	}
	if release := newDice(seed, 10); release.oneIn(4) {
		d.release = &release
	}
	if clients := newDice(seed, 11); clients.oneIn(12) {
		d.clients = &clients
	}
	// No edit may remove what is yet to be taken over, since that would run on outside the network.
	if d.takesOver = d.extra == nil && d.storage == nil && newDice(seed, 9).oneIn(10); d.takesOver {
		d.others, d.clients = nil, nil
	}
	h := d.history()
	if autoscaler := newDice(seed, 12); autoscaler.oneIn(10) {
		d.autoscaler = &autoscaler
		h = d.withAutoscaler(h)
	}
	if commands := newDice(seed, 13); commands.oneIn(4) && !d.takesOver {
		d.commands = &commands
		h = d.withCommands(h)
	}
	return h
}

// DrawPlain is Draw for a plain history: its faults come between the updates, and last.
func DrawPlain(seed uint64) History { return (&drawer{dice: newDice(seed, 2), plain: true}).history() }

func (d *drawer) history() History {
	program := d.withRelease(d.withStorage(d.withExtras(d.program())))
	h := History{Plain: d.plain, Hosts: max(1, len(program.Nodes())+pick(d.dice, -1, 0, 0, 1, 2)), Pace: 2 * time.Second, Forgetful: d.oneIn(2)}
	if !d.plain {
		h.Pace, h.Quorum, h.QuotasHidden = pick(d.dice, h.Pace, 10*time.Second, 20*time.Second), d.oneIn(4), d.oneIn(3)
	}
	if d.files != nil {
		program.Files = 1
	}
	program = d.editClients(program)
	if program.TakeOver = d.takesOver; d.takesOver {
		h.Foreign = new(program)
	}
	d.sound, h.Updates = program, []Update{{Program: program}}
	if !d.plain && d.oneIn(4) || d.takesOver {
		h.Updates[0] = d.update(program)
	}
	for i := range 2 + d.IntN(3) {
		// An update that went wrong is often just run again.
		var replace []string
		if i == 0 || !d.oneIn(3) {
			program, replace = d.editStorage(program, d.editClients(d.editExtras(d.editFiles(program, d.editRelease(d.edit(program))))))
		}
		update := d.update(program)
		update.Replace = replace
		h.Updates = append(h.Updates, update)
	}
	h.Last = d.mended(program)
	return h
}

func (d *drawer) program() Program {
	p := Program{Spread: settings.Strength(d.IntN(3)), Gibibytes: d.IntN(2), Class: pick(d.dice, standardClass, localClass), Policy: policy.Policy{
		MaxUnavailable: pick(d.dice, 1, 1, 2), DisruptionBudget: d.oneIn(2), TimeoutSeconds: 12, WaitForNewNodes: !d.oneIn(5),
		IgnoreUnhealthy: d.oneIn(4), PlacementCheck: pick(d.dice, policy.Refuse, policy.Refuse, policy.Refuse, policy.Warn),
	}}
	if !d.plain {
		p.TimeoutSeconds, p.MinReadySeconds, p.Rebalance = pick(d.dice, 60, 90), pick(d.dice, 0, 0, 5), d.oneIn(4)
		p.CPUs, p.Shadowed, p.Protect = d.IntN(3), d.oneIn(4), d.oneIn(4)
	}
	image := d.goodImage()
	for range pick(d.dice, 1, 2, 3, 3) {
		p = addInstance(p, Instance{Image: image, Replicas: pick(d.dice, 1, 1, 2)})
	}
	return p
}

func addInstance(p Program, instance Instance) Program {
	for name := 'a'; instance.Name == "" || p.has(instance.Name); name++ {
		instance.Name = string(name)
	}
	p.Instances = append(slices.Clip(p.Instances), instance)
	return p
}

func (d *drawer) goodImage() string {
	d.images++
	return fmt.Sprint("node:", d.images)
}

func (d *drawer) edit(p Program) Program {
	p.Instances = slices.Clone(p.Instances)
	for range pick(d.dice, 1, 1, 2) {
		one := &p.Instances[d.IntN(len(p.Instances))]
		switch roll := d.IntN(20); {
		case roll < 5:
			d.setImage(p, one, d.goodImage())
		case roll < 10 && d.plain:
			d.setImage(p, one, pick(d.dice, MissingImage, InvalidImage, CrashingImage, NeverReadyImage))
		case roll < 10:
			d.setImage(p, one, pick(d.dice, badImages...))
		case roll < 12:
			p = d.reverted(p)
		case roll < 14:
			p.Spread = settings.Strength((int(p.Spread) + 1 + d.IntN(2)) % 3)
		case roll == 14 && len(p.Nodes()) < mostNodes:
			one.Replicas++
		case roll == 15 && len(p.Nodes()) < mostNodes && len(p.Instances) < mostInstances:
			p = addInstance(p, Instance{Image: one.Image, Replicas: 1})
		case roll == 16 && p.Gibibytes > 0:
			p.Gibibytes++
		case roll == 17:
			p.IgnoreUnhealthy = !p.IgnoreUnhealthy
		case roll == 18:
			p.MaxUnavailable = 1 + d.IntN(3)
		case one.Name != p.Last:
			p.First = one.Name
		}
	}
	if !d.plain && d.oneIn(5) {
		p.CPUs = d.IntN(4)
	}
	if !d.plain && d.oneIn(5) {
		p.DisruptionBudget = !p.DisruptionBudget
	}
	if !slices.ContainsFunc(p.Instances, func(instance Instance) bool { return isBad(instance.Image) }) {
		d.sound = p
	}
	return p
}

func (d *drawer) setImage(p Program, one *Instance, image string) {
	if one.Image = image; !d.oneIn(4) {
		for i := range p.Instances {
			p.Instances[i].Image = image
		}
	}
}

// reverted goes back to the first images, or to the last that were sound.
func (d *drawer) reverted(p Program) Program {
	p.Instances = slices.Clone(p.Instances)
	first := d.oneIn(3)
	for i := range p.Instances {
		if p.Instances[i].Image = "node:1"; !first && i < len(d.sound.Instances) {
			p.Instances[i].Image = d.sound.Instances[i].Image
		}
	}
	return p
}

func (d *drawer) mended(p Program) Program {
	if p = d.reverted(p); p.Gibibytes > 0 && p.Class == localClass || d.storage != nil {
		p.Spread = min(p.Spread, settings.Preferred) // Two nodes may be pinned to one host.
	}
	p.Only, p.Paused, p.StopAfterSeconds = "", false, 0
	p.DisruptionBudget = p.DisruptionBudget || p.Protect // Pulumi would refuse to delete it.
	return p
}

func (d *drawer) update(program Program) Update {
	update, nodes := Update{Program: program, Pause: rest}, program.Nodes()
	if d.plain {
		if d.oneIn(3) {
			update.Faults = []Fault{{Kind: pick(d.dice, Unready, Unready, PodDeleted, Cordon, HostLost, HostAdded), Node: pick(d.dice, nodes...)}}
		}
		if d.oneIn(4) {
			update.KillAt = pick(d.dice, nodes...)
		}
		return update
	}
	if d.oneIn(2) {
		update.Pause = d.upTo(20 * time.Second)
	}
	moments := 16 + 16*len(nodes)
	// Faults often come close together, where they are most likely to combine.
	at := d.IntN(moments)
	for range pick(d.dice, 0, 1, 2, 3, 4) {
		fault := Fault{Kind: FaultKind(d.IntN(int(Interrupt))), Node: pick(d.dice, nodes...), At: at + d.IntN(4), For: time.Second + d.upTo(2*time.Minute)}
		if d.oneIn(4) {
			fault.Kind = pick(d.dice, Unready, Unready, BrokenWatch, LostReplies, StalledWatch)
		}
		if d.oneIn(3) {
			fault.At = pick(d.dice, 0, d.IntN(moments))
		}
		if fault.Kind == HandEdit {
			fault.At = 0
		}
		if fault.Kind < StalledWatch && d.oneIn(3) {
			fault.For = 0
		}
		update.Faults = append(update.Faults, fault)
		// What cuts the update off from the cluster may cut a node off too.
		if fault.Kind == BrokenWatch && d.oneIn(2) {
			update.Faults = append(update.Faults, Fault{Kind: pick(d.dice, Unready, Cordon, ClaimDeleted), Node: fault.Node, At: fault.At, For: fault.For})
		}
		if fault.Kind == StalledWatch {
			update.Faults = append(update.Faults, Fault{Kind: Unready, Node: fault.Node, At: fault.At, For: fault.For})
		}
	}
	if d.oneIn(3) {
		update.Faults = append(update.Faults, Fault{Kind: pick(d.dice, Kill, Kill, KillUnsaved, KillUnsaved, Interrupt), At: 1 + d.IntN(moments)})
	}
	update = d.withStorageFaults(d.withStepFaults(update, moments), moments)
	return d.withLostPods(d.withOtherRuns(d.withOthersFaults(update, moments), moments), moments)
}
