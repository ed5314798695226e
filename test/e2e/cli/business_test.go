package cli_test

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/v1alpha1"
	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/record"
	"github.com/drlatch/drlatch/test/sandbox"
)

// business protects applications that are labelled with its name. Each starts after the one before it.
func business(t *testing.T, name string, tiers ...string) []sandbox.App {
	t.Helper()

	apps, earlier := make([]sandbox.App, len(tiers)), ""

	for i, tier := range tiers {
		apps[i] = sandbox.App{Name: name + "-" + tier, After: earlier, StartUp: time.Second}
		earlier = apps[i].Name

		drpc := apps[i].DRPC()
		drpc.Labels = map[string]string{"business": name}
		sandbox.Must(t, errors.Join(box.CreateApp(t.Context(), apps[i]), box.Hub.Create(t.Context(), drpc)))
	}

	settle(t, apps, ramen.Deployed)
	eventually(t, "status --check -A -l business="+name, 0)

	return apps
}

func settle(t *testing.T, apps []sandbox.App, phase ramen.DRState) {
	t.Helper()

	for _, app := range apps {
		sandbox.Must(t, box.AwaitPhase(t.Context(), app, phase))
	}
}

// awaitRecords waits until the application has just these records, each as "action by user: outcome", and returns the last.
func awaitRecords(t *testing.T, app sandbox.App, want ...string) (last v1alpha1.DRRecordSpec) {
	t.Helper()
	sandbox.Eventually(t, func() error {
		var list v1alpha1.DRRecordList
		if err := box.Hub.List(t.Context(), &list, client.InNamespace(app.Name)); err != nil {
			return err
		}

		var got []string

		for _, record := range list.Items {
			last = record.Spec
			got = append(got, fmt.Sprintf("%s by %s: %s", last.Action, last.OrderedBy, last.Outcome))
		}

		if !slices.Equal(got, want) {
			return fmt.Errorf("%s has the records %q, want %q", app.Name, got, want)
		}

		return nil
	})

	return last
}

func expectStartedInOrder(t *testing.T, apps []sandbox.App, records ...string) {
	t.Helper()

	earlier := awaitRecords(t, apps[0], records...)

	for _, app := range apps[1:] {
		later := awaitRecords(t, app, records...)
		if later.Placed.Before(earlier.Up) {
			t.Errorf("%s was placed at %v, and %s was up only at %v", later.DRPC, later.Placed, earlier.DRPC, earlier.Up)
		}

		earlier = later
	}
}

func TestABusinessIsLostRecoveredAndBroughtBack(t *testing.T) {
	ctx, east := t.Context(), box.Cluster("east")
	apps := business(t, "bank", "db", "api", "web")

	// This one has always lived on the survivor, and must stay there.
	native := protect(t, sandbox.App{Name: "bank-native", Cluster: "west"})
	kubectl(t, "label", "drpc", native.Name, "-n", native.Name, "business=bank")

	_, err := box.Hub.Kubectl(ctx, "annotate", "drpc", "bank-db", "-n", "bank-db", wire.AnnotationAfter+"=bank-web/bank-web")
	if err == nil || !strings.Contains(err.Error(), "makes a cycle") {
		t.Errorf("a cycle gave %v", err)
	}

	began := time.Now()

	sandbox.Must(t, east.CutOff(ctx))

	defer func() { sandbox.Must(t, east.Restore(ctx)) }()

	// Ordered with kubectl, and last tier first: it waits for the tier that is stranded.
	kubectl(t, "patch", "drpc", "bank-web", "-n", "bank-web", "--type=merge", "-p", `{"spec":{"action":"Failover","failoverCluster":"west"}}`)
	eventually(t, "status bank-web -n bank-web", 0, "its turn to start", "bank-api/bank-api, which is left on east")
	kubectl(t, "annotate", "drpc", "bank-web", "-n", "bank-web", "--overwrite", wire.AnnotationOrderedBy+`={"user":"eve","generation":2}`)

	drlatch(t, "failover --all-from east -l business=bank --dry-run").expect(0, "1 bank-db bank-db west", "2 bank-api", "3 bank-web")
	drlatch(t, "failover --all-from east -l business=bank --yes --timeout 2m").expect(0, "3 applications arrived")
	expectStartedInOrder(t, apps, "Failover by admin: CleanupPending")
	drlatch(t, "history -A -l business=bank -o wide").expect(0, "bank-db/bank-db Failover east west admin")
	drlatch(t, "history -A -l business=bank --since 1h -o html").expect(0, "3 of 3 met both objectives", "Other tiers")
	drlatch(t, "failback --to east -l business=bank --yes --timeout 1s").expect(1, "not ready yet", "run this again")

	sandbox.Must(t, errors.Join(restart(ctx), east.Restore(ctx)))
	drlatch(t, "failback --to east -l business=bank --yes --timeout 2m").expect(0, "3 applications arrived")
	expectStartedInOrder(t, apps, "Failover by admin: Completed", "Relocate by admin: Completed")
	expectTwoWritesForEachRecord(t, began)
	drlatch(t, "failback --to east -l business=bank").expect(0, "No application is to be failed back")

	if action := drpcOf(t, native).Spec.Action; action != "" {
		t.Errorf("the application that lived on west was given %s", action)
	}

	kubectl(t, "delete", "drpc", "bank-web", "-n", "bank-web", "--timeout=2m")
	sandbox.Must(t, restart(ctx, "--records-per-drpc=1"))
	awaitRecords(t, apps[2], "Relocate by admin: Completed")
	sandbox.Must(t, restart(ctx))
}

func expectTwoWritesForEachRecord(t *testing.T, since time.Time) {
	t.Helper()

	requests, err := box.Hub.Writes(since)
	sandbox.Must(t, err)

	writes := map[string]int{}

	for _, request := range requests {
		if object := request.Object; object.Resource == "drrecords" && strings.HasPrefix(object.Namespace, "bank-") {
			writes[object.Name]++
		}
	}

	if counts := slices.Sorted(maps.Values(writes)); len(counts) != 6 || counts[5] > 2 {
		t.Errorf("the writes of the six records are %v", writes)
	}
}

func TestAnOrderWhileTheGuardIsDownIsByUnknown(t *testing.T) {
	app := protect(t, sandbox.App{Name: "anonymous"})
	drlatch(t, "relocate anonymous -n anonymous --yes --timeout 2m").expect(0)
	awaitRecords(t, app, "Relocate by admin: Completed")

	sandbox.Must(t, operator.Stop(t.Context()))
	kubectl(t, "patch", "drpc", app.Name, "-n", app.Name, "--type=merge", "-p", `{"spec":{"preferredCluster":"east"}}`)
	sandbox.Must(t, restart(t.Context()))
	awaitRecords(t, app, "Relocate by admin: Completed", "Relocate by unknown: Completed")

	sandbox.Eventually(t, func() error {
		events, err := box.Hub.Kubectl(t.Context(), "get", "events", "-n", app.Name)
		counted, metricErr := operator.Metric(t.Context(), `drlatch_recovery_time_seconds_count{action="relocate"}`)

		if !strings.Contains(events, `Relocate from west to east, ordered by "unknown": up after`) || counted < 1 {
			return errors.Join(err, metricErr, fmt.Errorf("%v relocations are counted, and the events are %s", counted, events))
		}

		return nil
	})
}

func TestActionsGoOnWithoutTheCRDOfRecords(t *testing.T) {
	protect(t, sandbox.App{Name: "unrecorded"})

	kubectl(t, "delete", "crd", "drrecords.drlatch.io")
	sandbox.Must(t, restart(t.Context()))
	drlatch(t, "relocate unrecorded -n unrecorded --yes --timeout 2m").expect(0, "runs on west")
	drlatch(t, "drill start unrecorded -n unrecorded --yes").expect(1, "does not serve DRRecord")

	// The hub needs no restart once it is there.
	shell(t, "cd "+box.Root+" &&"+strings.Split(drlatch(t, "history").expect(1, "no CRD").stderr, "`")[1]).expect(0)
	sandbox.Must(t, box.Hub.InstallCRDs(t.Context(), "DRRecord"))
	drlatch(t, "relocate unrecorded -n unrecorded --yes --timeout 2m").expect(0, "runs on east")
	eventually(t, "history -n unrecorded", 0, "Relocate west east")
}

func TestARecordThatCannotBeWrittenHoldsNothingUp(t *testing.T) {
	app := protect(t, sandbox.App{Name: "delayed"})

	var mended, refused atomic.Bool

	operator.Proxy = func(apiServer http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.Method != http.MethodGet && strings.Contains(r.URL.Path, "/drrecords") && !mended.Load() {
				refused.Store(true)
				w.WriteHeader(http.StatusInternalServerError)

				return
			}

			apiServer.ServeHTTP(w, r)
		})
	}

	defer func() {
		operator.Proxy = nil

		sandbox.Must(t, restart(t.Context()))
	}()

	sandbox.Must(t, restart(t.Context()))
	drlatch(t, "relocate delayed -n delayed --yes --timeout 2m").expect(0, "runs on west")
	settle(t, []sandbox.App{app}, ramen.Relocated)
	sandbox.Eventually(t, func() error {
		if !refused.Load() {
			return errors.New("the hub has not tried to write the record")
		}

		return nil
	})
	awaitRecords(t, app)

	mended.Store(true)
	awaitRecords(t, app, "Relocate by admin: Completed")
}

func TestAWaitForAnEarlierTierEndsWithAWarning(t *testing.T) {
	ctx, east := t.Context(), box.Cluster("east")
	business(t, "farm", "db", "web")

	sandbox.Must(t, errors.Join(restart(ctx, "--order-timeout=2s"), east.CutOff(ctx)))

	defer func() { sandbox.Must(t, errors.Join(east.Restore(ctx), restart(ctx))) }()

	drlatch(t, "failover farm-web -n farm-web --yes --timeout 2m").expect(0, "runs on west")
	sandbox.Eventually(t, func() error {
		return shell(t, "kubectl get events -n farm-web").check(0, "Warning TimedOut", "Waited 2s in vain",
			"farm-db/farm-db, which is left on east")
	})
}

func TestADrill(t *testing.T) {
	t.Parallel()

	apps, report := business(t, "mill", "db", "web"), filepath.Join(t.TempDir(), "drill.html")

	// What the drill must put back differs between the two.
	kubectl(t, "patch", "drpc", "mill-db", "-n", "mill-db", "--type=merge", "-p", `{"spec":{"action":"Relocate"}}`)
	settle(t, apps[:1], ramen.Relocated)

	before := []ramen.DRPlacementControlSpec{drpcOf(t, apps[0]).Spec, drpcOf(t, apps[1]).Spec}

	drlatch(t, "drill start -A -l business=mill").expect(1, "is not isolated", "nothing was changed")
	drlatch(t, "drill start -A -l business=mill --yes --timeout 2m --report "+report).expect(0,
		"1 mill-db mill-db east west", "2 of 2 met both objectives", "drlatch drill end -l business=mill -A")
	expectStartedInOrder(t, apps, "Drill by admin: CleanupPending")

	if page, err := os.ReadFile(report); err != nil || !strings.Contains(string(page), "Passed: 2 of 2") {
		t.Errorf("%v: %s", err, page)
	}

	drlatch(t, "drill start -A -l business=mill --rto 1ms").expect(1, "already started", "missed RTO", "2 of 2 missed an objective")

	// The accident: someone takes dryRun for a leftover.
	kubectl(t, "patch", "drpc", "mill-web", "-n", "mill-web", "--type=merge", "-p", `{"spec":{"dryRun":false}}`)
	eventually(t, "status mill-web -n mill-web", 0, "Drill, home east", "dropped during a drill", "drlatch drill end mill-web -n mill-web")

	status := drlatch(t, "status -A -l business=mill").expect(0, "mill-db east Drill", "A drill is running").stdout
	end := strings.TrimSpace(status[strings.LastIndex(status, "drlatch drill end"):])
	shell(t, end+" --timeout 2m").expect(0, "replication is healthy for 2 applications")
	drlatch(t, "drill end -A -l business=mill --report "+report).expect(0, "replication is healthy for 2 applications")

	for i, app := range apps {
		drpc := drpcOf(t, app)
		if diff := cmp.Diff(before[i], drpc.Spec); diff != "" || drpc.Annotations[wire.AnnotationDrill] != "" {
			t.Errorf("%s is not as it was: %s %v", app.Name, diff, drpc.Annotations)
		}

		awaitRecords(t, app, "Drill by admin: Completed")
		drlatch(t, "status --check -n "+app.Name).expect(0, app.Name+" east")
	}
}

func TestARealFailoverDuringADrill(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "overtaken"})
	drlatch(t, "drill start overtaken -n overtaken --yes --timeout 2m").expect(0)
	drlatch(t, "failover overtaken -n overtaken --yes --timeout 2m").expect(0, "overtaken/overtaken runs on west")
	awaitRecords(t, app, "Drill by admin: Superseded", "Failover by admin: Completed")

	shell(t, "kubectl get drrecords -n overtaken -l "+wire.LabelBackup).expect(0, "Drill", "Failover", "west", "admin", "Completed")

	archive := filepath.Join(t.TempDir(), "case.tar.gz")
	drlatch(t, "gather overtaken -n overtaken -o "+archive).expect(0)

	if name := "objects/drrecord/overtaken/" + record.LastName(drpcOf(t, app)) + ".yaml"; unpack(t, archive)[name] == "" {
		t.Errorf("the archive lacks %s", name)
	}
}

func TestTheHubsWayToMakeAHeldDrillReal(t *testing.T) {
	t.Parallel()

	app := protect(t, sandbox.App{Name: "insisted"})
	drlatch(t, "drill start insisted -n insisted --yes --timeout 2m").expect(0)
	kubectl(t, "patch", "drpc", app.Name, "-n", app.Name, "--type=merge", "-p", `{"spec":{"dryRun":false}}`)
	eventually(t, "status insisted -n insisted", 0, "dropped during a drill")

	_, command, _ := strings.Cut(drpcOf(t, app).Status.Conditions[0].Message, "for real: ")
	shell(t, command).expect(0)
	settle(t, []sandbox.App{app}, ramen.FailedOver)
}
