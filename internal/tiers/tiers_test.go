package tiers_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/tiers"
)

func drpc(name, annotation, value string) *ramen.DRPlacementControl {
	return &ramen.DRPlacementControl{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: name, Annotations: map[string]string{annotation: value}},
	}
}

func key(name string) tiers.Key { return tiers.Key{Namespace: "shop", Name: name} }

func TestAfter(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "[] <nil>",
		"db/main":                  "[db/main] <nil>",
		" db/main ,\r\n cache,,\n": "[db/main shop/cache] <nil>",
		"shop/db,db":               "[shop/db] <nil>",
		"a/b/c,db":                 `[shop/db] drlatch.io/after has "a/b/c", which is not NAMESPACE/NAME`,
		"/db":                      `[] drlatch.io/after has "/db", which is not NAMESPACE/NAME`,
		"db cache":                 `[] drlatch.io/after has "db cache", which is not NAMESPACE/NAME`,
	} {
		if keys, err := tiers.After(drpc("web", wire.AnnotationAfter, text)); fmt.Sprintf("%v %v", keys, err) != want {
			t.Errorf("%q: got %v %v, want %s", text, keys, err, want)
		}
	}

	var many []string
	for i := range tiers.MaxNames + 1 {
		many = append(many, fmt.Sprint("db", i))
	}

	if keys, err := tiers.After(drpc("web", wire.AnnotationAfter, strings.Join(many, ","))); err == nil || len(keys) != tiers.MaxNames {
		t.Errorf("one name too many gave %d names and %v", len(keys), err)
	}
}

func TestReadyWhen(t *testing.T) {
	for text, want := range map[string]string{
		"Deployment/web":               "Deployment /web",
		"deployment.apps/web":          "Deployment /web",
		"sts/db":                       "StatefulSet /db",
		"VirtualMachine/accounts/sage": "VirtualMachine accounts/sage",
		"Pod/web":                      "",
		"web":                          "",
		"Deployment/":                  "",
	} {
		workloads, err := tiers.ReadyWhen(drpc("web", wire.AnnotationReadyWhen, text))

		var got []string
		for _, workload := range workloads {
			got = append(got, workload.Kind.Kind, workload.String())
		}

		if strings.Join(got, " ") != want || (err == nil) == (want == "") {
			t.Errorf("%q: got %q and %v, want %q", text, got, err, want)
		}
	}
}

func TestWavesAndGroups(t *testing.T) {
	order := tiers.Among([]*ramen.DRPlacementControl{
		drpc("web", wire.AnnotationAfter, "api,db"), drpc("api", wire.AnnotationAfter, "db,elsewhere"), drpc("db", "", ""),
		drpc("hen", wire.AnnotationAfter, "egg"), drpc("egg", wire.AnnotationAfter, "hen"), drpc("cook", wire.AnnotationAfter, "egg"),
	})
	waves, groups := order.Waves(), order.Groups()

	for name, want := range map[string]int{"db": 1, "api": 2, "web": 3, "hen": 1, "egg": 1, "cook": 2} {
		if waves[key(name)] != want {
			t.Errorf("%s is in wave %d, want %d", name, waves[key(name)], want)
		}
	}

	if groups[key("web")] != groups[key("db")] || groups[key("cook")] != groups[key("egg")] || groups[key("cook")] == groups[key("db")] {
		t.Errorf("the groups are %v", groups)
	}
}

// The closure by Floyd and Warshall is the second opinion.
func TestCyclesOfRandomGraphs(t *testing.T) {
	const size = 7

	for seed := range uint64(300) {
		random, edges := rand.New(rand.NewPCG(seed, 0)), map[tiers.Key][]tiers.Key{}

		var reaches [size][size]bool

		for range random.IntN(12) {
			from, to := random.IntN(size), random.IntN(size)
			edges[key(fmt.Sprint(from))], reaches[from][to] = append(edges[key(fmt.Sprint(from))], key(fmt.Sprint(to))), true
		}

		for i := range size * size * size {
			via, from, to := i/size/size, i/size%size, i%size
			reaches[from][to] = reaches[from][to] || reaches[from][via] && reaches[via][to]
		}

		for i := range size * size {
			from, to := i/size, i%size
			cycle := tiers.Graph(func(k tiers.Key) []tiers.Key { return edges[k] }).Cycle(key(fmt.Sprint(from)))

			if slices.Contains(cycle, key(fmt.Sprint(to))) != (reaches[from][to] && reaches[to][from]) {
				t.Fatalf("seed %d: in %v, the cycle of %d is %v", seed, edges, from, cycle)
			}
		}
	}
}
