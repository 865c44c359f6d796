// Package command holds what the plugin's file does when a person runs it.
package command

import (
	"io"
	"os"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/manifest"
)

// Render prints the objects of the inputs in the one file that args may name, or else in stdin.
func Render(args []string, stdin io.Reader, stdout, stderr io.Writer) error {
	return withInput(args, stdin, func(in io.Reader) error { return manifest.Render(in, stdout, stderr) })
}

func withInput(args []string, stdin io.Reader, read func(io.Reader) error) error {
	if len(args) == 0 || args[0] == "-" {
		return read(stdin)
	}
	file, err := os.Open(args[0])
	if err != nil {
		return err
	}
	defer file.Close()
	return read(file)
}
