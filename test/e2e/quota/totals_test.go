package quota_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/syncer"
)

const mi = 1 << 20

func TestTotals(t *testing.T) {
	for _, version := range []string{"v1alpha2", "v1alpha3"} {
		t.Run(version, func(t *testing.T) {
			c := start(t, version)
			for name, test := range map[string]func(tenant){
				"follows one volume":           followsOneVolume,
				"flags while any is unknown":   flagsWhileAnyIsUnknown,
				"survives odd volumes":         survivesOddVolumes,
				"corrects both on a move":      correctsBothOnAMove,
				"corrects another writer":      correctsAnotherWriter,
				"leaves the rest alone":        leavesTheRestAlone,
				"reports a missing usage once": reportsAMissingUsageOnce,
				"works beside the syncer":      worksBesideTheSyncer,
				"exports use against a limit":  exportsUseAgainstALimit,
			} {
				t.Run(name, func(t *testing.T) {
					t.Parallel()
					test(newTenant(t, c))
				})
			}
		})
	}
}

func followsOneVolume(t tenant) {
	usage, volume := t.usage("gold"), t.volume("a", "gold", "10Mi")
	t.expect(usage, known("10Mi"))
	t.resize(volume, "30Mi")
	t.expect(usage, known("30Mi"))
	t.resize(volume, "25Mi")
	t.expect(usage, known("25Mi"))
	t.invalidate(volume)
	t.expect(usage, flagged("25Mi"))
	t.expectOneEvent(wire.ReasonSnapshotSizeUnknown, volume.Name)
	sandbox.Must(t, t.client.Delete(t.Context(), volume))
	t.expect(usage, known("0"))
}

func flagsWhileAnyIsUnknown(t tenant) {
	usage, a, b := t.usage("gold"), t.volume("a", "gold", "1Mi"), t.volume("b", "gold", "2Mi")
	t.volume("new", "gold", "")
	t.invalidate(a)
	t.invalidate(b)
	t.resize(a, "4Mi")
	t.expect(usage, flagged("6Mi"))
	t.resize(b, "2Mi")
	t.expect(usage, known("6Mi"))
	t.patch(b, `{"spec":{"validaggregatedsnapshotsize":false,"aggregatedsnapshotsize":null}}`)
	t.expect(usage, flagged("4Mi"))
}

func survivesOddVolumes(t tenant) {
	usage := t.usage("gold")
	t.volume("file", "gold", "")
	bare := syncer.Volume(t.namespace, "bare", "", "")
	bare.Spec.Namespace, bare.Spec.StoragePolicyID = "", ""
	create(t, bare)
	t.volume("sound", "gold", "10Mi")
	t.expect(usage, known("10Mi"))

	for _, size := range []cns.Quantity{"-1", "1e1.5", "1e999999999"} {
		odd := t.volume("odd", "gold", size)
		t.expect(usage, flagged("10Mi"))
		sandbox.Must(t, t.client.Delete(t.Context(), odd))
		t.expect(usage, known("10Mi"))
	}
}

func correctsBothOnAMove(t tenant) {
	gold, fast := t.usage("gold"), create(t, syncer.AttributesClassUsage(t.namespace, "fast"))
	t.volume("stays", "gold", "1Mi")
	mover := t.volume("moves", "gold", "10Mi")
	t.invalidate(mover)
	t.expect(gold, flagged("11Mi"))

	t.patch(mover, fmt.Sprintf(`{"spec":{"volumeAttributeClassName":"fast","storagePolicyID":%q}}`, syncer.Policy("fast")))
	t.expect(gold, known("1Mi"))
	t.expect(fast, flagged("10Mi"))

	t.patch(mover, `{"spec":{"storagePolicyID":"another"}}`)
	t.expect(fast, known("0"))
}

func correctsAnotherWriter(t tenant) {
	usage := t.usage("gold")
	volume := t.volume("a", "gold", "10Mi")
	t.expect(usage, known("10Mi"))

	t.record(usage, `{"used":"99Gi","reserved":"5120Ki"}`)
	t.expect(usage, state{used: "10Mi", reserved: "5120Ki"})
	t.record(usage, `{"reserved":null}`)
	t.expect(usage, known("10Mi"))
	t.patch(usage, fmt.Sprintf(`{"metadata":{"annotations":{%q:"true","theirs":"kept"}}}`, cns.AnnotationMissingSnapshotCapacity))
	t.expect(usage, known("10Mi"))

	if usage.Annotations["theirs"] != "kept" {
		t.Errorf("another writer's annotation is gone: %v", usage.Annotations)
	}

	t.record(usage, `{"used":10485760}`)
	t.awaitReconcile(volume)
	sandbox.Must(t, t.shows(usage, known("10485760")))
}

func leavesTheRestAlone(t tenant) {
	claims, machines := syncer.Usage(t.namespace, "gold"), syncer.Usage(t.namespace, "gold")
	claims.Name, claims.Spec.ResourceKind = "gold-pvc-usage", "PersistentVolumeClaim"
	claims.Spec.ResourceExtensionName = "volume.cns.vsphere.vmware.com"
	machines.Name, machines.Spec.ResourceExtensionName = "gold-vm-usage", "snapshot-vmware-system-vmop-webhook-service"

	t.record(create(t, claims), `{"used":"7Gi"}`)
	t.record(create(t, machines), `{"used":"7Gi"}`)

	usage := t.usage("gold")
	volume := t.volume("a", "gold", "10Mi")
	t.invalidate(volume)
	t.expect(usage, flagged("10Mi"))
	t.awaitReconcile(volume)
	sandbox.Must(t, t.shows(claims, state{used: "7Gi"}))
	sandbox.Must(t, t.shows(machines, state{used: "7Gi"}))
}

func reportsAMissingUsageOnce(t tenant) {
	volume := t.volume("a", "gold", "10Mi")
	t.expectMetric("missing_usage", 1)
	t.resize(volume, "20Mi")
	t.volume("b", "gold", "1Mi")
	t.awaitReconcile(volume)
	// Events are sent in the background.
	sandbox.Consistently(t, 500*time.Millisecond, func() error {
		t.expectOneEvent(wire.ReasonUsageMissing, `StorageClass "gold"`)

		return nil
	})

	// Creating it would fail if drlatch had.
	t.expect(t.usage("gold"), known("21Mi"))
	t.expectNoMetric("missing_usage")
}

func worksBesideTheSyncer(t tenant) {
	usage, volume := t.usage("gold"), t.volume("a", "gold", "1Mi")
	t.expect(usage, known("1Mi"))
	standIn, err := syncer.Start(t.Context(), t.client, t.namespace)
	sandbox.Must(t, err)

	const changes = 20

	since := time.Now()

	for i := range int64(changes) {
		t.resize(volume, cns.QuantityOf((i*7%13+2)*mi))
		sandbox.Must(t, standIn.Reserve(t.Context(), "gold", mi))
	}

	t.resize(volume, "50Mi")
	sandbox.Eventually(t, func() error {
		if handled, err := standIn.Handled(volume); handled || err != nil {
			return err
		}

		return errors.New("the syncer is behind")
	})

	want := state{used: "50Mi", reserved: cns.QuantityOf(changes * mi)}
	t.expect(usage, want)
	settled := usage.ResourceVersion

	t.awaitReconcile(volume)
	sandbox.Must(t, t.shows(usage, want))

	if usage.ResourceVersion != settled {
		t.Error("the usage is still being written")
	}
	// Each change brings at most three events: the volume's, and the syncer's two writes.
	if writes := t.writes(since); len(writes) > 3*(changes+1) {
		t.Errorf("%d writes for %d changes", len(writes), changes+1)
	}
}

func exportsUseAgainstALimit(t tenant) {
	quota, usage := create(t, syncer.Quota(t.namespace, "gold", "1Gi")), t.usage("gold")
	volume := t.volume("a", "gold", "10Mi")
	t.invalidate(volume)
	t.record(usage, `{"reserved":"2Mi"}`)

	for name, want := range map[string]float64{
		"limit_bytes": 1024 * mi, "used_bytes": 10 * mi, "reserved_bytes": 2 * mi,
		"snapshot_bytes": 10 * mi, "unknown_size_volumes": 1, "drift_bytes": 0, "annotation_drift": 0,
	} {
		t.expectMetric(name, want)
	}

	sandbox.Must(t, errors.Join(t.client.Delete(t.Context(), quota), t.client.Delete(t.Context(), usage)))
	t.expectNoMetric("limit_bytes")
	t.expectNoMetric("snapshot_bytes")
}

func (t tenant) expectNoMetric(name string) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		value, err := t.metric(name)
		switch {
		case errors.Is(err, sandbox.ErrNoSeries):
			return nil
		case err != nil:
			return err
		default:
			return fmt.Errorf("%s is still exported, at %v", name, value)
		}
	})
}
