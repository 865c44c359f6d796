package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"
)

// Problem is a fault or a warning, with the path of the input that it is about.
type Problem struct{ Path, Message string }

func (p Problem) String() string { return p.Path + ": " + p.Message }

// Problems is all the faults, or all the warnings, of one run.
type Problems []Problem

func (ps Problems) Error() string {
	lines := make([]string, len(ps))
	for i, p := range ps {
		lines[i] = p.String()
	}
	return strings.Join(lines, "\n")
}

// findings collects problems once each, however many instances inherit the input that has them.
type findings struct {
	problems  Problems
	instances map[Problem][]string
}

func (f *findings) add(p Problem, instance string) {
	if f.instances == nil {
		f.instances = map[Problem][]string{}
	}
	affected, seen := f.instances[p]
	if !seen {
		f.problems = append(f.problems, p)
	}
	if instance != "" && (len(affected) == 0 || affected[len(affected)-1] != instance) {
		affected = append(affected, instance)
	}
	f.instances[p] = affected
}

// list says which instances have an inherited problem, where not all of them do.
func (f *findings) list(instances int) Problems {
	problems := slices.Clone(f.problems)
	for i, p := range problems {
		switch affected := f.instances[p]; {
		case len(affected) == 0 || len(affected) >= instances || strings.HasPrefix(p.Path, "instances"):
		case len(affected) == 1:
			problems[i].Message += " (in instance " + affected[0] + ")"
		default:
			problems[i].Message += " (in instances " + some(affected) + ")"
		}
	}
	return problems
}

// report is what one run has found.
type report struct {
	faults, warnings findings
	instances        int
}

func (r *report) result() (warnings Problems, err error) {
	if faults := r.faults.list(r.instances); len(faults) > 0 {
		err = faults
	}
	return r.warnings.list(r.instances), err
}

// some lists the first few names.
func some(names []string) string {
	const shown = 5
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

var separators = strings.NewReplacer("_", "", "-", "")

// nearest returns the known name that a typed one is a slip for, or "".
func nearest(typed string, known []string) string {
	fold := func(name string) string { return strings.ToLower(separators.Replace(name)) }
	typed = fold(typed)
	best, bound := "", min(len(typed)/3, 2)+1
	for _, name := range known {
		folded := fold(name)
		if max(len(folded)-len(typed), len(typed)-len(folded)) >= bound {
			continue
		}
		if distance := levenshtein.Distance(typed, folded, nil); distance < bound {
			best, bound = name, distance
		}
	}
	return best
}
