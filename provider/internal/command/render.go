// Package command holds what the plugin's file does when a person runs it.
package command

import (
	"io"
	"os"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/manifest"
)

// Render prints the objects of the inputs in the one file that args may name, or else in stdin.
func Render(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	if len(args) == 0 || args[0] == "-" {
		return manifest.Render(stdin, stdout, stderr)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	return manifest.Render(file, stdout, stderr)
}
