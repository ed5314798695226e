// Package surface_test checks that nothing which the last release offered has gone: exported names, commands, flags
// and chart values. `make compat-api` runs it.
package surface_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const (
	module = "github.com/drlatch/drlatch"
	root   = "../../.."
)

// released returns a path in the release's checkout, which the Makefile unpacks and builds.
func released(t *testing.T, path string) string {
	t.Helper()

	dir := os.Getenv("DRLATCH_RELEASE")
	if dir == "" {
		t.Skip("run by make compat")
	}

	return filepath.Join(dir, path)
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()

	var stderr strings.Builder

	command := exec.CommandContext(t.Context(), program, args...)
	command.Dir, command.Stderr = root, &stderr

	out, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, &stderr)
	}

	return string(out)
}

// renamedInternals maps the old names of internal types that exported signatures mention to their new ones. apidiff
// reports such a rename, although no other module can spell either name.
var renamedInternals = strings.NewReplacer(
	"/internal/survey.", "/internal/readiness.",
	"/internal/secrets.Courier", "/internal/secrets.Distributor",
	"/internal/rules.Write", "/internal/rules.Request",
)

var changedType = regexp.MustCompile(`: changed from (.*) to (.*)`)

func TestNoExportedNameHasGoneOrChanged(t *testing.T) {
	t.Parallel()

	for line := range strings.Lines(output(t, "go", "tool", "apidiff", "-m", "-incompatible", released(t, "bin/exports"), module)) {
		types := changedType.FindStringSubmatch(line)
		if types == nil || renamedInternals.Replace(types[1]) != types[2] {
			t.Error(strings.TrimSpace(line))
		}
	}
}

var (
	commandsInHelp = regexp.MustCompile(`(?s)\w+ Commands:\n(.*?\n)\n`)
	flagInHelp     = regexp.MustCompile(`(?m)^  (?:(-\w), |    )(--[\w-]+)`)
)

func TestNoCommandOrFlagHasGone(t *testing.T) {
	t.Parallel()

	release, current := released(t, "bin/drlatch"), filepath.Join(t.TempDir(), "drlatch")
	output(t, "go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", current, "./cmd/drlatch")

	var compared []string

	for pending := [][]string{nil}; len(pending) > 0; pending = pending[1:] {
		command := pending[0]
		name := strings.Join(slices.Concat([]string{"drlatch"}, command), " ")
		askForHelp := slices.Concat(command, []string{"--help"})
		before, after := output(t, release, askForHelp...), output(t, current, askForHelp...)

		for _, flag := range flagsIn(before) {
			compared = append(compared, name+" "+flag)

			if !slices.Contains(flagsIn(after), flag) {
				t.Errorf("%s has lost the flag %s", name, flag)
			}
		}

		for _, subcommand := range commandsIn(before) {
			if slices.Contains(commandsIn(after), subcommand) {
				pending = append(pending, slices.Concat(command, []string{subcommand}))
			} else {
				t.Errorf("%s has lost the command %s", name, subcommand)
			}
		}
	}

	for _, known := range []string{"drlatch serve --enable", "drlatch failover -y, --yes", "drlatch status --kubeconfig"} {
		if !slices.Contains(compared, known) {
			t.Errorf("%q was not compared: has the help's layout changed?", known)
		}
	}
}

// flagsIn lists each flag of a help text by its name and, if it has a shorthand, once more with that.
func flagsIn(help string) []string {
	var flags []string

	for _, match := range flagInHelp.FindAllStringSubmatch(help, -1) {
		flags = append(flags, match[2])

		if match[1] != "" {
			flags = append(flags, match[1]+", "+match[2])
		}
	}

	return flags
}

func commandsIn(help string) []string {
	var commands []string

	for _, section := range commandsInHelp.FindAllStringSubmatch(help, -1) {
		for line := range strings.Lines(section[1]) {
			commands = append(commands, strings.Fields(line)[0])
		}
	}

	return commands
}

func TestNoChartValueHasGone(t *testing.T) {
	t.Parallel()

	const path = "charts/drlatch/values.schema.json"

	before, after := chartValues(t, released(t, path)), chartValues(t, filepath.Join(root, path))
	if !slices.Contains(before, "webhooks.enforcement") {
		t.Fatalf("the release's values were misread: %v", before)
	}

	for _, value := range before {
		if !slices.Contains(after, value) {
			t.Errorf("the chart has lost the value %s", value)
		}
	}
}

type valuesSchema struct {
	Properties map[string]valuesSchema `json:"properties"`
}

func (s valuesSchema) paths(prefix string) []string {
	var paths []string

	for name, property := range s.Properties {
		paths = slices.Concat(paths, []string{prefix + name}, property.paths(prefix+name+"."))
	}

	return paths
}

func chartValues(t *testing.T, path string) []string {
	t.Helper()

	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}

	var schema valuesSchema
	if err := json.Unmarshal(data, &schema); err != nil {
		t.Fatal(err)
	}

	return schema.paths("")
}
