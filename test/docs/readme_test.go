package docs_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/drlatch/drlatch/docs"
)

// The refusal in guard.md is compared with real kubectl's output by test/e2e/guard.
func TestTheReadmeQuotesTheStartOfARealRefusal(t *testing.T) {
	readme, err := os.ReadFile("../../README.md")
	if err != nil {
		t.Fatal(err)
	}

	guard, err := docs.Pages.ReadFile("guard.md")
	if err != nil {
		t.Fatal(err)
	}

	quoted := regexp.MustCompile("(?s)```console\n(.*?)\\.\\.\\.\n```").FindSubmatch(readme)
	if quoted == nil || !strings.Contains(string(guard), string(quoted[1])) {
		t.Error("the refusal in README.md is not the start of the one in docs/guard.md")
	}
}
