package quota_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/syncer"
)

var seed = flag.Uint64("seed", 1, "seed of the random history")

// history plays random changes on two namespaces. It works out what each usage should show without the product's code.
type history struct {
	*rand.Rand
	tenants []tenant
	usages  []*cns.StoragePolicyUsage
	volumes map[int]*cns.VolumeInfo
}

func TestAnyHistoryEndsAtTheSums(t *testing.T) {
	const rounds, steps = 4, 30

	t.Logf("-seed=%d", *seed)
	c := start(t, "v1alpha3")

	h := &history{
		Rand:    rand.New(rand.NewPCG(*seed, 0)),
		tenants: []tenant{newTenant(t, c), newTenant(t, c)},
		volumes: map[int]*cns.VolumeInfo{},
	}
	for _, tenant := range h.tenants {
		h.usages = append(h.usages, tenant.usage("gold"), tenant.usage("silver"),
			create(tenant, syncer.AttributesClassUsage(tenant.namespace, "gold")))
	}

	for range rounds {
		killAt := h.IntN(steps)

		restartAt := killAt + h.IntN(steps-killAt)
		for step := range steps {
			h.step()

			if step == killAt {
				operator.Kill()
			}

			if step == restartAt {
				sandbox.Must(t, operator.Restart(t.Context()))
			}
		}

		for _, usage := range h.usages {
			h.tenants[0].expect(usage, h.truth(usage))
		}
	}
}

func pick[T any](h *history, from ...T) T { return from[h.IntN(len(from))] }

func (h *history) step() {
	t, slot := pick(h, h.tenants...), h.IntN(14)
	volume, class := h.volumes[slot], pick(h, "gold", "silver")

	size := pick(h, cns.QuantityOf(h.Int64N(100)*mi), cns.Quantity(fmt.Sprint(h.Int64N(1<<40))), "0", "-1")
	if volume == nil {
		h.volumes[slot] = t.volume(fmt.Sprint(slot), class, pick(h, size, size, ""))

		return
	}

	pick(h,
		func() { t.resize(volume, size) },
		func() { t.resize(volume, size) },
		func() { t.invalidate(volume) },
		func() {
			t.patch(volume, fmt.Sprintf(`{"spec":{"namespace":%q,"storageClassName":%q,"volumeAttributeClassName":%q,"storagePolicyID":%q}}`,
				t.namespace, class, pick(h, "", "gold"), syncer.Policy(pick(h, class, class, "gold"))))
		},
		func() {
			sandbox.Must(t, t.client.Delete(t.Context(), volume))
			delete(h.volumes, slot)
		},
		// No sum is ever this large, so a usage that keeps it is wrong.
		func() { t.record(pick(h, h.usages...), `{"used":"1Pi"}`) },
	)()
}

func (h *history) truth(usage *cns.StoragePolicyUsage) state {
	var sum int64

	want := known

	for _, volume := range h.volumes {
		v := volume.Spec
		if v.Namespace != usage.Namespace || v.StoragePolicyID != usage.Spec.StoragePolicyID ||
			v.VolumeAttributeClassName != usage.Spec.VolumeAttributesClassName ||
			v.VolumeAttributeClassName == "" && v.StorageClassName != usage.Spec.StorageClassName {
			continue
		}

		if v.SnapshotSize == "-1" || !v.ValidSnapshotSize && (v.SnapshotSize != "" || v.SnapshotTime != "") {
			want = flagged
		}

		if v.SnapshotSize != "" && v.SnapshotSize != "-1" {
			size := resource.MustParse(string(v.SnapshotSize))
			sum += size.Value()
		}
	}

	return want(cns.QuantityOf(sum))
}
