package doctor

import (
	"context"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/wire"
	"github.com/drlatch/drlatch/internal/kube"
)

// marker is the fault in a probe. The guard quotes it, which tells its answer from anyone else's.
const marker = "drlatch-doctor"

// probe returns an object that the API server accepts and the guard refuses, or nil if neither kind is served.
// A sound object would prove nothing: these rules fail open.
func (e *examination) probe() (client.Object, error) {
	for _, probe := range []client.Object{
		&ramen.DRPolicy{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-"},
			Spec:       ramen.DRPolicySpec{SchedulingInterval: "5m", DRClusters: []string{marker, marker}},
		},
		&ramen.VolumeReplicationGroup{
			ObjectMeta: metav1.ObjectMeta{GenerateName: "probe-", Namespace: e.Namespace},
			Spec:       ramen.VolumeReplicationGroupSpec{ReplicationState: marker, S3Profiles: []string{wire.NoS3}},
		},
	} {
		if served, err := kube.Serves(e.Client, probe); served || err != nil {
			return probe, err
		}
	}

	return nil, nil
}

func (e *examination) dryRun(ctx context.Context) (finding, error) {
	probe, err := e.probe()
	if probe == nil || err != nil {
		return warned.because("there is no kind to try a write on"), err
	}

	var warnings strings.Builder

	config := rest.CopyConfig(e.Config)
	config.WarningHandler = rest.NewWarningWriter(&warnings, rest.WarningWriterOptions{})

	c, err := client.New(config, client.Options{Scheme: e.Client.Scheme(), Mapper: e.Client.RESTMapper()})
	if err != nil {
		return finding{}, err
	}

	switch err := c.Create(ctx, probe, client.DryRunAll); {
	case err != nil && strings.Contains(err.Error(), `drlatch.io" denied`) && strings.Contains(err.Error(), marker):
		return passed.because("a faulty dry-run write was refused"), nil
	case err != nil:
		return finding{}, err
	case strings.Contains(warnings.String(), marker):
		return warned.because("a faulty dry-run write was admitted with a warning").
			fix("To refuse such writes, start drlatch without --enforcement=warn.", ""), nil
	default:
		return failed.because("a faulty dry-run write was admitted: the API server does not reach the webhook").
			fix("Mend any failure above. Then check that the API server may connect to drlatch's pods, and read their log:", e.logs()), nil
	}
}
