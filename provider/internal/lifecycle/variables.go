package lifecycle

import (
	"regexp"
	"slices"
	"strings"
)

// Variables are those that a step may use.
var Variables = []string{"$(node.name)", "$(node.address)", "$(peer.name)", "$(peer.address)"}

// variable leaves any other $(...) alone, which may be meant for a shell.
var variable = regexp.MustCompile(`(?i)\$\(\s*(node|peer)\.[^()]*\)`)

// UnknownVariable returns the first $(node.X) or $(peer.X) in a text that is not among Variables, or "".
func UnknownVariable(text string) string {
	for _, found := range variable.FindAllString(text, -1) {
		if !slices.Contains(Variables, found) {
			return found
		}
	}
	return ""
}

// Party is a node that a step names.
type Party struct{ Name, Address string }

// For returns the step with its variables replaced.
func (s Step) For(node, peer Party) Step {
	values := []string{node.Name, node.Address, peer.Name, peer.Address}
	fill := func(text string, quote func(string) string) string {
		for i, name := range Variables {
			text = strings.ReplaceAll(text, name, quote(values[i]))
		}
		return text
	}
	s.Exec, s.HTTPGet, s.Match = s.Exec.DeepCopy(), s.HTTPGet.DeepCopy(), fill(s.Match, regexp.QuoteMeta)
	for _, text := range s.texts() {
		*text = fill(*text, strings.Clone)
	}
	return s
}

// NamesPeer says whether the step uses $(peer.name) or $(peer.address), and so cannot run without a peer.
func (s Step) NamesPeer() bool {
	return slices.ContainsFunc(append(s.texts(), &s.Match), func(text *string) bool { return strings.Contains(*text, "$(peer.") })
}

func (s Step) texts() (texts []*string) {
	if s.Exec != nil {
		for i := range s.Exec.Command {
			texts = append(texts, &s.Exec.Command[i])
		}
	}
	if s.HTTPGet != nil {
		texts = append(texts, &s.HTTPGet.Path)
		for i := range s.HTTPGet.HTTPHeaders {
			texts = append(texts, &s.HTTPGet.HTTPHeaders[i].Value)
		}
	}
	return texts
}
