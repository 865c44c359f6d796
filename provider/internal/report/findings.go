package report

import (
	"cmp"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/finding"
)

// Words is the message of a finding. It begins with the input path, if there is one.
func Words(f finding.Finding) string {
	// Each wording is a switch over the kinds of one subject, and returns nothing for any other.
	text := cmp.Or(
		f.Text,
	)
	if f.Path != "" {
		return f.Path + ": " + text
	}
	return text
}

// Texts are the messages of the findings of one severity.
func Texts(found finding.List, severity finding.Severity) (texts []string) {
	for _, f := range found {
		if f.Severity == severity {
			texts = append(texts, Words(f))
		}
	}
	return texts
}
