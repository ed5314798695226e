package wire_test

import (
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/drlatch/drlatch/api/wire"
)

// Stored works are found by these names, so neither form may ever change.
func TestNamesAreStable(t *testing.T) {
	want := wire.Name{Plain: "a-b-c-vrg-mw", Hashed: "a-b-c-4e84717d75bd-vrg-mw"}
	if got := wire.VRGWorkName("a-b", "c"); got != want {
		t.Errorf("got %v, want %v", got, want)
	}

	if other := wire.VRGWorkName("a", "b-c"); other.Plain != want.Plain || other.Hashed == want.Hashed {
		t.Errorf("a in b-c has %v", other)
	}
}

func TestNamesOfAnyLengthAreValidAndDistinct(t *testing.T) {
	seen := map[string]bool{}

	for length := 1; length <= 126; length++ {
		drpc := strings.Repeat("a.", length) + "a"

		for limit, name := range map[int]wire.Name{188: wire.VRGWorkName(drpc, "shop"), 253: wire.VRGViewName(drpc, "shop")} {
			for _, form := range []string{name.Plain, name.Hashed} {
				if faults := validation.IsDNS1123Subdomain(form); len(faults) > 0 || len(form) > limit || seen[form] {
					t.Fatalf("%q, of %d characters: %v", form, len(form), faults)
				}
			}

			seen[name.Plain] = true
		}
	}
}
