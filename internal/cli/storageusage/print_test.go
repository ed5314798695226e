package storageusage

import (
	"math"
	"testing"
)

func TestASizeIsSpelledInItsLimitsUnit(t *testing.T) {
	for want, sizes := range map[string][2]int64{
		"52Gi of 200Gi":  {53248 << 20, 200 << 30},
		"0.5Ti of 1.5Ti": {512 << 30, 1536 << 30},
		"<0.01Gi of 1Gi": {1, 1 << 30},
		"0 of 1023":      {0, 1023},
		"8Ei of 8Ei":     {math.MaxInt64, math.MaxInt64},
	} {
		if unit := unitOf(sizes[1]); unit.spell(sizes[0])+" of "+unit.spell(sizes[1]) != want {
			t.Errorf("got %s of %s, want %s", unit.spell(sizes[0]), unit.spell(sizes[1]), want)
		}
	}
}
