package report

import (
	"cmp"
	"slices"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// Words is the message of a finding. It begins with the input path, if there is one.
func Words(f finding.Finding) string {
	// Each wording is a switch over the kinds of one subject, and returns nothing for any other.
	text := cmp.Or(
		f.Text,
		ofNodes(f),
		ofRelease(f),
		ofCommands(f),
		ofPlacement(f),
		ofPods(f),
		ofClaims(f),
		ofReplacements(f),
		ofSources(f),
		ofExpansions(f),
		ofClients(f),
		ofOthers(f),
		ofSteps(f),
		ofWrites(f),
		ofNames(f),
		ofOwnership(f),
		ofStorageEdits(f),
		ofTakeover(f),
		ofAdoptedSets(f),
		ofAdoptedServices(f),
	)
	text += strings.Join(each(f.Details, Words), "") // The words of a detail begin with what joins it on.
	if f.Path != "" {
		return f.Path + ": " + text
	}
	return text
}

// Texts are the messages of the findings of one severity.
func Texts(found finding.List, severity finding.Severity) []string {
	return wordsOf(found, func(f finding.Finding) bool { return f.Severity == severity })
}

// Health is the line on the nodes that are down before the update, or nothing. It is shown with a refusal too.
func Health(found finding.List) string {
	return lines(wordsOf(found, func(f finding.Finding) bool { return f.Kind == finding.NodesDown })...)
}

// Warnings are all but the one that Health has.
func Warnings(found finding.List) []string {
	return wordsOf(found, func(f finding.Finding) bool { return f.Severity == finding.Warning && f.Kind != finding.NodesDown })
}

// Notes are the notes, and in a preview the forecasts among them. What the update leaves behind comes last.
func Notes(found finding.List, preview bool) []string {
	isLast := func(f finding.Finding) bool {
		return f.Severity == finding.Note && slices.Contains([]finding.Kind{finding.Paused, finding.AwaitsNetworks, finding.Overtime, finding.Canary, finding.ClaimsLeft}, f.Kind)
	}
	isFirst := func(f finding.Finding) bool {
		return f.Severity == finding.Note && !isLast(f) || preview && f.Severity == finding.Forecast
	}
	return append(wordsOf(found, isFirst), wordsOf(found, isLast)...)
}

func wordsOf(found finding.List, keep func(finding.Finding) bool) []string {
	return each(slices.DeleteFunc(slices.Clone(found), func(f finding.Finding) bool { return !keep(f) }), Words)
}

// told is all the findings as one text, which is empty if there are none.
func told(found finding.List) string { return lines(each(found, Words)...) }

func each(found finding.List, words func(finding.Finding) string) (texts []string) {
	for _, f := range found {
		texts = append(texts, words(f))
	}
	return texts
}

// advice is the last line of a refusal. A preview's warning says instead what the update would have to do first.
func advice(f finding.Finding, verb, wayOut string) string {
	if f.Provisional {
		return "\nThe update is refused, unless it " + verb + " that first."
	}
	return "\n" + wayOut
}

func when(holds bool, text string) string {
	if holds {
		return text
	}
	return ""
}
