package command

import (
	"encoding/json"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// output is the flag -o, and the command whose output it is.
type output struct {
	command *cobra.Command
	json    bool
}

func newOutput(command *cobra.Command) *output {
	o := &output{command: command}
	command.Flags().VarP(o, "output", "o", "json, for a program to read")
	completeFlag(command, "output", cobra.FixedCompletions([]string{"json"}, cobra.ShellCompDirectiveNoFileComp))
	return o
}

func (o *output) String() string { return "" }
func (o *output) Type() string   { return "format" }

func (o *output) Set(format string) error {
	if o.json = format == "json"; !o.json && format != "table" {
		return errors.New("that is not a format. Use json, or leave it out for a table")
	}
	return nil
}

func (o *output) style() report.Style {
	return report.Style{Colour: IsTerminal(o.command.OutOrStdout()) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// list is the JSON of a command that was not asked about one network.
type list[Item any] struct {
	Items []Item `json:"items"`
}

func asJSON[Value any](value Value, oneLine bool) string {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	if !oneLine {
		encoder.SetIndent("", "  ")
	}
	_ = encoder.Encode(value) // It has only strings, numbers, booleans and times.
	return text.String()
}

// conclude prints a command's last words.
func (o *output) conclude(text string, fine bool) error {
	if _, err := io.WriteString(o.command.OutOrStdout(), text); err != nil || fine {
		return err
	}
	return errNotFine
}
