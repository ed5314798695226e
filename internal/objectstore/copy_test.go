package objectstore

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/minio/minio-go/v7"
)

const app = "shop/web/"

func fill(t *testing.T, target *Store, sources ...*Store) int {
	t.Helper()
	held := list(t, target, app)

	listings := make([]Listing, len(sources))
	for i, source := range sources {
		listings[i] = list(t, source, app)
	}

	copied, err := Fill(t.Context(), held, listings)
	must(t, err)

	return copied
}

func wantContents(t *testing.T, store *Store, want map[string]string) {
	t.Helper()

	if diff := cmp.Diff(want, contents(t, store)); diff != "" {
		t.Errorf("bucket %s (-want +got):\n%s", store.bucket, diff)
	}
}

// nextSecond waits until the clock shows a later time to a store that counts in seconds.
func nextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// fillTests run against the stand-in and against a real server.
var fillTests = map[string]func(t *testing.T, old, peer, target *Store){
	"copies one application, once": func(t *testing.T, old, _, target *Store) {
		want := map[string]string{app + "pv/1": "one", app + "odd name+%/é": "two", app + "empty": ""}
		for key, content := range want {
			put(t, old, key, content)
		}

		put(t, old, "shop/web-2/pv/1", "another application")
		before := contents(t, old)

		if first, second := fill(t, target, old), fill(t, target, old); first != len(want) || second != 0 {
			t.Errorf("copied %d objects and then %d, want %d and 0", first, second, len(want))
		}

		wantContents(t, target, want)
		wantContents(t, old, before)
	},
	"pruning leaves what a source has, and other applications": func(t *testing.T, old, peer, target *Store) {
		held := map[string]string{app + "kept": "x", app + "deleted": "x", "shop/web-2/pv": "x"}
		for key, content := range held {
			put(t, target, key, content)
		}

		must(t, Prune(t.Context(), list(t, target, app), []Listing{list(t, old, app)}))
		wantContents(t, target, held)

		put(t, peer, app+"kept", "x")
		must(t, Prune(t.Context(), list(t, target, app), []Listing{list(t, peer, app)}, app+"deleted"))
		wantContents(t, target, held)

		must(t, Prune(t.Context(), list(t, target, app), []Listing{list(t, old, app), list(t, peer, app)}, app+"kept"))
		delete(held, app+"deleted")
		wantContents(t, target, held)
	},
	"pruning leaves the store's own Velero backups": func(t *testing.T, old, _, target *Store) {
		const backups = app + "kube-objects/1/velero/backups/shop--web--1----"

		put(t, old, backups+"old/velero-backup.json", "x")
		put(t, target, backups+"target/velero-backup.json", "x")

		must(t, Prune(t.Context(), list(t, target, app), []Listing{list(t, old, app)}))
		wantContents(t, target, map[string]string{backups + "target/velero-backup.json": "x"})
	},
	"the newest version wins": func(t *testing.T, old, peer, target *Store) {
		put(t, old, app+"newer-in-target", "stale")
		put(t, old, app+"newer-in-peer", "stale")
		put(t, target, app+"newer-in-old", "stale")
		nextSecond()
		put(t, target, app+"newer-in-target", "fresh")
		put(t, peer, app+"newer-in-peer", "fresh")
		put(t, old, app+"newer-in-old", "fresh")

		fill(t, target, old, peer)
		wantContents(t, target, map[string]string{
			app + "newer-in-target": "fresh", app + "newer-in-peer": "fresh", app + "newer-in-old": "fresh",
		})
	},
	"a second pass catches up": func(t *testing.T, old, _, target *Store) {
		put(t, old, app+"changed", "before")
		put(t, old, app+"deleted", "before")
		fill(t, target, old)

		put(t, old, app+"changed", "after")
		put(t, old, app+"added", "after")
		must(t, old.client.RemoveObject(t.Context(), old.bucket, app+"deleted", minio.RemoveObjectOptions{}))
		put(t, target, app+"not-our-copy", "kept")
		fill(t, target, old)
		wantContents(t, target, map[string]string{app + "changed": "after", app + "added": "after", app + "not-our-copy": "kept"})
	},
	"copies outlive a source that was emptied or is away": func(t *testing.T, old, peer, target *Store) {
		put(t, old, app+"only-copy", "kept")
		put(t, peer, app+"other", "kept")
		fill(t, target, old)
		must(t, old.client.RemoveObject(t.Context(), old.bucket, app+"only-copy", minio.RemoveObjectOptions{}))

		fill(t, target, old)
		fill(t, target, peer)
		wantContents(t, target, map[string]string{app + "only-copy": "kept", app + "other": "kept"})
	},
	"an upload after the listing is kept": func(t *testing.T, old, _, target *Store) {
		put(t, old, app+"vrg", "stale")
		held, source := list(t, target, app), list(t, old, app)
		put(t, target, app+"vrg", "fresh")

		_, err := Fill(t.Context(), held, []Listing{source})
		must(t, err)
		wantContents(t, target, map[string]string{app + "vrg": "fresh"})
	},
	"an upload just before the write is kept": func(t *testing.T, old, _, target *Store) {
		put(t, old, app+"vrg", "stale")
		put(t, target, app+"vrg", "fresh")

		for _, seen := range []minio.ObjectInfo{{}, {ETag: "0123456789abcdef0123456789abcdef"}} {
			wrote, err := target.copyFrom(t.Context(), old, list(t, old, app).objects[app+"vrg"], unchangedSince(seen))
			if wrote || !errors.Is(err, errConditionRefused) {
				t.Errorf("having seen ETag %q: wrote %t, error %v", seen.ETag, wrote, err)
			}
		}

		wantContents(t, target, map[string]string{app + "vrg": "fresh"})
	},
}

func TestFill(t *testing.T) { testFill(t, serve(t, standInS3())) }

func testFill(t *testing.T, endpoint string) {
	var buckets atomic.Int32

	bucket := func(t *testing.T) *Store { return newBucket(t, endpoint, fmt.Sprint("bucket-", buckets.Add(1))) }

	for name, test := range fillTests {
		t.Run(name, func(t *testing.T) {
			// All buckets are made before any test runs. SeaweedFS 4.18 can deadlock if one is made during another's first upload.
			old, peer, target := bucket(t), bucket(t), bucket(t)

			t.Parallel()
			test(t, old, peer, target)
		})
	}
}

func TestFillResumesOnAStoreWithoutConditionalWrites(t *testing.T) {
	t.Parallel()

	backend := standInS3()

	var writesLeft atomic.Int32

	endpoint := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("If-None-Match") != "":
			s3Error(http.StatusNotImplemented, "NotImplemented")(w, r)
		case r.Method == http.MethodPut && writesLeft.Add(-1) < 0:
			s3Error(http.StatusServiceUnavailable, "SlowDown")(w, r)
		default:
			backend.ServeHTTP(w, r)
		}
	}))

	old := newBucket(t, serve(t, standInS3()), "old")
	for _, key := range []string{"1", "2", "3"} {
		put(t, old, app+key, key)
	}

	writesLeft.Store(2) // The bucket, and one object.

	target := newBucket(t, endpoint, "new")

	_, err := Fill(t.Context(), list(t, target, app), []Listing{list(t, old, app)})
	wantFailure(t, err, StoreError)

	writesLeft.Store(2)

	if copied := fill(t, target, old); copied != 2 {
		t.Errorf("the second attempt copied %d objects, want the 2 that were left", copied)
	}

	wantContents(t, target, contents(t, old))
}

// misbehaving returns a bucket whose server passes to misbehave first, which reports whether it has answered the request.
func misbehaving(t *testing.T, bucket string, misbehave func(*Store, http.ResponseWriter, *http.Request) bool) (faulty, sound *Store) {
	t.Helper()

	backend := standInS3()
	sound = newBucket(t, serve(t, backend), bucket)
	endpoint := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !misbehave(sound, w, r) {
			backend.ServeHTTP(w, r)
		}
	}))

	return open(t, profileOf(endpoint, bucket), testKeys), sound
}

func TestFillTakesFromAnotherStoreWhatOneListsAndCannotReturn(t *testing.T) {
	for name, fail := range map[string]http.HandlerFunc{
		"an error": s3Error(http.StatusInternalServerError, "InternalError"),
		"a body that breaks off": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Last-Modified", time.Now().UTC().Format(http.TimeFormat))
			w.Header().Set("Content-Length", "100")
			fmt.Fprint(w, "half")
		},
	} {
		t.Run(name, func(t *testing.T) {
			var reads atomic.Int32

			broken, behindBroken := misbehaving(t, "old", func(_ *Store, w http.ResponseWriter, r *http.Request) bool {
				isRead := r.Method == http.MethodGet && strings.Contains(r.URL.Path, app)
				if isRead {
					reads.Add(1)
					fail(w, r)
				}

				return isRead
			})

			peer, target := newBucket(t, serve(t, standInS3()), "peer"), newBucket(t, serve(t, standInS3()), "new")
			for _, store := range []*Store{peer, behindBroken} {
				put(t, store, app+"1", "one")
				put(t, store, app+"2", "two")
			}

			fill(t, target, broken, peer)
			wantContents(t, target, contents(t, peer))

			if reads.Load() != 1 {
				t.Errorf("the broken store was read %d times, want once", reads.Load())
			}

			put(t, behindBroken, app+"3", "in no other store")

			_, err := Fill(t.Context(), list(t, target, app), []Listing{list(t, broken, app), list(t, peer, app)})
			if err == nil || !strings.Contains(err.Error(), `S3 profile "old"`) {
				t.Errorf("got %v for an object that cannot be copied, want an error that names its store", err)
			}
		})
	}
}

func TestFillGoesOnThroughAnOccasionalSlowDown(t *testing.T) {
	t.Parallel()

	var requests, refused atomic.Int32

	slowDown := func(_ *Store, w http.ResponseWriter, r *http.Request) bool {
		busy := requests.Add(1)%7 == 1
		if busy {
			refused.Add(1)
			s3Error(http.StatusServiceUnavailable, "SlowDown")(w, r)
		}

		return busy
	}
	old, behindOld := misbehaving(t, "old", slowDown)

	target, behindTarget := misbehaving(t, "new", slowDown)
	for i := range 20 {
		put(t, behindOld, fmt.Sprint(app, i), fmt.Sprint(i))
	}

	must(t, target.Probe(t.Context()))

	if copied := fill(t, target, old); copied != 20 || refused.Load() < 5 {
		t.Errorf("one attempt copied %d of 20 objects, through %d refusals", copied, refused.Load())
	}

	wantContents(t, behindTarget, contents(t, behindOld))
}

func TestFillTellsAnUploadFromAStoreThatRefusesAQuotedETag(t *testing.T) {
	for want, uploads := range map[string]bool{"changed": false, "uploaded just now": true} {
		old := newBucket(t, serve(t, standInS3()), "old")
		target, behindTarget := misbehaving(t, "new", func(backend *Store, w http.ResponseWriter, r *http.Request) bool {
			quoted := strings.HasPrefix(r.Header.Get("If-Match"), `"`)
			if quoted && uploads {
				put(t, backend, app+"vrg", want)
			}

			if quoted {
				s3Error(http.StatusPreconditionFailed, "PreconditionFailed")(w, r)
			}

			return quoted
		})
		put(t, old, app+"vrg", "first")
		fill(t, target, old)
		put(t, old, app+"vrg", "changed")
		fill(t, target, old)
		wantContents(t, behindTarget, map[string]string{app + "vrg": want})
	}
}
