package manifest

import (
	"bufio"
	"fmt"
	"io"

	"github.com/pulumi/pulumi/sdk/v3/go/property"
	kubeyaml "go.yaml.in/yaml/v2"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/render"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/inputs/tree"
)

// write uses the YAML 1.1 library that kubectl reads with, so it quotes exactly what kubectl would not take for text.
func write(out io.Writer, objects []render.Object) error {
	buffer := bufio.NewWriter(out)
	for _, object := range objects {
		text, err := kubeyaml.Marshal(tree.Plain(property.New(object.Body)))
		if err != nil {
			return fmt.Errorf("writing %s %s: %w", object.Kind, object.Name, err)
		}
		fmt.Fprintf(buffer, "---\n%s", text)
	}
	if err := buffer.Flush(); err != nil {
		return fmt.Errorf("writing the objects: %w", err)
	}
	return nil
}
