package command

import (
	"errors"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/manifest"
)

func newConvert() *cobra.Command {
	command := &cobra.Command{
		Use:   "convert [FILE]",
		Short: "Print the inputs of a NodeNetwork for StatefulSets that you have",
		Long: `Reads StatefulSets and their Services, from FILE or from standard input, and prints the inputs of one NodeNetwork.
What it changes or leaves out goes to standard error. It needs no cluster.`,
		Example: `  # From a chart
  helm template db ./chart | PLUGIN convert > db.yaml

  # From what runs
  kubectl get statefulsets,services -l app=db -o yaml | PLUGIN convert`,
	}
	output := command.Flags().StringP("output", "o", string(manifest.YAML), "yaml or json")
	completeFlag(command, "output", cobra.FixedCompletions([]string{string(manifest.YAML), string(manifest.JSON)}, cobra.ShellCompDirectiveNoFileComp))
	command.RunE = func(command *cobra.Command, args []string) error {
		format := manifest.Format(*output)
		switch {
		case len(args) > 1:
			return errors.New("convert takes one file: join several, with a line of --- between them")
		case format != manifest.YAML && format != manifest.JSON:
			return fmt.Errorf("--output: %q is not a format. Use yaml or json", *output)
		}
		return withInput(command, args, func(in io.Reader) error {
			return manifest.Convert(in, format, command.OutOrStdout(), command.ErrOrStderr())
		})
	}
	return command
}
