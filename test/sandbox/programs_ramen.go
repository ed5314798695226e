package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	ramen "github.com/ramendr/ramen/api/v1alpha1"
	corev1 "k8s.io/api/core/v1"
	configv1alpha1 "k8s.io/component-base/config/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// listenNowhere turns off Ramen's listeners, which default to every interface, and its leader election, which works
// only in a pod.
func listenNowhere(config *ramen.RamenConfig) *ramen.RamenConfig {
	config.Health.HealthProbeBindAddress, config.Metrics.BindAddress = "0", "0"
	config.LeaderElection = &configv1alpha1.LeaderElectionConfiguration{LeaderElect: new(false)}

	return config
}

// StartRamenHub runs Ramen's own hub operator until stop is called. It needs Options.Programs and SetUpDR. It takes
// no lease, so the caller must first stop drlatch's dr component.
func (s *Sandbox) StartRamenHub(ctx context.Context) (stop func(), err error) {
	if s.programs == nil {
		return nil, errors.New("the sandbox was started without the real programs")
	}

	p, err := s.Hub.startRamen(ctx, "dr-hub", "config/hub/default/k8s")
	if err != nil {
		return nil, err
	}

	return p.kill, nil
}

// startRamen runs Ramen in a role, with the ServiceAccount and RBAC of an overlay in its checkout.
func (c *Cluster) startRamen(ctx context.Context, role, overlay string) (*process, error) {
	s := c.sandbox

	name := "ramen-" + strings.Replace(role, "dr-hub", "hub", 1) + "-operator"
	if err := c.checkListeners(ctx, name+"-config"); err != nil {
		return nil, err
	}

	manifests, err := output(c.KubectlCommand(ctx,
		"kustomize", "--load-restrictor=LoadRestrictionsNone", filepath.Join(s.programs.RamenCheckout, overlay)))
	if err != nil {
		return nil, err
	}

	if err := c.grant(ctx, strings.NewReader(manifests)); err != nil {
		return nil, err
	}

	kubeconfig, err := c.kubeconfigOf(ctx, RamenNamespace, name)
	if err != nil {
		return nil, err
	}

	env := []string{"POD_NAMESPACE=" + RamenNamespace, "RAMEN_CONTROLLER_TYPE=" + role, "AWS_EC2_METADATA_DISABLED=true"}

	args := []string{"--kubeconfig=" + kubeconfig}

	// Up to 4.21, Ramen takes its role and its listeners from a file, which in a pod is its mounted ConfigMap.
	if strings.Contains(manifests, "--config=") {
		config := listenNowhere(RamenConfig())
		config.RamenControllerType = ramen.ControllerType(role)

		file := c.path(name + ".yaml")
		if err := os.WriteFile(file, []byte(HubConfigMap(config).Data["ramen_manager_config.yaml"]), 0o600); err != nil {
			return nil, err
		}

		args = append(args, "--config="+file)
	}

	const started = "Starting workers"

	before := (&process{logPath: s.host.logPath(c.Name + "-ramen")}).log()

	p, err := s.host.start(c.Name+"-ramen", slices.Concat(s.serverEnv, env), s.programs.Ramen, args...)
	if err != nil {
		return nil, err
	}

	return p, p.await(ctx, func(context.Context) error {
		if strings.Count(p.log(), started) == strings.Count(before, started) {
			return errors.New("no controller has started")
		}

		return nil
	})
}

// checkListeners refuses a config with which Ramen would listen beyond loopback.
func (c *Cluster) checkListeners(ctx context.Context, name string) error {
	var configMap corev1.ConfigMap
	if err := c.Get(ctx, client.ObjectKey{Namespace: RamenNamespace, Name: name}, &configMap); err != nil {
		return err
	}

	var config ramen.RamenConfig
	if err := yaml.Unmarshal([]byte(configMap.Data["ramen_manager_config.yaml"]), &config); err != nil {
		return err
	}

	if config.Health.HealthProbeBindAddress != "0" || config.Metrics.BindAddress != "0" {
		return fmt.Errorf(`ConfigMap %s must set health.healthProbeBindAddress and metrics.bindAddress to "0"`, name)
	}

	return nil
}
