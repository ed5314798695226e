package history

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/v1alpha1"
)

var noon = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

// measured returns a record. A negative length stands for one that was not measured.
func measured(took, age time.Duration) *v1alpha1.DRRecord {
	record := &v1alpha1.DRRecord{Spec: v1alpha1.DRRecordSpec{Action: v1alpha1.Drill, SchedulingInterval: "5m", Ordered: metav1.NewTime(noon)}}

	if took >= 0 {
		record.Spec.RecoveryTime = &metav1.Duration{Duration: took}
		record.Spec.Waits = []v1alpha1.Wait{{Reason: "WaitForReadiness", Length: *record.Spec.RecoveryTime}}
	}

	if age >= 0 {
		record.Spec.RecoveryPoint = &metav1.Duration{Duration: age}
	}

	return record
}

func TestJudge(t *testing.T) {
	objectives := Objectives{RTO: time.Minute}

	for want, record := range map[string]*v1alpha1.DRRecord{
		"1m 10m met":                 measured(time.Minute, 10*time.Minute),
		"1m1s 0s missed RTO":         measured(61*time.Second, 0),
		"0s 10m1s missed RPO":        measured(0, 601*time.Second),
		"not up unknown missed both": measured(-1, -1),
	} {
		results := objectives.Judge([]*v1alpha1.DRRecord{record})
		got := strings.Join([]string{results[0].Time(), results[0].Point(), results[0].Outcome()}, " ")

		page, err := results.HTML()
		if passed := want == "1m 10m met"; got != want || err != nil || passed != (results.Err() == nil) ||
			passed != strings.Contains(string(page), "Passed: ") {
			t.Errorf("got %q, %v and %v, want %q", got, results.Err(), err, want)
		}
	}
}

func TestUsersTextStaysTextInTheReport(t *testing.T) {
	const markup = `"><script>alert(1)</script></title><img src=x>`

	record := measured(time.Minute, 0)
	record.Namespace, record.Spec.DRPC, record.Spec.OrderedBy, record.Spec.From, record.Spec.Outcome = markup, markup, markup, markup, markup
	record.Spec.Waits[0].Reason, record.Spec.Waits[0].Message = markup, markup

	page, err := (&Objectives{RTO: time.Minute}).Judge([]*v1alpha1.DRRecord{record}).HTML()
	if err != nil || !strings.Contains(string(page), "&lt;script&gt;alert(1)") {
		t.Fatalf("%v: %s", err, page)
	}

	for _, forbidden := range []string{"<script", "<img", "<link", "url(", "ZgotmplZ"} {
		if strings.Contains(string(page), forbidden) {
			t.Errorf("the page has %s", forbidden)
		}
	}
}

func TestBarsShareOneScale(t *testing.T) {
	r := newReport((&Objectives{RTO: 30 * time.Second}).Judge([]*v1alpha1.DRRecord{measured(10*time.Second, 0), measured(45*time.Second, 0)}))

	if got := strings.Join([]string{r.Bars[0].Segments[0].Width, r.Bars[1].Segments[0].Width, r.RTO}, " "); got != "20.00% 90.00% 60.00%" {
		t.Errorf("the bars and the RTO are at %s of an axis of 50 s", got)
	}
}

func TestParseSince(t *testing.T) {
	for text, want := range map[string]time.Duration{
		"90m": 90 * time.Minute, "1d6h": 30 * time.Hour, "2026-01-31": 12 * time.Hour, "2026-01-31T12:00:00+01:00": time.Hour,
	} {
		if since, err := parseSince(text, noon); err != nil || noon.Sub(since) != want {
			t.Errorf("%s: got %v and %v, want %s ago", text, since, err, want)
		}
	}

	if _, err := parseSince("yesterday", noon); err == nil {
		t.Error("yesterday was taken")
	}
}
