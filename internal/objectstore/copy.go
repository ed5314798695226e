package objectstore

import (
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/minio/minio-go/v7"
)

// A copy records where it came from. Its own modification time says when it was copied, which can be later than
// the next change to its original.
const (
	metaSourceProfile  = "Drlatch-Source-Profile"
	metaSourceModified = "Drlatch-Source-Modified"
)

// Listing is what one store held under a prefix.
type Listing struct {
	store   *Store
	prefix  string
	objects map[string]minio.ObjectInfo
}

// Len is the number of objects listed.
func (l Listing) Len() int { return len(l.objects) }

// Holding returns those of the keys that were listed.
func (l Listing) Holding(keys []string) []string {
	return slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !l.has(key) })
}

func (l Listing) has(key string) bool { return l.objects[key].Key != "" }

// Close closes the store that was listed.
func (l Listing) Close() { l.store.Close() }

// List returns every object under prefix. A missing bucket is an Error, never an empty listing.
func (s *Store) List(ctx context.Context, prefix string) (listing Listing, err error) {
	err = retryWhileBusy(func() error {
		listing, err = s.list(ctx, prefix)

		return err
	})

	return listing, err
}

func (s *Store) list(ctx context.Context, prefix string) (Listing, error) {
	listing := Listing{store: s, prefix: prefix, objects: map[string]minio.ObjectInfo{}}
	for object := range s.client.ListObjectsIter(ctx, s.bucket, minio.ListObjectsOptions{Prefix: prefix, Recursive: true}) {
		if object.Err != nil {
			return Listing{}, s.explain(object.Err)
		}

		listing.objects[object.Key] = object
	}

	if err := ctx.Err(); err != nil {
		return Listing{}, s.explain(err)
	}

	if listing.Len() == 0 {
		return listing, s.confirmEmpty(ctx)
	}

	return listing, nil
}

// Fill brings the store behind target up to date with the newest version of each object in sources, and returns
// how many objects it wrote. It never writes over a newer object, and never writes to a source. It can be run again
// at any point, and then copies only what is still missing.
//
// List the target before the sources: then nothing that the target shows can be newer than what they show. As with Prune,
// nothing is deleted if the sources lack one of the needed keys.
func Fill(ctx context.Context, target Listing, sources []Listing, needed ...string) (int, error) {
	holders := map[string][]Listing{}

	for _, source := range sources {
		for key := range source.objects {
			holders[key] = append(holders[key], source)
		}
	}

	copied, unreadable := 0, map[*Store]bool{}
	for _, key := range slices.Sorted(maps.Keys(holders)) {
		wrote, err := target.takeNewest(ctx, holders[key], key, unreadable)
		if err != nil {
			return copied, err
		}

		if wrote {
			copied++
		}
	}

	if Lacks(sources, needed...) {
		return copied, nil
	}

	for key := range target.objects {
		if len(holders[key]) == 0 {
			if err := retryWhileBusy(func() error { return target.store.dropStaleCopy(ctx, key, sources) }); err != nil {
				return copied, err
			}
		}
	}

	return copied, nil
}

// Prune deletes from the target what none of the sources has, or a failover would restore a volume that the application
// has given up. Sources that are empty, or lack one of the needed keys, may have been wiped: then it deletes nothing.
//
// Velero's backups stay. Each is named after its store's profile, so no source has the only one that the target can restore.
func Prune(ctx context.Context, target Listing, sources []Listing, needed ...string) error {
	if !slices.ContainsFunc(sources, func(source Listing) bool { return source.Len() > 0 }) || Lacks(sources, needed...) {
		return nil
	}

	for key := range target.objects {
		if !Lacks(sources, key) || strings.HasPrefix(key, target.prefix+capturesFolder) {
			continue
		}

		store := target.store

		err := retryWhileBusy(func() error {
			return store.explain(store.client.RemoveObject(ctx, store.bucket, key, minio.RemoveObjectOptions{}))
		})
		if err != nil {
			return err
		}

		delete(target.objects, key)
	}

	return nil
}

// Lacks reports whether one of the keys is in none of the listings.
func Lacks(listings []Listing, keys ...string) bool {
	return slices.ContainsFunc(keys, func(key string) bool {
		return !slices.ContainsFunc(listings, func(listing Listing) bool { return listing.has(key) })
	})
}

// readError is a failure of the store that an object is copied from.
type readError struct{ error }

func (e readError) Unwrap() error { return e.error }

// takeNewest copies an object from the newest of its holders that can be read. A store that lists its objects and cannot
// return them is added to unreadable, and from then on is asked only for what no other store holds.
func (l Listing) takeNewest(ctx context.Context, holders []Listing, key string, unreadable map[*Store]bool) (wrote bool, err error) {
	if readable := slices.DeleteFunc(slices.Clone(holders), func(h Listing) bool { return unreadable[h.store] }); len(readable) > 0 {
		holders = readable
	}

	slices.SortStableFunc(holders, func(a, b Listing) int { return b.objects[key].LastModified.Compare(a.objects[key].LastModified) })

	for _, source := range holders {
		err = retryWhileBusy(func() error {
			wrote, err = l.take(ctx, source, key)

			return err
		})
		if _, ofSource := errors.AsType[readError](err); !ofSource {
			break
		}

		unreadable[source.store] = true
	}

	return wrote, err
}

// take copies one object from source, unless the target has the same or a newer one.
func (l Listing) take(ctx context.Context, source Listing, key string) (bool, error) {
	original := source.objects[key]
	if held, ok := l.objects[key]; ok && held.ETag != "" && held.ETag == original.ETag {
		return false, nil
	}

	held, err := l.store.stat(ctx, key)
	if err != nil || held.Key != "" && !supersedes(original, held, l.objects[key]) {
		return false, err
	}

	wrote, err := l.store.copyFrom(ctx, source.store, original, unchangedSince(held))
	if !errors.Is(err, errConditionRefused) {
		return wrote, err
	}

	// Either the dr-cluster operator has just uploaded the object, or the store has no conditional writes that we can use.
	// Ceph, for one, takes the quotes around an ETag for a part of it.
	if now, err := l.store.stat(ctx, key); err != nil || now.ETag != held.ETag {
		return false, err
	}

	return l.store.copyFrom(ctx, source.store, original, minio.PutObjectOptions{})
}

// stat returns the zero value for an object that does not exist.
func (s *Store) stat(ctx context.Context, key string) (minio.ObjectInfo, error) {
	info, err := s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
	if isMissingObject(err) {
		return minio.ObjectInfo{}, nil
	}

	return info, s.explain(err)
}

// supersedes reports whether original is newer than the object that the target holds. A listing may give times to
// the millisecond where a HEAD request gives seconds, so the later of the two counts.
func supersedes(original, held, listed minio.ObjectInfo) bool {
	if modified, err := time.Parse(time.RFC3339Nano, held.UserMetadata[metaSourceModified]); err == nil {
		// The original can change twice within the store's resolution of time, so a tie is copied again.
		return !original.LastModified.Before(modified)
	}

	return held.ETag == listed.ETag &&
		original.LastModified.After(held.LastModified) && original.LastModified.After(listed.LastModified)
}

// unchangedSince makes a write fail if the dr-cluster operator has uploaded the object since we looked.
func unchangedSince(held minio.ObjectInfo) minio.PutObjectOptions {
	var options minio.PutObjectOptions
	if held.ETag == "" {
		options.SetMatchETagExcept("*")
	} else {
		options.SetMatchETag(held.ETag)
	}

	return options
}

var errConditionRefused = errors.New("the store refused a write as if its condition had failed")

// sourceBody remembers a failure to read, which the client reports as a failure of the upload.
type sourceBody struct {
	io.Reader

	failed atomic.Bool
}

func (b *sourceBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		b.failed.Store(true)
	}

	return n, err
}

func (s *Store) copyFrom(ctx context.Context, source *Store, original minio.ObjectInfo, options minio.PutObjectOptions) (bool, error) {
	body, info, header, err := minio.Core{Client: source.client}.GetObject(ctx, source.bucket, original.Key, minio.GetObjectOptions{})
	if isMissingObject(err) {
		return false, nil // Deleted since it was listed.
	}

	if err != nil {
		return false, readError{source.explain(err)}
	}

	defer func() { _ = body.Close() }()

	options.ContentType = info.ContentType
	options.ContentEncoding = header.Get("Content-Encoding")
	options.DisableMultipart = true // One streamed request: nothing is buffered, and its condition holds for all of it.
	options.DisableContentSha256 = true
	options.UserMetadata = map[string]string{}
	maps.Copy(options.UserMetadata, info.UserMetadata)
	options.UserMetadata[metaSourceProfile] = url.QueryEscape(source.profile)
	options.UserMetadata[metaSourceModified] = original.LastModified.UTC().Format(time.RFC3339Nano)

	content := &sourceBody{Reader: body}

	_, err = s.client.PutObject(ctx, s.bucket, original.Key, content, info.Size, options)
	switch status := minio.ToErrorResponse(err).StatusCode; {
	case err != nil && content.failed.Load():
		return false, readError{source.explain(err)}
	case status == http.StatusPreconditionFailed, status == http.StatusNotImplemented:
		return false, errConditionRefused
	}

	return err == nil, s.explain(err)
}

// dropStaleCopy deletes a copy of ours whose original has since been deleted, or a failover would restore a volume
// that the application gave up. A source that lists nothing at all may have been lost, and proves nothing.
func (s *Store) dropStaleCopy(ctx context.Context, key string, sources []Listing) error {
	held, err := s.stat(ctx, key)
	if err != nil || held.Key == "" {
		return err
	}

	if !slices.ContainsFunc(sources, func(source Listing) bool {
		return source.Len() > 0 && url.QueryEscape(source.store.profile) == held.UserMetadata[metaSourceProfile]
	}) {
		return nil
	}

	return s.explain(s.client.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{}))
}
