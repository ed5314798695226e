package status

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drlatch/drlatch/internal/cli/console"
	"github.com/drlatch/drlatch/internal/feature"
	"github.com/drlatch/drlatch/internal/readiness"
)

func (o *options) clusters(ctx context.Context, s *console.Session) error {
	snapshot, err := readiness.Read(ctx, s.Client, "")
	if err != nil {
		return err
	}

	namespace, err := s.RamenNamespace(ctx)
	if err != nil {
		return err
	}

	sources, err := readiness.ReadSources(ctx, s.Client, namespace)
	if err != nil {
		return err
	}

	clusters := snapshot.Clusters(sources)

	err = s.Print(o.format, list[readiness.Cluster]{clusters}, func() {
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

// checkClusters names each cluster that could not take a failover.
func checkClusters(clusters []readiness.Cluster) error {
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

func clusterTree(cluster *readiness.Cluster) console.Node {
	title := clusterTitle(cluster.Name, cluster.Available)
	if !cluster.Validated {
		title.Words += ", not validated"
	}

	if cluster.Fence != "" {
		title.Words += ", " + string(cluster.Fence)
	}

	store := storeText(cluster.Store)
	store.Words = "Own store " + store.Words
	root := title.WithChildren(operatorNode(cluster.Operator), store.WithChildren())

	for i := range cluster.Profiles {
		root.Children = append(root.Children, profileNode(&cluster.Profiles[i]))
	}

	return root
}

func operatorNode(operator feature.Support) console.Node {
	style := console.Plain
	if len(operator.Missing) > 0 {
		style = console.Caution
	}

	return style.Sprintf("Operator %s", operator).WithChildren()
}

func profileNode(profile *readiness.Profile) console.Node {
	var users []string
	for _, policy := range profile.Policies {
		users = append(users, "policy "+policy)
	}

	if len(profile.VRGs) > 0 {
		users = append(users, console.Count(len(profile.VRGs), "VRG"))
	}

	if len(users) == 0 {
		return console.Plain.Sprintf("Profile %s: %s, needed by nothing", profile.Profile, profile.Delivery).WithChildren()
	}

	secret := styleOf(profile.SecretDelivery).Sprintf("secret %s: %s", profile.Secret, profile.SecretDelivery)
	if profile.Secret == "" {
		secret = console.Bad.Text("no secret: the hub's RamenConfig lacks this profile, or its s3SecretRef")
	} else if profile.SecretCarrier != "" {
		secret.Words += ", by " + profile.SecretCarrier
	}

	return styleOf(profile.Delivery).Sprintf("Profile %s: %s", profile.Profile, profile.Delivery).WithChildren(
		secret.WithChildren(),
		console.Plain.Sprintf("needed by %s", strings.Join(users, ", ")).WithChildren(),
	)
}

func styleOf(delivery readiness.Delivery) console.Style {
	if delivery.Done() {
		return console.Plain
	}

	return console.Bad
}
