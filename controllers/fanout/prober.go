package fanout

import (
	"context"
	"fmt"
	"reflect"
	"sync"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/ramenconfig"
)

const (
	probeTimeout = 10 * time.Second
	// firstRetry follows a first failure, and doubles up to the usual interval.
	firstRetry = time.Second
	jitter     = 0.2
)

// probeTarget is everything that a verdict depends on.
type probeTarget struct {
	Profile ramen.S3StoreProfile
	Keys    ramenconfig.Keys
}

// prober checks each cluster's store in a goroutine of its own, so a store that hangs delays nothing else.
type prober struct {
	// background starts a goroutine that ends with the manager, or when it is cancelled.
	background        func(func(context.Context)) context.CancelFunc
	interval, timeout time.Duration
	// wake is called when a cluster's verdict changes.
	wake func(cluster string)

	mu     sync.Mutex
	probes map[string]*probe
}

type probe struct {
	target probeTarget
	stop   context.CancelFunc
	known  bool
	err    error
}

// verdict returns the latest result for the target, and starts probing it if it is new.
func (p *prober) verdict(cluster string, target probeTarget) (known bool, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()

	if running := p.probes[cluster]; running != nil {
		if reflect.DeepEqual(running.target, target) {
			return running.known, running.err
		}
		running.stop()
	}
	started := &probe{target: target}
	started.stop = p.background(func(ctx context.Context) { p.run(ctx, cluster, started) })
	p.probes[cluster] = started
	return false, nil
}

func (p *prober) forget(cluster string) {
	p.mu.Lock()
	defer p.mu.Unlock()

	if running := p.probes[cluster]; running != nil {
		running.stop()
		delete(p.probes, cluster)
	}
}

func (p *prober) run(ctx context.Context, cluster string, probe *probe) {
	retry := firstRetry
	for {
		err := p.check(ctx, probe.target)
		if ctx.Err() != nil {
			return
		}

		p.mu.Lock()
		changed := !probe.known || fmt.Sprint(err) != fmt.Sprint(probe.err)
		probe.known, probe.err = true, err
		p.mu.Unlock()
		if changed {
			p.wake(cluster)
		}

		pause := p.interval
		if err == nil {
			retry = firstRetry
		} else {
			pause, retry = min(retry, p.interval), min(2*retry, p.interval)
		}
		if !sleep(ctx, pause) {
			return
		}
	}
}

// check connects afresh each time, so that a certificate that has changed or expired is noticed.
func (p *prober) check(ctx context.Context, target probeTarget) error {
	store, err := objectstore.New(target.Profile, target.Keys)
	if err != nil {
		return err
	}
	defer store.Close()

	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	return store.Probe(ctx)
}

// sleep waits for about the duration, and reports whether ctx is still live.
func sleep(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(wait.Jitter(duration, jitter)):
		return true
	}
}
