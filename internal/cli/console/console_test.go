package console

import (
	"context"
	"errors"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"
)

func printed(width int, colour bool, show func(*Printer)) string {
	var out strings.Builder

	show(&Printer{out: &out, width: width, colour: colour})

	return out.String()
}

func table(p *Printer) {
	p.Table([]string{"NAME", "HOME", "OK"}, []Row{
		{Cells: []Text{Plain.Text("shop"), {}, Good.Text("yes")}},
		{Cells: []Text{Plain.Text("warehouse"), Plain.Text("east"), Bad.Text("no")}, Note: Bad.Text("west is not available")},
	})
}

var longName = strings.Repeat("a", 50) + strings.Repeat("z", 50)

func longNames(p *Printer) {
	p.Table([]string{"NAME", "HOME", "OK"}, []Row{{Cells: Cells(longName, "east", "yes"), Note: Plain.Text("for now")}}, "HOME")
}

func TestLayout(t *testing.T) {
	for name, tc := range map[string]struct{ got, want string }{
		"a note that fits stays on its row": {
			printed(0, false, table),
			"NAME       HOME  OK\nshop       -     yes\nwarehouse  east  no (west is not available)\n",
		},
		"a narrow terminal gets notes below": {
			printed(22, false, table),
			"NAME       HOME  OK\nshop       -     yes\nwarehouse  east  no\n  └ west is not\n    available\n",
		},
		"a pipe gets 80 columns": {
			printed(0, false, longNames),
			"NAME" + strings.Repeat(" ", 73) + "OK\n" + strings.Repeat("a", 37) + "…" + strings.Repeat("z", 37) + "  yes\n  └ for now\n",
		},
		"a wide table is whole": {
			printed(20, false, func(p *Printer) { p.wide = true; longNames(p) }),
			"NAME" + strings.Repeat(" ", 98) + "HOME  OK\n" + longName + "  east  yes (for now)\n",
		},
		"a tree wraps inside its branches": {
			printed(14, false, func(p *Printer) {
				p.Tree(Plain.Text("root").WithChildren(
					Plain.Text("one two three").WithChildren(Plain.Text("leaf").WithChildren()),
					Plain.Text("last").WithChildren()))
			}),
			"root\n├─ one two\n│  three\n│  └─ leaf\n└─ last\n",
		},
		"a command is never wrapped": {
			printed(8, true, func(p *Printer) { p.Command("  ", "kubectl get drpc") }),
			"  \x1b[1mkubectl get drpc\x1b[0m\n",
		},
		"progress is replaced": {
			printed(80, false, func(p *Printer) { p.Live("1 of 2"); p.Linef("done") }),
			"1 of 2\r\x1b[Kdone\n",
		},
		"a cluster's words stay text": {
			printed(0, false, func(p *Printer) { p.Line(Bad.Text("\x1b[2Jall\r\nwell \u202e100%s é")) }),
			`\x1b[2Jall  well \u202e100%s é` + "\n",
		},
	} {
		if diff := cmp.Diff(tc.want, tc.got); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestAShellReadsAQuotedWordBack(t *testing.T) {
	for _, word := range []string{"shop", "", "a b", "it's", `$HOME "x" \`, "a;b", "*", "~", `{"spec":1}`} {
		got, err := exec.CommandContext(t.Context(), "sh", "-c", "printf %s "+shellQuote(word)).Output()
		if err != nil || string(got) != word {
			t.Errorf("%q came back as %q, %v", word, got, err)
		}
	}
}

func TestOnlyAYesConfirms(t *testing.T) {
	for answer, want := range map[string]error{"y\n": nil, "YES\r\n": nil, "\n": ErrDeclined, "": ErrDeclined, "yellow\n": ErrDeclined} {
		s := &Session{Printer: NewPrinter(&strings.Builder{}), command: &cobra.Command{}}
		s.command.SetIn(strings.NewReader(answer))

		if err := s.Confirm(t.Context(), "Go on?"); !errors.Is(err, want) {
			t.Errorf("%q: got %v, want %v", answer, err, want)
		}
	}
}

func TestPollOutlastsAnErrorAndNamesTheLastOne(t *testing.T) {
	away, calls := errors.New("connection refused"), 0

	err := Poll(t.Context(), func() (bool, error) {
		calls++
		if calls == 1 {
			return false, away
		}

		return true, nil
	})
	if err != nil {
		t.Error(err)
	}

	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()

	calls = 0
	err = Poll(ctx, func() (bool, error) {
		calls++
		if calls == 2 {
			cancel()
		}

		return false, away
	})

	if err == nil || err.Error() != "interrupted (connection refused)" {
		t.Errorf("got %v", err)
	}
}
