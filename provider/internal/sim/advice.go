package sim

import (
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
)

// This file has the operator do what a refusal or a warning advises, and nothing else.

// mostAdvice bounds the updates that it may take to get one program through.
const mostAdvice = 10

// playAdvised runs an update until it has nothing more to advise. A program that had to be changed for a takeover is edited back afterwards.
func (e *engine) playAdvised(update Update) (exit Exit) {
	wanted := update.Program
	for range mostAdvice {
		reverting := e.journal.Reverting != ""
		switch exit = e.play(update); {
		case exit == Failed && reverting && e.journal.Reverting == "": // It has only finished a revert.
		case exit == Refused:
			if !e.followRefusals(&update.Program) {
				return exit
			}
		case !update.Program.equal(wanted):
			update.Program = wanted
			e.pass(rest)
		case !e.deleteStrays():
			return exit
		}
	}
	e.breaks("once the faults had stopped, following the advice led nowhere")
	return exit
}

func (e *engine) followRefusals(p *Program) (followed bool) {
	p.Instances = slices.Clone(p.Instances)
	for _, f := range e.refusals {
		switch set := e.sets[f.Set]; f.Kind {
		case finding.ClaimsNotNamed:
			e.entries = slices.Concat(e.entries, f.Entries)
		case finding.SetOfOtherNetwork:
			p.TakeOver = true
			e.releaseSet(f.Set)
		case finding.NetworkTaken:
			p.Instances = append(p.Instances, instanceOf(set))
		case finding.TooFewReplicas:
			p.Instances[slices.IndexFunc(p.Instances, func(instance Instance) bool { return instance.Name == f.Instance })].Replicas = f.Count
		case finding.ClaimTemplateLacking, finding.ClaimTemplateDiffers:
			p.describeVolumes(set.Spec.VolumeClaimTemplates)
		default:
			continue
		}
		followed = true
	}
	for followed && len(e.hosts.Hosts) <= len(p.Nodes()) {
		e.addHost("")
	}
	return followed
}

func instanceOf(set *appsv1.StatefulSet) Instance {
	return Instance{Name: strings.TrimPrefix(set.Name, networkName+"-"), Image: "node:1", Replicas: int(*set.Spec.Replicas)}
}

// deleteStrays is the `kubectl delete` of what the last update has warned of and left.
func (e *engine) deleteStrays() (deleted bool) {
	for _, stray := range e.strays {
		if stray.Kind != statefulSet || e.sets[stray.Name] == nil || e.state.sets[stray.Name] != nil {
			continue
		}
		e.tell("the operator deletes %s", stray)
		for _, node := range e.nodes {
			if network.SetOf(node) == stray.Name && e.pods[node] != nil {
				e.putPod(node, nil)
			}
			if network.SetOf(node) == stray.Name {
				e.records[node].unforgotten = false
			}
		}
		e.forgetSet(stray.Name)
		e.poke(&e.probeLoop, startUp)
		e.pass(retryUnschedulable + rest)
		deleted = true
	}
	return deleted
}

// deleteStrayFiles is for after an update that has restarted every node.
func (e *engine) deleteStrayFiles() {
	for _, stray := range e.strays {
		if stray.Kind == configMap && slices.Contains(e.files, stray.Name) {
			e.deleteFiles(stray.Name)
		}
	}
}

// isStray is true of a node whose StatefulSet neither the program nor the Guard's record has. It is no part of the update.
func (w *world) isStray(node string) bool { return slices.Contains(w.unrecorded, network.SetOf(node)) }
