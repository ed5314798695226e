package main

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/drlatch/drlatch/test/sandbox"
)

// tour runs real commands, shows them, and checks what they print. After the first wrong outcome, which it keeps
// in err, every step does nothing.
type tour struct {
	*sandbox.Sandbox

	out   io.Writer
	start time.Time
	err   error
}

// command is a program, kubectl or drlatch, and its arguments.
type command []string

// kubectl splits words at spaces, and takes each of more as one argument.
func kubectl(words string, more ...string) command {
	return slices.Concat(command{"kubectl"}, strings.Fields(words), more)
}

func drlatch(words string) command { return append(command{"drlatch"}, strings.Fields(words)...) }

func jsonPath(template string) string { return "-o=jsonpath=" + template }

func (t *tour) do(step func() error) {
	if t.err == nil {
		t.err = step()
	}
}

func (t *tour) say(text string) {
	if t.err == nil {
		fmt.Fprintln(t.out, text)
	}
}

func (t *tour) chapter(title string) { t.say("\n== " + title) }

// run expects cmd to succeed, and to print each of want.
func (t *tour) run(ctx context.Context, cmd command, want ...string) {
	t.do(func() error {
		out, err := t.execute(ctx, cmd)
		t.show(cmd, out)

		if err != nil {
			return err
		}

		return holds(out, want)
	})
}

// refused expects cmd to be denied by a webhook, with each of want in the refusal.
func (t *tour) refused(ctx context.Context, cmd command, want ...string) {
	t.do(func() error {
		out, err := t.execute(ctx, cmd)
		t.show(cmd, out)

		if err == nil {
			return fmt.Errorf("%s was admitted", commandLine(cmd))
		}

		return holds(out, want)
	})
}

// await repeats cmd until it prints exactly want.
func (t *tour) await(ctx context.Context, cmd command, want string) {
	t.do(func() error {
		var out string

		err := sandbox.Wait(ctx, func() (err error) {
			out, err = t.execute(ctx, cmd)
			if err == nil && strings.TrimSpace(out) != want {
				err = fmt.Errorf("expected %q", want)
			}

			return err
		})

		t.show(cmd, out)

		return err
	})
}

func (t *tour) execute(ctx context.Context, cmd command) (string, error) {
	program := map[string]string{"kubectl": filepath.Join(t.Assets, "kubectl"), "drlatch": t.Binary}[cmd[0]]
	process := t.Hub.Command(ctx, program, cmd[1:]...)
	process.Env = append(process.Env, "KUBECONFIG="+t.kubeconfigs())

	out, err := process.CombinedOutput()
	if err != nil {
		err = fmt.Errorf("%s: %w", commandLine(cmd), err)
	}

	return string(out), err
}

func (t *tour) show(cmd command, out string) {
	fmt.Fprintln(t.out, "  $", commandLine(cmd))

	for line := range strings.Lines(strings.TrimSpace(out)) {
		fmt.Fprintln(t.out, "   ", strings.TrimRight(line, "\n"))
	}
}

// edited writes a copy of a sample with pairs of old and new text replaced, and returns its path.
func (t *tour) edited(sample string, pairs ...string) string {
	path := filepath.Join(t.Dir, sample)
	t.do(func() error {
		text, err := os.ReadFile(filepath.Join(t.Root, "config", "samples", sample))
		if err != nil {
			return err
		}

		for pair := range slices.Chunk(pairs, 2) {
			if err := holds(string(text), pair[:1]); err != nil {
				return fmt.Errorf("%s: %w", sample, err)
			}
		}

		return os.WriteFile(path, []byte(strings.NewReplacer(pairs...).Replace(string(text))), 0o600)
	})

	return path
}

func holds(text string, want []string) error {
	for _, part := range want {
		if !strings.Contains(text, part) {
			return fmt.Errorf("expected to see %q", part)
		}
	}

	return nil
}

var shellSafe = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

func quote(word string) string {
	if shellSafe.MatchString(word) {
		return word
	}

	return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
}

// commandLine writes cmd so that it can be pasted into a shell.
func commandLine(cmd command) string {
	words := make([]string, len(cmd))
	for i, word := range cmd {
		words[i] = quote(word)
	}

	return strings.Join(words, " ")
}
