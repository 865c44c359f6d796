package manifest

import (
	"bufio"
	"fmt"
	"io"

	kubeyaml "go.yaml.in/yaml/v2"
)

// write uses the YAML 1.1 library that kubectl reads with, so it quotes exactly what kubectl would not take for text.
func write(out io.Writer, objects []map[string]any) error {
	buffer := bufio.NewWriter(out)
	for _, object := range objects {
		text, err := kubeyaml.Marshal(object)
		if err != nil {
			return fmt.Errorf("writing a %s: %w", object["kind"], err)
		}
		fmt.Fprintf(buffer, "---\n%s", text)
	}
	if err := buffer.Flush(); err != nil {
		return fmt.Errorf("writing the objects: %w", err)
	}
	return nil
}
