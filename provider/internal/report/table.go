package report

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"
)

// Style says whether text goes to a terminal that shows colour.
type Style struct{ Colour bool }

// The codes of the few colours in use.
const red, green, yellow, bold, faint = "1;31", "32", "33", "1", "2"

func (s Style) paint(code, text string) string {
	if !s.Colour || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// table lines up cells that may have colour. A column that is empty below the first row is left out.
func table(gap int, rows ...[]string) string {
	var widths []int
	var used []bool
	for at, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths, used = append(widths, 0), append(used, false)
			}
			// The last cell of a short row runs on below the other columns.
			if len(row) == len(rows[0]) || i < len(row)-1 {
				widths[i] = max(widths[i], ansi.StringWidth(cell))
			}
			used[i] = used[i] || at > 0 && cell != ""
		}
	}
	text := make([]string, len(rows))
	for at, row := range rows {
		for i, cell := range row {
			if used[i] || len(rows) == 1 {
				text[at] += cell + strings.Repeat(" ", max(0, widths[i]-ansi.StringWidth(cell))+gap)
			}
		}
		text[at] = strings.TrimRight(text[at], " ")
	}
	return strings.Join(text, "\n")
}

// paragraphs sets the parts that are not empty apart, and ends the last line.
func paragraphs(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), "\n\n") + "\n"
}
