package main

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/test/sandbox"
)

const controlsHelp = `Type these here, to play the world around drlatch:

  kill east                  the site goes down with its S3 store, and the hub notices
  revive east                it comes back
  kill-store east            only its S3 store goes down
  revive-store east
  native files               a StorageClass gains native replication
  add db                     protect a new application on east, with the label business=demo
  add api after db           the same, with a start order`

var errUnknownControl = errors.New("that is no command.\n" + controlsHelp)

// startUp is how long an added application takes to be ready.
const startUp = 2 * time.Second

// control carries out one line of controlsHelp.
func (t *tour) control(ctx context.Context, line string) error {
	words := strings.Fields(line)

	switch {
	case len(words) == 4 && words[0] == "add" && words[2] == "after":
		return t.add(ctx, sandbox.App{Name: words[1], After: words[3], StartUp: startUp})
	case len(words) != 2:
		return errUnknownControl
	case words[0] == "add":
		return t.add(ctx, sandbox.App{Name: words[1], StartUp: startUp})
	case words[0] == "native":
		return sandbox.AddStorage(ctx, sandbox.NativeStorage(words[1]), t.Clusters...)
	case t.Cluster(words[1]) == nil:
		return errUnknownControl
	}

	switch site := t.Cluster(words[1]); words[0] {
	case "kill":
		return site.CutOff(ctx)
	case "revive":
		return site.Restore(ctx)
	case "kill-store":
		site.S3.Kill()

		return nil
	case "revive-store":
		return site.S3.Restore(ctx)
	default:
		return errUnknownControl
	}
}

func (t *tour) add(ctx context.Context, app sandbox.App) error {
	drpc := app.DRPC()
	drpc.Labels = map[string]string{"business": "demo"}

	if err := t.CreateApp(ctx, app); err != nil {
		return err
	}

	if err := t.Hub.Create(ctx, drpc); err != nil {
		return err
	}

	return t.AwaitPhase(ctx, app, ramen.Deployed)
}

// obey reads controls until the input ends. A mistyped one does not end the sandbox.
func (t *tour) obey(ctx context.Context, input io.Reader) {
	for lines := bufio.NewScanner(input); lines.Scan(); {
		if err := t.control(ctx, lines.Text()); err != nil {
			fmt.Fprintln(t.out, err)
		} else {
			fmt.Fprintln(t.out, "Done.")
		}
	}
}

// world is a control as a step of the demo.
func (t *tour) world(ctx context.Context, line string) {
	t.say("  > " + line)
	t.do(func() error { return t.control(ctx, line) })
}
