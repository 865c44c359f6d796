package convert

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/settings"
)

// subject is what a remark is about.
type subject struct{ kind, name string }

func (s subject) String() string { return s.kind + " " + s.name }

type remark struct{ kind, text string }

// remarks has one line for all the objects of a kind of which the same is said.
type remarks struct {
	lines []remark
	names map[remark][]string
}

func (r *remarks) add(about subject, format string, args ...any) {
	line := remark{about.kind, fmt.Sprintf(format, args...)}
	names, seen := r.names[line]
	if r.names == nil {
		r.names = map[remark][]string{}
	}
	if !seen {
		r.lines = append(r.lines, line)
	}
	if !seen || names[len(names)-1] != about.name {
		r.names[line] = append(names, about.name)
	}
}

func (r *remarks) problems() settings.Problems {
	problems := make(settings.Problems, len(r.lines))
	for i, line := range r.lines {
		problems[i] = settings.Problem{Path: printable(strings.TrimSpace(line.kind + " " + listed(r.names[line]))), Message: printable(line.text)}
	}
	return problems
}

// printable keeps a name from the file from breaking the line or steering the terminal.
func printable(text string) string {
	return strings.Map(func(character rune) rune {
		if unicode.IsControl(character) {
			return unicode.ReplacementChar
		}
		return character
	}, text)
}

func listed(names []string) string {
	const most = 12
	if len(names) > most {
		return fmt.Sprintf("%s and %d others", strings.Join(names[:most], ", "), len(names)-most)
	}
	return strings.Join(names, ", ")
}
