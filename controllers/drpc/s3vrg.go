package drpc

import (
	"context"
	"errors"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/drlatch/drlatch/api/view"
	"github.com/drlatch/drlatch/internal/background"
	"github.com/drlatch/drlatch/internal/objectstore"
	"github.com/drlatch/drlatch/internal/plan"
)

const (
	s3Readers = 32
	s3Timeout = 10 * time.Second
	// s3Grace is how long the other stores get once one has the VRG. The dead cluster's own store may never answer.
	s3Grace = time.Second
	// s3Repeat is how often the stores are asked again for as long as a DRPC needs their answer.
	s3Repeat = 30 * time.Second
)

// s3VRGQuery names a VRG, and the profiles of the stores to which its primary may have uploaded it.
type s3VRGQuery struct {
	vrg      client.ObjectKey
	profiles []string
}

// s3VRGJobs read each DRPC's VRG from S3 in the background.
type s3VRGJobs = background.Jobs[s3VRGQuery, plan.S3VRG]

func newS3VRGJobs(stores objectstore.Opener) *s3VRGJobs {
	return &s3VRGJobs{
		Limit: s3Readers, Repeat: s3Repeat, Priority: urgent,
		Attempt: func(ctx context.Context, query s3VRGQuery) (plan.S3VRG, error) {
			return readLatestS3VRG(ctx, stores, query.profiles, query.vrg), nil
		},
	}
}

// readLatestS3VRG asks every store at once, and returns the VRG that was uploaded last.
func readLatestS3VRG(ctx context.Context, stores objectstore.Opener, profiles []string, vrg client.ObjectKey) plan.S3VRG {
	ctx, cancel := context.WithTimeout(ctx, s3Timeout)
	defer cancel()

	answers := make(chan plan.S3VRG, len(profiles))
	for _, profile := range profiles {
		go func() { answers <- readS3VRG(ctx, stores, profile, vrg) }()
	}

	latest := plan.S3VRG{Read: true}
	if len(profiles) == 0 {
		latest.Presence = view.Absent
	}

	for range profiles {
		switch answer := <-answers; {
		case answer.VRG != nil && latest.VRG == nil:
			latest = answer

			time.AfterFunc(s3Grace, cancel)
		case answer.VRG != nil && latest.VRG.Status.LastUpdateTime.Before(&answer.VRG.Status.LastUpdateTime),
			latest.Presence == view.Unknown:
			latest = answer
		}
	}

	return latest
}

func readS3VRG(ctx context.Context, stores objectstore.Opener, profile string, key client.ObjectKey) plan.S3VRG {
	var vrg *ramen.VolumeReplicationGroup

	store, err := stores.Open(ctx, profile)
	if err == nil {
		defer store.Close()

		vrg, err = store.ReadVRG(ctx, key.Namespace, key.Name)
	}

	switch {
	case err == nil && vrg.Spec.ReplicationState == ramen.Primary:
		return plan.S3VRG{Read: true, Presence: view.Present, VRG: vrg}
	case err == nil || errors.Is(err, objectstore.ErrNotFound):
		return plan.S3VRG{Read: true, Presence: view.Absent}
	default:
		log.FromContext(ctx).Info("Could not read a VRG from S3", "vrg", key, "profile", profile, "cause", err.Error())

		return plan.S3VRG{Read: true}
	}
}
