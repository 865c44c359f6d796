package report

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/pmezard/go-difflib/difflib"
)

const (
	// linesShown bounds the changed lines of one file, and lineWidth the characters of each.
	linesShown, lineWidth = 40, 160
	// linesCompared bounds the work, which can grow with the square of it.
	linesCompared = 10_000
)

// FileEdits shows how the files of one volume change, line by line. None of them may be secret.
func FileEdits(old, wanted map[string]string) string {
	names := slices.Concat(slices.Collect(maps.Keys(old)), slices.Collect(maps.Keys(wanted)))
	slices.Sort(names)
	var parts []string
	for _, name := range slices.Compact(names) {
		before, had := old[name]
		after, has := wanted[name]
		switch {
		case !had:
			parts = append(parts, fmt.Sprintf("  %s is new, with %s.", name, Count(len(linesOf(after)), "line")))
		case !has:
			parts = append(parts, fmt.Sprintf("  %s is removed.", name))
		case before != after:
			parts = append(append(parts, "  "+name), changedLines(linesOf(before), linesOf(after))...)
		}
	}
	return lines(parts...)
}

func linesOf(text string) []string { return slices.Collect(strings.Lines(text)) }

func changedLines(before, after []string) (shown []string) {
	same := commonPrefix(before, after)
	before, after = before[same:], after[same:]
	for len(before) > 0 && len(after) > 0 && before[len(before)-1] == after[len(after)-1] {
		before, after = before[:len(before)-1], after[:len(after)-1]
	}
	if max(len(before), len(after)) > linesCompared {
		return []string{fmt.Sprintf("    It changes from line %d on, over too many lines to show.", same+1)}
	}
	for _, edit := range difflib.NewMatcher(before, after).GetOpCodes() {
		if edit.Tag == 'e' {
			continue
		}
		removed, added := before[edit.I1:edit.I2], after[edit.J1:edit.J2]
		for i, line := range removed {
			shown = append(shown, fmt.Sprintf("    %4d - %s", same+edit.I1+i+1, readable(line, added, i)))
		}
		for i, line := range added {
			shown = append(shown, fmt.Sprintf("    %4d + %s", same+edit.J1+i+1, readable(line, removed, i)))
		}
	}
	if len(shown) > linesShown {
		return append(shown[:linesShown], fmt.Sprintf("    and %d more", len(shown)-linesShown))
	}
	return shown
}

// readable cuts a long line to where it differs from its counterpart, and quotes one whose difference could not be seen.
func readable(line string, others []string, at int) string {
	var other string
	if at < len(others) {
		other = others[at]
	}
	if strings.TrimSpace(line) != strings.TrimSpace(other) || other == "" {
		line = strings.TrimRight(line, "\r\n")
	}
	text := []rune(line)
	if len(text) > lineWidth {
		from := max(0, commonPrefix(text, []rune(other))-lineWidth/2)
		if line = string(text[from:min(len(text), from+lineWidth)]); from > 0 {
			line = "…" + line
		}
		if from+lineWidth < len(text) {
			line += "…"
		}
	}
	if strings.ContainsFunc(line, func(r rune) bool { return !unicode.IsPrint(r) && r != '\t' }) {
		return strconv.Quote(line)
	}
	return line
}

func commonPrefix[T comparable](a, b []T) (length int) {
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}
