package kube

import (
	"errors"
	"slices"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// staleRetry is a backstop: the newer object's event usually comes first.
const staleRetry = time.Second

// Retry turns a reconcile's error into its result. Writes that only lost to newer ones are tried again without a word,
// but they never hide a real failure that is joined with them.
func Retry(err error) (reconcile.Result, error) {
	if OnlyStale(err) {
		return reconcile.Result{RequeueAfter: staleRetry}, nil
	}

	return reconcile.Result{}, err
}

// OnlyStale reports whether all that went wrong is that newer writes came first, which is nothing to report.
func OnlyStale(err error) bool {
	var joined interface{ Unwrap() []error }
	if errors.As(err, &joined) {
		return !slices.ContainsFunc(joined.Unwrap(), func(err error) bool { return !OnlyStale(err) })
	}

	return IsStaleWrite(err)
}
