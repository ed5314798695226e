package sandbox

import (
	"context"
	"io"
)

// startControllerManagers runs kube-controller-manager on every cluster, so that owner references collect, namespaces
// finish deleting and PVCs bind. Each controller acts as its own ServiceAccount, as in a real cluster.
func (s *Sandbox) startControllerManagers(ctx context.Context, progress io.Writer) error {
	path, err := controllerManagerPath(ctx, s.Assets, progress)
	if err != nil {
		return err
	}

	for _, c := range append([]*Cluster{s.Hub}, s.Clusters...) {
		controllers := "garbagecollector,namespace,clusterrole-aggregation"
		if c != s.Hub {
			controllers += ",persistentvolume-binder,pvc-protection,pv-protection"
		}

		p, err := s.host.start(c.Name+"-controller-manager", s.serverEnv, path,
			"--kubeconfig="+c.Kubeconfig, "--secure-port=0", "--leader-elect=false", "--controllers="+controllers,
			"--use-service-account-credentials", "--kube-api-qps=200", "--kube-api-burst=400", "--pvclaimbinder-sync-period=2s",
			"--flex-volume-plugin-dir="+c.path("flexvolume"))
		if err != nil {
			return err
		}

		s.supervise(p)
	}

	return nil
}
