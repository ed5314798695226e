package sandbox

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/rest"
)

// ErrNoSeries is Metric's answer when nothing matches.
var ErrNoSeries = errors.New("no such series")

// Metrics scrapes the replica as Admin, and returns the text.
func (r *Replica) Metrics(ctx context.Context) (string, error) {
	// The endpoint's certificate is self-signed and lives only in the replica's memory.
	config := &rest.Config{BearerToken: r.operator.cluster.Config.BearerToken, TLSClientConfig: rest.TLSClientConfig{Insecure: true}}

	httpClient, err := rest.HTTPClientFor(config)
	if err != nil {
		return "", err
	}

	return fetch(ctx, httpClient, "https://"+r.MetricsAddress+"/metrics")
}

// Metric returns the sum of the series called name that have all the labels, each written as in `rule="x"`.
func (r *Replica) Metric(ctx context.Context, name string, labels ...string) (float64, error) {
	text, err := r.Metrics(ctx)
	if err != nil {
		return 0, err
	}

	return SumSeries(text, name, labels...)
}

// Metric is Replica.Metric, summed over the running replicas.
func (o *Operator) Metric(ctx context.Context, name string, labels ...string) (float64, error) {
	text, err := o.Metrics(ctx)
	if err != nil {
		return 0, err
	}

	return SumSeries(text, name, labels...)
}

// Metrics returns the running replicas' metrics, one after another.
func (o *Operator) Metrics(ctx context.Context) (string, error) {
	var all strings.Builder

	for _, replica := range o.Replicas() {
		text, err := replica.Metrics(ctx)
		if err != nil {
			return "", err
		}

		all.WriteString(text)
	}

	return all.String(), nil
}

// SumSeries is Metric for a text that was scraped already.
func SumSeries(text, name string, labels ...string) (float64, error) {
	sum, found := 0.0, false

	for line := range strings.Lines(text) {
		lacks := func(label string) bool {
			return !strings.Contains(line, "{"+label) && !strings.Contains(line, ","+label)
		}
		if !strings.HasPrefix(line, name+"{") && !strings.HasPrefix(line, name+" ") || slices.ContainsFunc(labels, lacks) {
			continue
		}

		value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndexByte(line, ' '):]), 64)
		if err != nil {
			return 0, err
		}

		sum, found = sum+value, true
	}

	if !found {
		return 0, fmt.Errorf("%s%v: %w", name, labels, ErrNoSeries)
	}

	return sum, nil
}
