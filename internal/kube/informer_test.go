package kube_test

import (
	"context"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/features"
	featurestesting "k8s.io/client-go/features/testing"
	"k8s.io/client-go/tools/cache"

	"github.com/drlatch/drlatch/internal/kube"
)

func TestTheFirstListIsOneThatTheAPIServerPages(t *testing.T) {
	featurestesting.SetFeatureDuringTest(t, features.WatchListClient, false)

	asked := make(chan metav1.ListOptions, 1)
	server := &cache.ListWatch{
		ListWithContextFunc: func(_ context.Context, options metav1.ListOptions) (runtime.Object, error) {
			asked <- options

			return &corev1.NamespaceList{}, nil
		},
		WatchFuncWithContext: func(context.Context, metav1.ListOptions) (watch.Interface, error) { return watch.NewFake(), nil },
	}

	go kube.NewInformer(server, &corev1.Namespace{}, 0, nil).RunWithContext(t.Context())

	if options := <-asked; options.Limit == 0 || options.ResourceVersion != "" {
		t.Errorf("listed with limit %d at version %q", options.Limit, options.ResourceVersion)
	}
}
