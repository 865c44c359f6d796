package command

import (
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/manifest"
)

func newConvert() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert [FILE]",
		Short: "Print a NodeNetwork for StatefulSets that you have",
		Long: `Reads StatefulSets and their Services, from FILE or from standard input, and prints one NodeNetwork: its inputs, or a whole
program that takes the objects over. What it changes or leaves out goes to standard error, as warnings that need a decision
and then as notes. It needs no cluster.`,
		Example: `  # A Pulumi program for what runs
  kubectl get statefulsets,services,poddisruptionbudgets -l app=db -o yaml | PLUGIN convert -o program > Pulumi.yaml

  # The same in HCL, from a chart
  helm template db ./chart | PLUGIN convert -o hcl > main.hcl`,
	}
	var formats []string
	for _, format := range manifest.Formats {
		formats = append(formats, string(format))
	}
	output := command.Flags().StringP("output", "o", string(manifest.YAML), "yaml or json for the inputs, program for a whole Pulumi.yaml, or hcl")
	completeFlag(command, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
	command.RunE = func(command *cobra.Command, args []string) error {
		format := manifest.Format(*output)
		switch {
		case len(args) > 1:
			return errors.New("convert takes one file: join several, with a line of --- between them")
		case !slices.Contains(manifest.Formats, format):
			return fmt.Errorf("--output: %q is not a format. Use yaml, json, program or hcl", *output)
		}
		return withInput(command, args, func(in io.Reader) error {
			return manifest.Convert(in, format, command.OutOrStdout(), command.ErrOrStderr())
		})
	}
	return command
}
