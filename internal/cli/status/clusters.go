package status

import (
	"context"
	"errors"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/drlatch/drlatch/api/governance"
	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/hub"
	"github.com/drlatch/drlatch/internal/survey"
)

func (o *options) clusters(ctx context.Context, s *console.Session) error {
	surveyed, err := survey.Read(ctx, s.Client, "")
	if err != nil {
		return err
	}

	sources, err := o.readSources(ctx, s.Client)
	if err != nil {
		return err
	}

	clusters := surveyed.Clusters(sources)

	err = s.Print(o.format, list[survey.Cluster]{clusters}, func() {
		if len(clusters) == 0 {
			s.Linef("This hub has no DRCluster.")
		}

		for i := range clusters {
			s.Tree(clusterTree(&clusters[i]))
		}
	})
	if err != nil || !o.check {
		return err
	}

	return checkClusters(clusters)
}

func (o *options) readSources(ctx context.Context, c client.Client) (survey.Sources, error) {
	config, err := hub.Config(ctx, c, o.ramenNamespace)
	if apierrors.IsNotFound(err) {
		return survey.Sources{}, fmt.Errorf("%w: name Ramen's namespace with --ramen-namespace", err)
	} else if err != nil {
		return survey.Sources{}, err
	}

	var policies governance.PolicyList
	if err := c.List(ctx, &policies, client.InNamespace(o.ramenNamespace)); err != nil && !meta.IsNoMatchError(err) {
		return survey.Sources{}, err
	}

	return survey.Sources{Namespace: o.ramenNamespace, Config: config, Policies: policies.Items}, nil
}

// checkClusters names each cluster that could not take a failover.
func checkClusters(clusters []survey.Cluster) error {
	var faults []error

	for i := range clusters {
		if profile, lacks := clusters[i].Lacking(); lacks {
			faults = append(faults, fmt.Errorf("%s lacks S3 profile %q or its secret", clusters[i].Name, profile.Profile))
		} else if !clusters[i].Available {
			faults = append(faults, fmt.Errorf("%s is not available", clusters[i].Name))
		}
	}

	return errors.Join(faults...)
}

func clusterTree(cluster *survey.Cluster) console.Node {
	title := clusterTitle(cluster.Name, cluster.Available)
	if !cluster.Validated {
		title.Words += ", not validated"
	}

	if cluster.Fence != "" {
		title.Words += ", " + string(cluster.Fence)
	}

	store := storeText(cluster.Store)
	store.Words = "Own store " + store.Words
	root := title.Over(store.Over())

	for i := range cluster.Profiles {
		root.Children = append(root.Children, profileNode(&cluster.Profiles[i]))
	}

	return root
}

func profileNode(profile *survey.Profile) console.Node {
	var users []string
	for _, policy := range profile.Policies {
		users = append(users, "policy "+policy)
	}

	if len(profile.VRGs) > 0 {
		users = append(users, console.Count(len(profile.VRGs), "VRG"))
	}

	if len(users) == 0 {
		return console.Plain.Say("Profile %s: %s, needed by nothing", profile.Profile, profile.Delivery).Over()
	}

	secret := toneOf(profile.SecretDelivery).Say("secret %s: %s", profile.Secret, profile.SecretDelivery)
	if profile.Secret == "" {
		secret = console.Bad.Is("no secret: the hub's RamenConfig lacks this profile, or its s3SecretRef")
	} else if profile.SecretCarrier != "" {
		secret.Words += ", by " + profile.SecretCarrier
	}

	return toneOf(profile.Delivery).Say("Profile %s: %s", profile.Profile, profile.Delivery).Over(
		secret.Over(),
		console.Plain.Say("needed by %s", strings.Join(users, ", ")).Over(),
	)
}

func toneOf(delivery survey.Delivery) console.Tone {
	if delivery.Done() {
		return console.Plain
	}

	return console.Bad
}
