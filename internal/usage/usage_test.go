package usage_test

import (
	"math"
	"testing"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"pgregory.net/rapid"

	"github.com/drlatch/drlatch/api/cns"
	"github.com/drlatch/drlatch/internal/usage"
	"github.com/drlatch/drlatch/test/seeded"
)

const (
	mi       = 1 << 20
	measured = "2025-01-02T03:04:05Z"
)

type volumeSpec = cns.VolumeInfoSpec

func TestSizeOf(t *testing.T) {
	for name, tc := range map[string]struct {
		spec volumeSpec
		want usage.Size
	}{
		"measured":                 {volumeSpec{ValidSnapshotSize: true, SnapshotSize: "10Mi"}, usage.Size{Bytes: 10 * mi}},
		"new, or a file volume":    {volumeSpec{}, usage.Size{}},
		"valid without a size":     {volumeSpec{ValidSnapshotSize: true, SnapshotTime: measured}, usage.Size{}},
		"invalid keeps its size":   {volumeSpec{SnapshotSize: "25Mi"}, usage.Size{Bytes: 25 * mi, Unknown: true}},
		"invalid with a size of 0": {volumeSpec{SnapshotSize: "0"}, usage.Size{Unknown: true}},
		"invalid with only a time": {volumeSpec{SnapshotTime: measured}, usage.Size{Unknown: true}},
		"negative":                 {volumeSpec{ValidSnapshotSize: true, SnapshotSize: "-1"}, usage.Size{Unknown: true}},
		"malformed":                {volumeSpec{ValidSnapshotSize: true, SnapshotSize: "1e1.5"}, usage.Size{Unknown: true}},
	} {
		if got := usage.SizeOf(&cns.VolumeInfo{Spec: tc.spec}); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestChargedTo(t *testing.T) {
	for name, tc := range map[string]struct {
		spec volumeSpec
		want usage.Account
	}{
		"by StorageClass": {
			volumeSpec{Namespace: "shop", StoragePolicyID: "p", StorageClassName: "gold"},
			usage.Account{Namespace: "shop", Policy: "p", StorageClass: "gold"},
		},
		"migrated": {
			volumeSpec{Namespace: "shop", StoragePolicyID: "p", StorageClassName: "gold", VolumeAttributeClassName: "fast"},
			usage.Account{Namespace: "shop", Policy: "p", AttributesClass: "fast"},
		},
		"no namespace": {spec: volumeSpec{StoragePolicyID: "p", StorageClassName: "gold"}},
		"no class":     {spec: volumeSpec{Namespace: "shop", StoragePolicyID: "p"}},
	} {
		got, ok := usage.ChargedTo(&cns.VolumeInfo{Spec: tc.spec})
		if got != tc.want || ok != (tc.want != usage.Account{}) {
			t.Errorf("%s: got %v, %t; want %v", name, got, ok, tc.want)
		}
	}
}

func TestRecordedBy(t *testing.T) {
	const kind, extension = cns.SnapshotResourceKind, cns.SnapshotExtension
	for _, tc := range []struct {
		name, class, attributesClass, kind, extension string
		want                                          usage.Account
	}{
		{"gold-snapshot-usage", "gold", "", kind, extension, usage.Account{Namespace: "shop", Policy: "p", StorageClass: "gold"}},
		{"vac-fast-snapshot-usage", "", "fast", kind, extension, usage.Account{Namespace: "shop", Policy: "p", AttributesClass: "fast"}},
		{"vac-fast-snapshot-usage", "", "", kind, extension, usage.Account{Namespace: "shop", Policy: "p", AttributesClass: "fast"}},
		{"vac-fast-snapshot-usage", "vac-fast", "", kind, extension, usage.Account{Namespace: "shop", Policy: "p", StorageClass: "vac-fast"}},
		{"classless-snapshot-usage", "", "", kind, extension, usage.Account{}},
		{"gold-pvc-usage", "gold", "", "PersistentVolumeClaim", "volume.cns.vsphere.vmware.com", usage.Account{}},
		{"gold-vm-snapshot-usage", "gold", "", kind, "snapshot-vmware-system-vmop-webhook-service", usage.Account{}},
	} {
		got, ok := usage.RecordedBy(&cns.StoragePolicyUsage{
			ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: tc.name},
			Spec: cns.StoragePolicyUsageSpec{
				StoragePolicyID: "p", StorageClassName: tc.class, VolumeAttributesClassName: tc.attributesClass,
				ResourceKind: tc.kind, ResourceExtensionName: tc.extension,
			},
		})
		if got != tc.want || ok != (tc.want != usage.Account{}) {
			t.Errorf("%+v: got %v, %t", tc, got, ok)
		}

		if ok && got.UsageName() != tc.name {
			t.Errorf("%v: usage name %s, want %s", got, got.UsageName(), tc.name)
		}
	}
}

func TestRecord(t *testing.T) {
	for name, tc := range map[string]struct{ recorded, want cns.QuotaUsage }{
		"no status":        {cns.QuotaUsage{}, cns.QuotaUsage{Used: "10Mi", Reserved: "0"}},
		"wrong":            {cns.QuotaUsage{Used: "-5Mi", Reserved: "1024Mi"}, cns.QuotaUsage{Used: "10Mi", Reserved: "1024Mi"}},
		"another spelling": {cns.QuotaUsage{Used: "10485760", Reserved: "-1"}, cns.QuotaUsage{Used: "10485760", Reserved: "-1"}},
		"no reserved":      {cns.QuotaUsage{Used: "10240Ki"}, cns.QuotaUsage{Used: "10240Ki", Reserved: "0"}},
	} {
		if got := (usage.Total{Bytes: 10 * mi}).Record(tc.recorded); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestDriftOf(t *testing.T) {
	known, unknown := usage.Total{Bytes: 10 * mi}, usage.Total{Bytes: 10 * mi, Unknown: []string{"v"}}
	for name, tc := range map[string]struct {
		total      usage.Total
		used       cns.Quantity
		annotation string
		want       usage.Drift
	}{
		"right":            {known, "10240Ki", "", usage.Drift{}},
		"too much":         {known, "12Mi", "", usage.Drift{Bytes: 2 * mi}},
		"nothing recorded": {known, "", "", usage.Drift{Bytes: -10 * mi}},
		"flag left on":     {known, "10Mi", "true", usage.Drift{Flag: true}},
		"flag lacking":     {unknown, "10Mi", "", usage.Drift{Flag: true}},
		"flag false":       {unknown, "10Mi", "false", usage.Drift{Flag: true}},
		"flag right":       {unknown, "10Mi", "true", usage.Drift{}},
	} {
		var u cns.StoragePolicyUsage

		u.Status.QuotaUsage.Used = tc.used
		if tc.annotation != "" {
			metav1.SetMetaDataAnnotation(&u.ObjectMeta, cns.AnnotationMissingSnapshotCapacity, tc.annotation)
		}

		if got := tc.total.DriftOf(&u); got != tc.want {
			t.Errorf("%s: got %+v, want %+v", name, got, tc.want)
		}
	}
}

func TestAnotherVolumeNeverLowersATotal(t *testing.T) {
	volume := rapid.Custom(func(t *rapid.T) cns.VolumeInfo {
		return cns.VolumeInfo{Spec: volumeSpec{
			ValidSnapshotSize: rapid.Bool().Draw(t, "valid"),
			SnapshotSize: rapid.OneOf(
				rapid.Map(rapid.Int64(), cns.QuantityOf),
				rapid.SampledFrom([]cns.Quantity{"", "1e1.5", "16Ei", cns.QuantityOf(math.MaxInt64)}),
			).Draw(t, "size"),
		}}
	})
	seeded.Check(t, func(t *rapid.T) {
		volumes := rapid.SliceOfN(volume, 1, 8).Draw(t, "volumes")

		without, with := usage.Sum(volumes[1:]), usage.Sum(volumes)
		if with.Bytes < without.Bytes || without.Flagged() && !with.Flagged() {
			t.Fatalf("%+v became %+v", without, with)
		}

		if once := with.Record(cns.QuotaUsage{}); with.Record(once) != once {
			t.Fatalf("%+v would be written again", once)
		}
	})
}

func TestBudgetsCountEveryKindOfThePolicy(t *testing.T) {
	record := func(namespace, policy, kind string, used, reserved cns.Quantity) cns.StoragePolicyUsage {
		return cns.StoragePolicyUsage{
			ObjectMeta: metav1.ObjectMeta{Namespace: namespace},
			Spec:       cns.StoragePolicyUsageSpec{StoragePolicyID: policy, ResourceKind: kind},
			Status:     cns.StoragePolicyUsageStatus{QuotaUsage: cns.QuotaUsage{Used: used, Reserved: reserved}},
		}
	}
	got := usage.Budgets([]cns.StoragePolicyQuota{
		{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "limited"}, Spec: cns.StoragePolicyQuotaSpec{StoragePolicyID: "p", Limit: "1Gi"}},
		{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "open"}, Spec: cns.StoragePolicyQuotaSpec{StoragePolicyID: "q"}},
	}, []cns.StoragePolicyUsage{
		record("shop", "p", "VolumeSnapshot", "10Mi", "1Mi"),
		record("shop", "p", "PersistentVolumeClaim", "100Mi", "2Mi"),
		record("blog", "p", "VolumeSnapshot", "7Mi", "7Mi"),
		record("shop", "q", "VolumeSnapshot", "3Mi", ""),
	})

	want := []usage.Budget{
		{Namespace: "shop", Quota: "limited", Policy: "p", Limit: new(int64(1 << 30)), Used: 110 * mi, Reserved: 3 * mi},
		{Namespace: "shop", Quota: "open", Policy: "q", Used: 3 * mi},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
