package cli

import (
	"strings"
	"testing"
)

func TestEveryCommandHasExamplesThatItTakes(t *testing.T) {
	for _, command := range newRoot("drlatch", nil).Commands() {
		if command.Example == "" {
			t.Errorf("%s has no example", command.Name())
		}

		for example := range strings.Lines(command.Example) {
			line, _, _ := strings.Cut(example, " #")
			line, _, _ = strings.Cut(line, " >")
			_, line, _ = strings.Cut(line, "drlatch ")

			fresh, args, err := newRoot("drlatch", nil).Find(strings.Fields(line))
			if err == nil {
				err = fresh.ParseFlags(args)
			}

			if err == nil {
				err = fresh.ValidateArgs(fresh.Flags().Args())
			}

			if err != nil || !strings.HasPrefix(fresh.CommandPath(), command.CommandPath()) {
				t.Errorf("%s: %v", strings.TrimSpace(example), err)
			}
		}
	}
}
