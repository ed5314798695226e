package bounded_test

import (
	"testing"

	"github.com/drlatch/drlatch/internal/bounded"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"":          "",
		"12345678":  "12345678",
		"123456789": "12345…",
		"1234äöü":   "1234…",
	} {
		if got := bounded.Text(8, text); got != want {
			t.Errorf("Text(8, %q) = %q, want %q", text, got, want)
		}
	}
}
