package objectstore

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"slices"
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
	objects map[string]minio.ObjectInfo
}

// Len is the number of objects listed.
func (l Listing) Len() int { return len(l.objects) }

// Close closes the store that was listed.
func (l Listing) Close() { l.store.Close() }

// List returns every object under prefix. A missing bucket is an Error, never an empty listing.
func (s *Store) List(ctx context.Context, prefix string) (Listing, error) {
	listing := Listing{store: s, objects: map[string]minio.ObjectInfo{}}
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
// List the target before the sources: then nothing that the target shows can be newer than what they show.
func Fill(ctx context.Context, target Listing, sources []Listing) (int, error) {
	newest := map[string]Listing{}
	for _, source := range sources {
		for key, object := range source.objects {
			if best, ok := newest[key]; !ok || object.LastModified.After(best.objects[key].LastModified) {
				newest[key] = source
			}
		}
	}

	copied := 0
	for _, key := range slices.Sorted(maps.Keys(newest)) {
		wrote, err := target.take(ctx, newest[key], key)
		if err != nil {
			return copied, err
		}
		if wrote {
			copied++
		}
	}
	for key := range target.objects {
		if _, wanted := newest[key]; !wanted {
			if err := target.store.dropStaleCopy(ctx, key, sources); err != nil {
				return copied, err
			}
		}
	}
	return copied, nil
}

// take copies one object from source, unless the target has the same or a newer one.
func (l Listing) take(ctx context.Context, source Listing, key string) (bool, error) {
	original := source.objects[key]
	if held, ok := l.objects[key]; ok && held.ETag != "" && held.ETag == original.ETag {
		return false, nil
	}
	held, err := l.store.client.StatObject(ctx, l.store.bucket, key, minio.StatObjectOptions{})
	switch {
	case isMissingObject(err):
		held = minio.ObjectInfo{}
	case err != nil:
		return false, l.store.explain(err)
	case !supersedes(original, held, l.objects[key]):
		return false, nil
	}

	wrote, err := l.store.copyFrom(ctx, source.store, original, unchangedSince(held))
	if errors.Is(err, errNoConditionalWrites) {
		return l.store.copyFrom(ctx, source.store, original, minio.PutObjectOptions{})
	}
	return wrote, err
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

var errNoConditionalWrites = errors.New("the store has no conditional writes")

func (s *Store) copyFrom(ctx context.Context, source *Store, original minio.ObjectInfo, options minio.PutObjectOptions) (bool, error) {
	body, info, header, err := minio.Core{Client: source.client}.GetObject(ctx, source.bucket, original.Key, minio.GetObjectOptions{})
	if isMissingObject(err) {
		return false, nil // Deleted since it was listed.
	}
	if err != nil {
		return false, source.explain(err)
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

	_, err = s.client.PutObject(ctx, s.bucket, original.Key, body, info.Size, options)
	switch minio.ToErrorResponse(err).StatusCode {
	case http.StatusPreconditionFailed:
		return false, nil
	case http.StatusNotImplemented:
		return false, errNoConditionalWrites
	}
	return err == nil, s.explain(err)
}

// dropStaleCopy deletes a copy of ours whose original has since been deleted, or a failover would restore a volume
// that the application gave up. A source that lists nothing at all may have been lost, and proves nothing.
func (s *Store) dropStaleCopy(ctx context.Context, key string, sources []Listing) error {
	held, err := s.client.StatObject(ctx, s.bucket, key, minio.StatObjectOptions{})
	if isMissingObject(err) {
		return nil
	}
	if err != nil {
		return s.explain(err)
	}
	if !slices.ContainsFunc(sources, func(source Listing) bool {
		return source.Len() > 0 && url.QueryEscape(source.store.profile) == held.UserMetadata[metaSourceProfile]
	}) {
		return nil
	}
	return s.explain(s.client.RemoveObject(ctx, s.bucket, key, minio.RemoveObjectOptions{}))
}
