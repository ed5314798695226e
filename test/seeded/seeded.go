// Package seeded makes property tests draw the same cases in every run, unless -rapid.seed is given.
package seeded

import (
	"flag"
	"sync"
	"testing"

	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"pgregory.net/rapid"
)

var once sync.Once

// Check checks a property.
func Check(t *testing.T, property func(*rapid.T)) {
	t.Helper()
	Property(property)(t)
}

// Property returns a test that checks a property.
func Property(property func(*rapid.T)) func(*testing.T) {
	once.Do(func() {
		if seed := flag.Lookup("rapid.seed").Value; seed.String() == "0" {
			utilruntime.Must(seed.Set("1"))
		}
	})

	return rapid.MakeCheck(property)
}
