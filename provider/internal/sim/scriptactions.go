package sim

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

func (p *player) actions() map[string]func(argument string) error {
	return map[string]func(string) error{
		"add-hosts": p.addHosts, "edit": p.edit, "wait": p.wait, "mend": p.mend, "quota": p.limitCPUs, "cluster": p.setTrait,
		"someone-else-runs": p.runAsForeign, "release": p.releaseByHand, "stops-take": p.slowStops, "other-budget": p.addBudget, "claim-status": p.setClaimStatus,
		"up": func(exit string) error {
			return p.pulumi(exit, p.up)
		},
		"restart":     func(argument string) error { return p.runCommandLine(argument, false) },
		"drain-hosts": func(argument string) error { return p.runCommandLine(argument, true) },
		"preview":     func(exit string) error { return p.pulumi(exit, p.preview) },
	}
}

var exitsByName = map[string]Exit{"": Succeeded, "is refused": Refused, "fails": Failed, "is killed": Killed}

// pulumi runs an update or a preview of the program as it has been edited.
func (p *player) pulumi(exit string, run func(Program) Exit) error {
	want, found := exitsByName[exit]
	switch {
	case !found:
		return errors.New("want nothing, `is refused`, `fails` or `is killed`")
	case p.last.running && want != Refused:
		return errors.New("another run has the network, so want `is refused`")
	case want != Succeeded:
		p.expectations++
	}
	program, err := programOf(p.inputs)
	if err != nil {
		return err
	}
	if p.last.running {
		run(program)
		return nil
	}
	p.entries, p.stopped, p.stepsPassed = program.Replace, nil, nil
	p.last = observed{began: true, running: true, sets: p.sets, pods: p.pods, claims: p.claims}
	got := run(program)
	p.last.running = false
	if p.pass(0); got != want {
		return fmt.Errorf("it %s", got)
	}
	if len(p.cues) > 0 {
		return fmt.Errorf("the event of line %d did not come", p.cues[0].then.number)
	}
	return nil
}

func (p *player) up(program Program) Exit {
	if p.watch == nil {
		return p.play(Update{Program: program})
	}
	p.asRival(func(ctx context.Context, s *session) (Exit, error) {
		rival, _ := compile(program) // programOf has done the same.
		return p.runUpdate(ctx, s, rival, false)
	})
	return Refused
}

var commandLine = regexp.MustCompile(`^(.*?) ?(is refused|fails|is killed|)$`)

// runCommandLine takes `[NAME...] [--outdated] [--dry-run] [EXIT]`.
func (p *player) runCommandLine(argument string, drains bool) error {
	parts, run := commandLine.FindStringSubmatch(argument), Update{Command: &network.Command{}}
	for _, word := range strings.Fields(parts[1]) {
		switch {
		case word == "--outdated":
			run.Command.Outdated = true
		case word == "--dry-run":
			run.DryRun = true
		case drains:
			run.Command.Hosts = append(run.Command.Hosts, word)
		default:
			run.Command.Nodes = append(run.Command.Nodes, word)
		}
	}
	return p.pulumi(parts[2], func(Program) Exit {
		if p.watch == nil {
			return p.play(run)
		}
		p.contend(*run.Command)
		return Refused
	})
}

func (p *player) preview(program Program) Exit {
	p.tell("pulumi preview, with %s", program)
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	s := &session{world: p.world, began: p.now, cancel: cancel}
	edited, err := compile(program)
	if err != nil {
		return Refused
	}
	exit, err := p.runUpdate(ctx, s, edited, true)
	if err != nil {
		p.show("error", err.Error())
	}
	return exit
}

func (p *player) runAsForeign(string) error {
	program, err := programOf(p.inputs)
	if err != nil {
		return err
	}
	return p.runForeign(program)
}

func (p *player) releaseByHand(set string) error {
	if p.sets[set] == nil {
		return fmt.Errorf("there is no StatefulSet %s", set)
	}
	p.releaseSet(set)
	return nil
}

func (p *player) slowStops(span string) (err error) {
	p.stopTakes, err = time.ParseDuration(span)
	return err
}

// addBudget takes the instance whose pods it covers. The model's evictions do not go by it.
func (p *player) addBudget(instance string) error {
	p.otherBudgets = with(p.otherBudgets, "theirs", &policyv1.PodDisruptionBudget{
		Spec:   policyv1.PodDisruptionBudgetSpec{Selector: &metav1.LabelSelector{MatchLabels: naming.Plain.InstanceSelector(networkName, instance)}},
		Status: policyv1.PodDisruptionBudgetStatus{ExpectedPods: 2, DesiredHealthy: 1},
	})
	return nil
}

// setClaimStatus takes a claim, and YAML to lay over its status.
func (p *player) setClaimStatus(argument string) error {
	name, status, _ := strings.Cut(argument, " ")
	claim := p.claims[name].DeepCopy()
	if claim == nil {
		return fmt.Errorf("there is no claim %s", name)
	}
	if err := yaml.UnmarshalStrict([]byte(status), &claim.Status); err != nil {
		return err
	}
	p.putClaim(claim)
	return nil
}

func (p *player) addHosts(count string) error {
	hosts, err := strconv.Atoi(count)
	for range hosts {
		p.addHost("")
	}
	p.disturbed = true
	return err
}

func (p *player) wait(span string) error {
	duration, err := time.ParseDuration(span)
	p.pass(duration)
	return err
}

func (p *player) mend(string) error {
	p.tell("the faults stop")
	for _, remedy := range p.remedies {
		remedy()
	}
	p.failingUntil, p.hangingUntil, p.deafUntil, p.retainDeniedUntil, p.registryBusyUntil = 0, 0, 0, 0, 0
	p.outageUntil, p.lossyUntil, p.watchesBrokenUntil, p.stalledUntil = 0, 0, 0, 0
	return nil
}

func (p *player) limitCPUs(count string) error {
	limit, err := strconv.ParseInt(count, 10, 64)
	p.setQuota(limit)
	p.disturbed = true
	return err
}

func (p *player) setTrait(name string) error {
	trait := map[string]*bool{"needs-quorum": &p.history.Quorum, "forgets-pending-pods": &p.history.Forgetful, "hides-quotas": &p.history.QuotasHidden, "autoscales": &p.history.Autoscales}[name]
	if trait == nil {
		return errors.New("want needs-quorum, forgets-pending-pods, hides-quotas or autoscales")
	}
	*trait = true
	return nil
}

var faultsByName = map[string]FaultKind{
	"unready": Unready, "crash": Crash, "delete-pod": PodDeleted, "delete-claim": ClaimDeleted, "lead": LeadMoves,
	"drain": Drain, "cordon": Cordon, "kill-host": HostDies, "lose-host": HostLost, "shun-host": HostShunned,
	"edit-by-hand": HandEdit, "scale-by-hand": ScaledByHand, "retention-by-hand": RetentionByHand,
	"busy-registry": BusyRegistry, "slow-controller": SlowController, "slow-budget": SlowBudget, "deny-retain": RetainDenied,
	"stall-watch": StalledWatch, "break-watch": BrokenWatch, "lose-replies": LostReplies, "outage": Outage,
	"steps-fail": StepsFail, "steps-hang": StepsHang, "ignore-hand-over": HandOverIgnored,
	"upgrade": ClusterUpgraded, "other-run": OtherRunActs, "other-run-takes": OtherRunTakes,
	"ctrl-c": Interrupt, "kill": Kill, "kill-unsaved": KillUnsaved,
}

// inflict takes `[NODE] [for DURATION]`. With no duration a fault outlasts any script that does not mend it.
func (p *player) inflict(kind FaultKind, argument string) (err error) {
	node, span, timed := strings.Cut(argument, "for ")
	fault := Fault{Kind: kind, Node: strings.TrimSpace(node), For: 1000 * time.Hour}
	if timed {
		if fault.For, err = time.ParseDuration(span); err != nil {
			return err
		}
	}
	pod, before := p.pods[fault.Node], p.struck[kind]
	switch {
	case kind == Cordon && p.hostAt(fault.Node) >= 0:
		p.taint(fault.Node, corev1.TaintNodeUnschedulable, true)
		p.mendAfter(fault.For, func() { p.taint(fault.Node, corev1.TaintNodeUnschedulable, false) })
		p.disturbed = true
		return nil
	case fault.Node != "" && pod == nil:
		return fmt.Errorf("there is no pod %s", fault.Node)
	case slices.Contains([]FaultKind{Interrupt, Kill, KillUnsaved}, kind) && !p.last.running:
		return errors.New("no update is running: use `when`")
	case pod != nil:
		p.struckHost = pod.Spec.NodeName
	}
	if kind == Unready && pod != nil && !p.containers[pod.UID].running {
		// A pod that has yet to start is kept from ever having been Ready.
		p.mendAfter(fault.For, p.strikeNode(kind, pod))
		p.disturbed = true
	} else if p.strike(fault, p.session); p.struck[kind] == before {
		return errors.New("it takes a node that runs")
	}
	return nil
}
