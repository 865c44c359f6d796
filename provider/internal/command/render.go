package command

import (
	"errors"
	"io"
	"os"

	"github.com/spf13/cobra"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/manifest"
)

func newRender() *cobra.Command {
	return &cobra.Command{
		Use:   "render [FILE]",
		Short: "Print the Kubernetes objects of a NodeNetwork's inputs",
		Long: `Reads a NodeNetwork's inputs as YAML or JSON, from FILE or from standard input, and prints its Kubernetes objects as YAML.
The input "network" is required. Faults and warnings go to standard error. It needs no cluster.`,
		Example: `  # A guarded rollout with no Pulumi
  PLUGIN render db.yaml | kubectl apply -f -
  PLUGIN restart db --outdated`,
		RunE: func(command *cobra.Command, args []string) error {
			if len(args) > 1 {
				return usageError{errors.New("render takes one file")}
			}
			return withInput(command, args, func(in io.Reader) error { return manifest.Render(in, command.OutOrStdout(), command.ErrOrStderr()) })
		},
	}
}

// withInput reads the one file that args may name, or else standard input.
func withInput(command *cobra.Command, args []string, read func(io.Reader) error) error {
	if len(args) == 0 || args[0] == "-" {
		return read(command.InOrStdin())
	}
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}
