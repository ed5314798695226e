package cli_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/internal/kube"
	"github.com/drlatch/drlatch/internal/readiness"
	"github.com/drlatch/drlatch/test/sandbox"
	"github.com/drlatch/drlatch/test/standin/syncer"
)

func TestStatus(t *testing.T) {
	t.Parallel()
	protect(t, sandbox.App{Name: "shop"})

	drlatch(t, "status -n shop").expect(0, "NAME HOME PHASE SCHEMES SYNC FAILOVER shop east Deployed native", "/5m yes")
	// Other tests' long names can push columns out of the narrow table.
	drlatch(t, "status -A -o wide").expect(0, "shop shop east west regional Deployed")
	drlatch(t, "status").expect(0, "No application is protected in namespace default")
	drlatch(t, "status shop -n shop --check").expect(0,
		"Can fail over to west now",
		"work shop-shop-vrg-mw: applied", "view shop-shop-vrg-mcv: Present", "role: secondary, reports Secondary",
		"block: async native VolumeReplication", "the policy offers the same", "shop/data: block", "s3-west: reachable",
		"drlatch failover shop -n shop --dry-run")
	drlatch(t, "status shop -n shop --context hub").expect(0, "--dry-run --context hub")
	drlatch(t, "status shop -n shop -o yaml").expect(0, "canFailOver: true")
	drlatch(t, "status shoe -n shop").expect(1, `no DRPlacementControl "shoe" in namespace "shop"`)
	eventually(t, "status clusters --check", 0, "Cluster west: available", "Profile s3-east: applied",
		"secret s3-east: applied, by Policy", "needed by policy regional")

	var listed struct{ Items []readiness.Application }
	drlatch(t, "status -n shop -o json").expect(0).decode(&listed)

	if len(listed.Items) != 1 || listed.Items[0].Peer != "west" || !listed.Items[0].CanFailOver {
		t.Errorf("got %+v", listed.Items)
	}
}

// kubeconfigThrough returns the path of a kubeconfig that reaches a cluster through a proxy.
func kubeconfigThrough(t *testing.T, cluster *sandbox.Cluster, middleware sandbox.Middleware) string {
	t.Helper()

	config, err := cluster.Proxy(middleware)
	sandbox.Must(t, err)

	kubeconfig, err := clientcmd.LoadFromFile(cluster.Kubeconfig)
	sandbox.Must(t, err)

	kubeconfig.Clusters[cluster.Name].Server, kubeconfig.Clusters[cluster.Name].CertificateAuthorityData = config.Host, config.CAData
	path := filepath.Join(t.TempDir(), "kubeconfig")
	sandbox.Must(t, clientcmd.WriteToFile(*kubeconfig, path))

	return path
}

// requestsOf runs a command through a proxy, and returns its requests for objects. It fails the test on any write.
func requestsOf(t *testing.T, args string) []string {
	t.Helper()

	var (
		mu    sync.Mutex
		paths []string
	)

	path := kubeconfigThrough(t, box.Hub, func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			mu.Lock()
			if r.Method != http.MethodGet {
				t.Errorf("drlatch %s sent %s %s", args, r.Method, r.URL)
			} else if strings.Count(r.URL.Path, "/") > 3 {
				name, named := strings.CutPrefix(r.URL.Query().Get("fieldSelector"), "metadata.name=")
				if !named {
					name = filepath.Base(r.URL.Path)
				}

				paths = append(paths, name)
			}
			mu.Unlock()
			next.ServeHTTP(w, r)
		})
	})
	sandbox.Must(t, drlatch(t, args+" --kubeconfig="+path).check(0))

	mu.Lock()
	defer mu.Unlock()

	return slices.Sorted(slices.Values(paths))
}

func TestReadingTakesTenListsAndWritesNothing(t *testing.T) {
	t.Parallel()
	protect(t, sandbox.App{Name: "counted"})
	protect(t, sandbox.App{Name: "counted-too"})

	want := []string{
		"drclusters", "drplacementcontrols", "drpolicies", "hub.ramendr.openshift.io", "managedclusters", "managedclusterviews", "manifestworks",
		"placementdecisions", "placementrules", "placements",
	}
	for _, args := range []string{"status -A", "failover --all-from east --dry-run"} {
		if got := requestsOf(t, args); !slices.Equal(got, want) {
			t.Errorf("drlatch %s asked for %v, want %v", args, got, want)
		}
	}

	one := requestsOf(t, "status counted -n counted --check")
	if slices.Contains(one, "manifestworks") || slices.Contains(one, "managedclusterviews") ||
		!slices.Contains(one, "counted-counted-vrg-mw") {
		t.Errorf("one application's status asked for %v", one)
	}

	requestsOf(t, "status clusters")
	requestsOf(t, "usage")
}

// owner gives a user rights in one namespace only, and returns the flag that acts as that user.
func owner(t *testing.T, namespace string) string {
	t.Helper()
	kubectl(t, "create", "role", "owner", "-n", namespace, "--verb=get,list",
		"--resource=drplacementcontrols,storagepolicyusages,storagepolicyquotas")
	kubectl(t, "create", "rolebinding", "owner", "-n", namespace, "--role=owner", "--user=owner")

	return " --as=owner"
}

func TestANamespacesOwnerGetsWhatTheDRPCTells(t *testing.T) {
	t.Parallel()
	protect(t, sandbox.App{Name: "owned"})
	as := owner(t, "owned")

	eventually(t, "status -n owned --check"+as, 0, "owned east Deployed", "/5m yes", "Left out, since you may not read them")
	drlatch(t, "status owned -n owned"+as).expect(0, "Can fail over to its peer now", "PVCs └─ data", "Left out")
	drlatch(t, "status -A"+as).expect(1, "no permission")
}

func TestUsage(t *testing.T) {
	t.Parallel()

	scheme := kube.NewScheme()
	_, err := kube.RegisterCNS(box.Hub.Config, scheme)
	sandbox.Must(t, err)
	c, err := client.New(box.Hub.Config, client.Options{Scheme: scheme})
	sandbox.Must(t, err)
	sandbox.Must(t, box.Hub.EnsureNamespace(t.Context(), "tenant", syncer.DriverNamespace))

	usage, unknown := syncer.Usage("tenant", "gold"), syncer.Volume("tenant", "logs", "gold", "5Mi")

	unknown.Spec.ValidSnapshotSize = false
	for _, object := range []client.Object{
		usage, unknown, syncer.Quota("tenant", "gold", "1Gi"),
		syncer.Volume("tenant", "db", "gold", "20Mi"), syncer.Volume("tenant", "new", "gold", ""),
		syncer.Volume("tenant", "cache", "silver", "1Mi"), syncer.Volume("neighbour", "db", "gold", "7Gi"),
		&corev1.PersistentVolume{ObjectMeta: metav1.ObjectMeta{Name: "pvc-1"}, Spec: corev1.PersistentVolumeSpec{
			Capacity:    corev1.ResourceList{corev1.ResourceStorage: resource.MustParse("1Gi")},
			AccessModes: []corev1.PersistentVolumeAccessMode{corev1.ReadWriteOnce},
			ClaimRef:    &corev1.ObjectReference{Namespace: "tenant", Name: "orders"},
			PersistentVolumeSource: corev1.PersistentVolumeSource{
				CSI: &corev1.CSIPersistentVolumeSource{Driver: "csi.vsphere.vmware.com", VolumeHandle: "tenant-db"},
			},
		}},
	} {
		sandbox.Must(t, c.Create(t.Context(), object))
	}

	sandbox.Must(t, kube.PatchStatus(t.Context(), c, usage, func() { usage.Status.QuotaUsage.Used = "40Mi" }))

	drlatch(t, "usage -n tenant").expect(0,
		"gold-snapshot-usage: recorded 40Mi, recomputed 25Mi (15Mi too high)", "missing-snapshot-aggregated-capacity is out of date",
		"orders: 20Mi", "volume tenant-logs: unknown, counted as 5Mi", "1 volume without snapshots",
		`silver-snapshot-usage of policy "policy-silver": missing, recomputed 1Mi`, "gold-storagepolicyquota 0.04Gi of 1Gi 0")
	drlatch(t, "usage -A").expect(0, "neighbour gold-snapshot-usage - 7Gi (missing)", "tenant gold-snapshot-usage 40Mi 25Mi (15Mi too high)")
	drlatch(t, "usage -n tenant"+owner(t, "tenant")).expect(0, "gold-snapshot-usage: recorded 40Mi QUOTA", "of 1Gi", "Left out")
	drlatch(t, "usage -n tenant -o json").expect(0, `"recomputedBytes": 26214400`, `"limitBytes": 1073741824`)
}

func TestWhatCannotBeReadGivesOneLine(t *testing.T) {
	t.Parallel()
	empty := filepath.Join(t.TempDir(), "kubeconfig")
	sandbox.Must(t, os.WriteFile(empty, nil, 0o600))

	managed := " --kubeconfig=" + box.Cluster("east").Kubeconfig

	for args, want := range map[string]string{
		"status --kubeconfig=" + empty:     "no cluster is configured",
		"status --context=elsewhere":       `context "elsewhere" does not exist`,
		"status --tls-server-name=another": "cannot reach the cluster at " + box.Hub.Config.Host,
		"status" + managed:                 "has no CRD for DRPolicy.ramendr.openshift.io",
		"usage" + managed:                  "does not serve the CRD cnsvolumeinfoes.cns.vmware.com",
		"status --as=visitor":              `no permission: drpolicies.ramendr.openshift.io is forbidden: User "visitor" cannot list`,
		"status --token=expired":           "does not accept your credentials",
		"status -o xml":                    "must be text, json or yaml",
		"failover":                         "name one application, or a cluster with --all-from",
		"failover --all-from east -n shop": "leave out -n and --to",
	} {
		r := drlatch(t, args)
		if err := r.check(1, want); err != nil || strings.Count(r.stdout+r.stderr, "\n") != 1 {
			t.Errorf("%v\n%s%s", err, r.stdout, r.stderr)
		}
	}
}

func TestAsAKubectlPlugin(t *testing.T) {
	t.Parallel()
	protect(t, sandbox.App{Name: "plugged"})

	bin := t.TempDir()
	for _, name := range []string{"kubectl-drlatch", "kubectl_complete-drlatch"} {
		sandbox.Must(t, os.Symlink(box.Binary, filepath.Join(bin, name)))
	}

	kubectl := func(args ...string) result {
		cmd := box.Hub.KubectlCommand(t.Context(), args...)
		cmd.Env = append(cmd.Env, "PATH="+bin)

		return run(t, cmd)
	}

	kubectl("drlatch", "status", "plugged", "-n", "plugged").expect(0, "kubectl drlatch failover plugged -n plugged --dry-run")
	kubectl("drlatch", "version", "-o", "json").expect(0, `"go": "go1.`)
	kubectl("__complete", "drlatch", "failover", "-n", "plugged", "pl").expect(0, "plugged")
	kubectl("__complete", "drlatch", "failover", "--to", "").expect(0, "east west")
	sandbox.Must(t, drlatch(t, "completion bash").check(0, "__start_drlatch"))
}
