package sandbox

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"

	"k8s.io/client-go/rest"
)

// Replica is one process of the real binary, standing where a pod of the Deployment would.
type Replica struct {
	// Where it listens, as host:port.
	WebhookAddress, MetricsAddress, ProbeAddress string

	operator *Operator
	process  *process
	ready    atomic.Bool
}

// AddReplica starts one more replica, with args on top of the Operator's, and waits until it is ready.
// If it exits instead, the error holds the end of its log.
func (o *Operator) AddReplica(ctx context.Context, args ...string) (*Replica, error) {
	host := o.cluster.sandbox.host

	r := &Replica{operator: o}
	for _, address := range []*string{&r.WebhookAddress, &r.MetricsAddress, &r.ProbeAddress} {
		var err error

		*address, err = host.address(ctx)
		if err != nil {
			return nil, err
		}
	}

	dir, err := os.MkdirTemp(o.dir, "")
	if err != nil {
		return nil, err
	}

	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := o.writeKubeconfig(ctx, kubeconfig); err != nil {
		return nil, err
	}

	local := []string{
		"--kubeconfig=" + kubeconfig,
		"--metrics-bind-address=" + r.MetricsAddress,
		"--health-probe-bind-address=" + r.ProbeAddress,
		"--webhook-bind-address=" + r.WebhookAddress,
	}
	if !o.servesWebhooks() {
		local = local[:len(local)-1]
	}

	name := o.cluster.Name + "-drlatch-" + filepath.Base(dir)

	r.process, err = host.start(name, o.environment(), o.Binary, overrideFlags(o.mounted(o.container().Args), local, o.Args, args)...)
	if err != nil {
		return nil, err
	}

	o.mu.Lock()
	o.replicas = append(o.replicas, r)
	o.mu.Unlock()

	probe := "http://" + r.ProbeAddress + o.container().ReadinessProbe.HTTPGet.Path
	if err := r.process.await(ctx, answers(http.DefaultClient, probe)); err != nil {
		r.Kill()

		return nil, err
	}

	r.ready.Store(true)

	return r, nil
}

// mounted moves the mount paths in NAME=value settings to where mountVolumes put them.
func (o *Operator) mounted(settings []string) []string {
	settings = slices.Clone(settings)
	for _, mount := range o.container().VolumeMounts {
		for i := range settings {
			settings[i] = strings.Replace(settings[i], "="+mount.MountPath, "="+filepath.Join(o.dir, mount.MountPath), 1)
		}
	}

	return settings
}

func (o *Operator) environment() []string {
	env := make([]string, 0, len(o.container().Env))
	for _, variable := range o.container().Env {
		env = append(env, variable.Name+"="+variable.Value)
	}

	return append(o.mounted(env), o.Env...)
}

// overrideFlags lets each layer replace the flags of those before it. Appending would not do: list flags add up.
func overrideFlags(args []string, layers ...[]string) []string {
	name := func(arg string) string {
		name, _, _ := strings.Cut(arg, "=")

		return name
	}
	for _, layer := range layers {
		kept := slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
			return slices.ContainsFunc(layer, func(flag string) bool { return name(flag) == name(arg) })
		})
		args = slices.Concat(kept, layer)
	}

	return args
}

// writeKubeconfig gives a replica what a pod would get: a real token of the Deployment's ServiceAccount.
func (o *Operator) writeKubeconfig(ctx context.Context, path string) error {
	token, err := o.cluster.token(ctx, o.namespace, o.pod.ServiceAccountName)
	if err != nil {
		return err
	}

	config := rest.CopyConfig(o.cluster.Config)
	if o.Proxy != nil {
		config, err = o.cluster.Proxy(o.Proxy)
		if err != nil {
			return err
		}
	}

	config.BearerToken = token

	return writeKubeconfig(path, o.cluster.Name, config)
}

// PID returns the replica's process ID.
func (r *Replica) PID() int { return r.process.cmd.Process.Pid }

// Log returns all that the replica has logged.
func (r *Replica) Log() string { return r.process.log() }

// Running reports whether the process is still there.
func (r *Replica) Running() bool { return r.process.running() }

// Kill ends the replica without warning.
func (r *Replica) Kill() { r.process.kill() }

// Stop ends the replica as a pod ends: out of the Service first, then SIGTERM. An unclean exit is an error.
func (r *Replica) Stop(ctx context.Context) error {
	if !r.ready.Swap(false) || !r.Running() {
		return nil
	}

	if err := r.process.cmd.Process.Signal(syscall.SIGTERM); err != nil {
		return err
	}

	ctx, cancel := context.WithTimeout(ctx, waitTimeout)
	defer cancel()

	select {
	case <-r.process.exited:
	case <-ctx.Done():
		r.Kill()
	}

	if state := r.process.cmd.ProcessState; !state.Success() {
		return fmt.Errorf("%s did not stop cleanly: %s\n%s", r.process.name, state, lastLines(r.Log(), 20))
	}

	return nil
}
