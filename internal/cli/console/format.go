package console

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// Format is the value of --output.
type Format string

// The formats.
const (
	FormatText Format = "text"
	FormatWide Format = "wide"
	FormatJSON Format = "json"
	FormatYAML Format = "yaml"
)

var formats = []string{string(FormatText), string(FormatWide), string(FormatJSON), string(FormatYAML)}

// AddFlag gives the command --output.
func (f *Format) AddFlag(command *cobra.Command) {
	*f = FormatText
	command.Flags().VarP(f, "output", "o", "text, wide, json or yaml")
	CompleteFlag(command, "output", cobra.FixedCompletions(formats, cobra.ShellCompDirectiveNoFileComp))
}

// ForPeople reports whether the format is one of the two kinds of text.
func (f *Format) ForPeople() bool {
	return *f == FormatText || *f == FormatWide
}

// Set parses the flag.
func (f *Format) Set(value string) error {
	if !slices.Contains(formats, value) {
		return errors.New("must be text, json or yaml, or wide for whole tables")
	}

	*f = Format(value)

	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the value in help text.
func (*Format) Type() string { return "format" }

// Print encodes the value, or calls text to print it for people.
func (p *Printer) Print(format Format, value any, text func()) error {
	if format.ForPeople() {
		p.wide = format == FormatWide

		text()

		return p.err
	}

	encoded, err := json.MarshalIndent(value, "", "  ")
	encoded = append(encoded, '\n')

	if err == nil && format == FormatYAML {
		encoded, err = yaml.Marshal(value)
	}

	if err != nil {
		return fmt.Errorf("encoding the output: %w", err)
	}

	p.write(string(encoded))

	return p.err
}

// Document prints a file that was made for another program, as it is.
func (p *Printer) Document(content []byte) error {
	p.write(string(content))

	return p.err
}

// Count gives a number with its noun, such as "1 application" or "3 applications".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}

	return fmt.Sprintf("%d %s", n, noun)
}

// Manifests prints objects for `kubectl apply`: as YAML documents, or in JSON as a List.
func (p *Printer) Manifests(format Format, objects ...*unstructured.Unstructured) error {
	if format == FormatJSON {
		return p.Print(format, map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}, nil)
	}

	for _, object := range objects {
		p.write("---\n")

		if err := p.Print(FormatYAML, object, nil); err != nil {
			return err
		}
	}

	return nil
}
