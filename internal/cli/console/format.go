package console

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"
)

// Format is the value of --output.
type Format string

// The formats.
const (
	FormatText Format = "text"
	FormatJSON Format = "json"
	FormatYAML Format = "yaml"
)

// AddFlag gives the command --output.
func (f *Format) AddFlag(command *cobra.Command) {
	*f = FormatText
	command.Flags().VarP(f, "output", "o", "text, json or yaml")
	CompleteFlag(command, "output", cobra.FixedCompletions(
		[]string{string(FormatText), string(FormatJSON), string(FormatYAML)}, cobra.ShellCompDirectiveNoFileComp))
}

// Set parses the flag.
func (f *Format) Set(value string) error {
	if format := Format(value); format != FormatText && format != FormatJSON && format != FormatYAML {
		return errors.New("must be text, json or yaml")
	}

	*f = Format(value)

	return nil
}

func (f *Format) String() string { return string(*f) }

// Type names the value in help text.
func (*Format) Type() string { return "format" }

// Print encodes the value, or calls text to print it for people.
func (p *Printer) Print(format Format, value any, text func()) error {
	if format == FormatText {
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

// Count gives a number with its noun, such as "1 application" or "3 applications".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}

	return fmt.Sprintf("%d %s", n, noun)
}
