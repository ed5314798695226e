package objectstore

import (
	"fmt"
	"net/http"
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
			if wrote || err != nil {
				t.Errorf("having seen ETag %q: wrote %t, error %v", seen.ETag, wrote, err)
			}
		}
		wantContents(t, target, map[string]string{app + "vrg": "fresh"})
	},
}

func TestFill(t *testing.T) { testFill(t, serve(t, standInS3())) }

func testFill(t *testing.T, endpoint string) {
	var buckets atomic.Int32
	for name, test := range fillTests {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bucket := func() *Store { return newBucket(t, endpoint, fmt.Sprint("bucket-", buckets.Add(1))) }
			test(t, bucket(), bucket(), bucket())
		})
	}
}

func TestFillResumesOnAStoreWithoutConditionalWrites(t *testing.T) {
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
