package sandbox

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"os"
	"testing"
	"time"
)

const (
	pollInterval = 50 * time.Millisecond
	// startTimeout is generous, because several sandboxes may be starting on two cores.
	startTimeout = 2 * time.Minute
)

// waitTimeout bounds a wait whose context has no deadline: a minute, or the duration in DRLATCH_SANDBOX_WAIT.
var waitTimeout = func() time.Duration {
	if timeout, err := time.ParseDuration(os.Getenv("DRLATCH_SANDBOX_WAIT")); err == nil {
		return timeout
	}

	return time.Minute
}()

// Wait polls check until it returns nil. It gives up at ctx's deadline, or after a minute if there is none, with
// check's last complaint.
func Wait(ctx context.Context, check func() error) error {
	if _, ok := ctx.Deadline(); !ok {
		var cancel context.CancelFunc

		ctx, cancel = context.WithTimeout(ctx, waitTimeout)
		defer cancel()
	}

	start := time.Now()

	for {
		err := check()
		if err == nil {
			return nil
		}
		// Long waits poll less often, which leaves the CPU to whatever is being waited for.
		pause := min(pollInterval+time.Since(start)/20, 5*pollInterval)
		select {
		case <-ctx.Done():
			return fmt.Errorf("after %s: %w", time.Since(start).Round(100*time.Millisecond), err)
		case <-time.After(pause):
		}
	}
}

// Eventually fails the test unless check returns nil within a minute.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	Must(t, Wait(context.Background(), check))
}

// Consistently fails the test if check returns an error at any time during d. It does not show that drlatch has looked:
// call Operator.AwaitReconcile first, and use this for the time that a stand-in takes to pass a wrong write on.
func Consistently(t testing.TB, d time.Duration, check func() error) {
	t.Helper()

	for end := time.Now().Add(d); time.Now().Before(end); time.Sleep(pollInterval) {
		Must(t, check())
	}
}

// Must fails the test if err is not nil.
func Must(t testing.TB, err error) {
	t.Helper()

	if err != nil {
		t.Fatal(err)
	}
}

// fetch returns the body of a GET that is answered with 200.
func fetch(ctx context.Context, client *http.Client, url string) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, http.NoBody)
	if err != nil {
		return "", err
	}

	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()

	body, err := io.ReadAll(response.Body)
	if err != nil {
		return "", err
	}

	if response.StatusCode != http.StatusOK {
		return "", fmt.Errorf("GET %s: %s: %s", url, response.Status, body)
	}

	return string(body), nil
}

// answers returns a readiness check that passes once url is answered with 200.
func answers(client *http.Client, url string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := fetch(ctx, client, url)

		return err
	}
}
