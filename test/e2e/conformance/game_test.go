package conformance_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"testing"
	"time"
)

// Applications get random orders while the sites flap and the hub crashes. Then all stays up, and each application must
// settle with its data. Half of them are only ever relocated, so those may lose nothing at all. A seed fixes the
// orders and the outages, but not how far an action has got when the next order comes.
func testRandomOrdersAndFlappingSites(t *testing.T) {
	const duration = 15 * time.Second

	seeds := uint64(1)
	if soak {
		seeds = 8
	}

	for seed := range seeds {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			restoreSitesAfter(t)

			var (
				weather    sync.WaitGroup
				weatherErr error
			)

			all := scenarios{}

			for i, k := range kinds {
				for j, orders := range []string{"relocations", "any orders"} {
					all[k.name+"/"+orders] = func(s *scenario) {
						random := rand.New(rand.NewPCG(seed, uint64(2*i+j)))
						a := s.protect(k, sb.Clusters[random.IntN(2)])
						s.together(func(ctx context.Context) error {
							weather.Go(func() { weatherErr = flap(ctx, rand.New(rand.NewPCG(seed, seed)), duration) })

							return nil
						})
						a.play(random, duration, j == 1)
						s.together(func(context.Context) error {
							weather.Wait()

							return weatherErr
						})
						a.settleByAdvice(a.resumeDestinations, a.bindReleasedVolumes, a.letTheScheduleRun)
					}
				}
			}

			all.run(t)
		})
	}
}

func (a *app) play(random *rand.Rand, duration time.Duration, failovers bool) {
	a.Helper()

	for played := time.Duration(0); played < duration; {
		to := sb.Clusters[random.IntN(2)]
		if failovers && random.IntN(2) == 0 {
			a.failOver(to)
		} else {
			a.relocate(to)
		}

		played += pause(random, 4*time.Second)
	}
}

// letTheScheduleRun is for a failover to a cluster whose VolSync destinations are new. That waits for the source's next
// sync, which is further away than a test's patience.
func (a *app) letTheScheduleRun() {
	for _, cluster := range sb.Clusters {
		cluster.Site.SkipToNextSync(a.namespace)
	}
}

// flap cuts off one site at a time, crashes the hub's operator as each returns, and leaves all up in the end.
func flap(ctx context.Context, random *rand.Rand, duration time.Duration) error {
	for played := time.Duration(0); played < duration; {
		played += pause(random, 5*time.Second)

		cluster := sb.Clusters[random.IntN(2)]
		if err := cluster.CutOff(ctx); err != nil {
			return err
		}

		played += pause(random, 3*time.Second)

		operator.Kill()

		if err := errors.Join(cluster.Restore(ctx), operator.Restart(ctx)); err != nil {
			return err
		}
	}

	return nil
}

// pause sleeps for a random time up to limit, and returns it. The real programs are slower, and get longer.
func pause(random *rand.Rand, limit time.Duration) time.Duration {
	d := time.Duration(random.Int64N(int64(limit)))
	if *realPrograms {
		time.Sleep(3 * d)
	} else {
		time.Sleep(d)
	}

	return d
}
