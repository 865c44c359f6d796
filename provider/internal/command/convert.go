package command

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/pflag"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/manifest"
)

// Convert prints the inputs that the objects come to in the one file that args may name, or else in stdin.
func Convert(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	flags := pflag.NewFlagSet("convert", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	output := flags.StringP("output", "o", string(manifest.YAML), "")
	if err := flags.Parse(args); err != nil {
		return fmt.Errorf("%w. --help lists the flags", err)
	}
	format := manifest.Format(*output)
	switch {
	case flags.NArg() > 1:
		return errors.New("convert takes one file: join several, with a line of --- between them")
	case format != manifest.YAML && format != manifest.JSON:
		return fmt.Errorf("--output: %q is not a format. Use yaml or json", *output)
	}
	return withInput(flags.Args(), stdin, func(in io.Reader) error { return manifest.Convert(in, format, stdout, stderr) })
}
