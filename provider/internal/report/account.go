package report

import (
	"errors"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network/naming"
)

// Outcome is how a run has ended.
type Outcome string

// A preview is Planned, unless it is refused or fails. An update that exits 0 is Settled, or Held if it has left work or a node down.
const (
	Planned Outcome = "planned"
	Settled Outcome = "settled"
	Held    Outcome = "held"
	Refused Outcome = "refused"
	Failed  Outcome = "failed"
	Undone  Outcome = "reverted"
)

// Account is a run for a program to read. A preview lists what the update would do, and an update what it has done.
// Its JSON is an interface, so fields are only ever added.
type Account struct {
	Network        string   `json:"network"`
	Namespace      string   `json:"namespace"`
	Outcome        Outcome  `json:"outcome"`
	Starts         []string `json:"starts"`
	Restarts       []string `json:"restarts"`
	Removals       []string `json:"removals"`
	Resizes        []string `json:"resizes"`
	ReplacedClaims []string `json:"replacedClaims"`
	// HeldNodes and HeldServices are left for a later update.
	HeldNodes    []string `json:"heldNodes"`
	HeldServices []string `json:"heldServices"`
	// DownNodes are not Ready when an update ends. A preview has those that are down, and that the update would leave alone.
	DownNodes []string `json:"downNodes"`
	Notes     []string `json:"notes"`
	Warnings  []string `json:"warnings"`
	Errors    []string `json:"errors"`

	// starting are the nodes that start once the objects are written.
	starting []string
}

// NoteChecks takes in the findings. A run that is not whole stops no node, and so leaves all that they foresee.
func (a *Account) NoteChecks(found finding.List, preview, whole bool) {
	var foreseen Account
	for _, f := range found {
		foreseen.foresee(f)
	}
	switch a.starting, a.HeldNodes = foreseen.Starts, foreseen.HeldNodes; {
	case !whole:
		a.HeldNodes = slices.Concat(foreseen.Removals, foreseen.Resizes, foreseen.Restarts, foreseen.HeldNodes)
	case preview:
		a.Starts, a.Restarts, a.Removals, a.Resizes = foreseen.Starts, foreseen.Restarts, foreseen.Removals, foreseen.Resizes
		a.ReplacedClaims, a.HeldServices = foreseen.ReplacedClaims, foreseen.HeldServices
	}
	mended := slices.Concat(a.Starts, a.Restarts, a.Removals)
	a.DownNodes = slices.DeleteFunc(foreseen.DownNodes, func(node string) bool { return slices.Contains(mended, node) })
}

func (a *Account) foresee(f finding.Finding) {
	switch f.Kind {
	case finding.Starts:
		a.Starts = f.Nodes
	case finding.Restarts:
		a.Restarts = f.Nodes
	case finding.Moves:
		a.Restarts = slices.Concat(a.Restarts, slices.DeleteFunc(each(f.Items, func(i finding.Finding) string { return i.Node }), func(node string) bool { return slices.Contains(a.Restarts, node) }))
	case finding.Departures:
		a.Removals = f.Nodes
	case finding.Resizes:
		a.Resizes = f.Nodes
	case finding.Replacements, finding.UnboundReplacements:
		a.ReplacedClaims = slices.Concat(a.ReplacedClaims, f.Claims, each(f.Items, func(i finding.Finding) string { return i.Claim }))
	case finding.StillToLeave, finding.StillToRestart, finding.NodesBarred:
		a.HeldNodes = slices.Concat(a.HeldNodes, f.Nodes)
	case finding.NodesDown:
		a.DownNodes = append([]string{f.Node}, f.Nodes...)
	case finding.ServicesStay:
		a.HeldServices = f.Names
	}
	for _, detail := range f.Details {
		a.foresee(detail)
	}
}

// NoteWritten follows the first write of the objects.
func (a *Account) NoteWritten() { a.Starts = a.starting }

// NoteKept takes the Services whose edits are left for a later update.
func (a *Account) NoteKept(services []string) { a.HeldServices = services }

// NoteRollout takes the last plan of an update.
func (a *Account) NoteRollout(p *plan.Plan) {
	restarts, departures := p.Withheld()
	if p.Command != nil {
		restarts = p.Barred()
	}
	a.Restarts, a.Removals, a.Resizes = names(p.Restarted()), p.Removed, names(p.Where(isInPlace))
	a.HeldNodes = names(slices.Concat(p.Departures, departures, p.Queue, restarts))
	a.NoteHealth(p.Spec, p.Live)
}

// NoteHealth takes the last reading of an update.
func (a *Account) NoteHealth(spec network.Spec, live network.Snapshot) {
	a.DownNodes = nil
	for _, wanted := range spec.Sets {
		for ordinal := range wanted.Replicas {
			if node := naming.NodeName(wanted.Name, ordinal); live.Pods[node] == nil || !network.IsReady(live.Pods[node]) {
				a.DownNodes = append(a.DownNodes, node)
			}
		}
	}
}

// Ended returns the account of a run that has ended with an error, or with nil. No list of it is nil, and each text has been through hide.
func (a *Account) Ended(preview bool, err error, hide func(string) string) Account {
	ended := *a
	switch known, isKnown := errors.AsType[*ending](err); {
	case isKnown:
		ended.Outcome, ended.Errors, ended.Warnings = known.outcome, known.causes, slices.Concat(a.Warnings, known.warnings)
	case err != nil:
		ended.Outcome, ended.Errors = Failed, []string{err.Error()}
	case preview:
		ended.Outcome = Planned
	case a.HasWorkLeft() || len(a.DownNodes) > 0:
		ended.Outcome = Held
	default:
		ended.Outcome = Settled
	}
	for _, list := range []*[]string{
		&ended.Starts, &ended.Restarts, &ended.Removals, &ended.Resizes, &ended.ReplacedClaims, &ended.HeldNodes, &ended.HeldServices, &ended.DownNodes,
		&ended.Notes, &ended.Warnings, &ended.Errors,
	} {
		hidden := make([]string, len(*list))
		for i, text := range *list {
			hidden[i] = hide(text)
		}
		*list = hidden
	}
	return ended
}

// HasWorkLeft says whether a run that succeeds leaves something for a later one.
func (a *Account) HasWorkLeft() bool { return len(a.HeldNodes)+len(a.HeldServices) > 0 }

// ending is the error of a run that has not simply failed.
type ending struct {
	outcome          Outcome
	text             string
	causes, warnings []string
}

func (e *ending) Error() string { return e.text }
