// Package finding holds what a check has found, as facts. Package report puts findings into words.
package finding

import (
	"reflect"
	"slices"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/drift"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/placement"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// Severity says what becomes of a finding.
type Severity string

const (
	// Refusal stops the update before it has changed anything.
	Refusal Severity = "refusal"
	// Warning and Note are shown by a preview and by an update.
	Warning Severity = "warning"
	Note    Severity = "note"
	// Forecast says what the update will do, and only a preview shows it.
	Forecast Severity = "forecast"
)

// Kind names one thing that can be found. It decides the words, and which facts are set.
type Kind string

// Worded is the kind of a finding from outside the engine, which brings its own Text.
const Worded Kind = "worded"

// Finding is one thing that a check has found.
type Finding struct {
	Severity Severity
	Kind     Kind
	// Path is the input to correct, such as instances.a.storage.data. The message begins with it.
	Path string
	// These name the objects that the finding is about. Set is a StatefulSet, and Volume an entry of storage.
	Node, Set, Claim, Volume   string
	Nodes, Sets, Claims        []string
	Host, Namespace, Network   string
	PersistentVolume, Instance string
	// Object and Objects name those of any kind.
	Object  drift.Ref
	Objects []drift.Ref
	// Step is a lifecycle step, and Check one that could not run.
	Step  string
	Check Check
	// Entries are what replaceClaims would take.
	Entries []string
	// Symptom says why Node is down, and NoHost why it gets no host.
	Symptom plan.Symptom
	NoHost  placement.Cause
	// Other names the other party, such as the pod, the class, the quota or the field manager that is in the way.
	Other string
	// Names lists whatever else the kind is about, such as fields, images or finalizers.
	Names []string
	// Field is a path in a Kubernetes object. Have is a value as it is, and Want as the program has it.
	Field, Have, Want string
	Count             int
	Cause             error
	// Provisional marks a preview's warning that the update turns into a refusal, unless it removes the cause first.
	Provisional bool
	// Uncertain means that it depends on a value that is not known yet, or on the scheduler.
	Uncertain bool
	// Items have the facts of each object, where those differ. They have no severity and no kind.
	Items List
	// Details are further facts and ways out, which have no severity of their own.
	Details List
	Text    string
}

// List holds findings in the order in which they are told.
type List []Finding

// Refuses says whether any finding stops the update.
func (l List) Refuses() bool {
	return slices.ContainsFunc(l, func(f Finding) bool { return f.Severity == Refusal })
}

// With adds a finding, unless the list has the same one already.
func (l List) With(f Finding) List {
	if slices.ContainsFunc(l, func(other Finding) bool { return reflect.DeepEqual(f, other) }) {
		return l
	}
	return append(l, f)
}

// FromTexts makes a finding of each text that is not empty.
func FromTexts(severity Severity, texts ...string) (found List) {
	for _, text := range texts {
		if text != "" {
			found = append(found, Finding{Severity: severity, Kind: Worded, Text: text})
		}
	}
	return found
}
