package main

import (
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/test/sandbox"
)

// shop is the application of config/samples. Its class starts out without native replication.
var shop = sandbox.App{Name: "shop", Class: sandbox.VolSyncClass}

const (
	// schemes prints each peerClass as class=replicationID, which is empty under VolSync.
	schemes      = `{range ..peerClasses[*]}{.storageClassName}={.replicationID} {end}`
	filesVolSync = "block=block-mirror files="
	filesNative  = "block=block-mirror files=files-mirror"
)

var changeScheme = kubectl("--context=east -n shop patch vrg shop --type=json",
	`-p=[{"op":"add","path":"/spec/async/peerClasses/1/replicationID","value":"files-mirror"}]`)

func vrgOn(cluster string) command {
	return kubectl("--context="+cluster+" -n shop get vrg shop", jsonPath("{.spec.replicationState} "+schemes))
}

func (t *tour) demo(ctx context.Context) {
	t.defaults(ctx)
	t.discovery(ctx)
	t.fanOut(ctx)
	t.protect(ctx)
	t.latch(ctx)
	t.failover(ctx)
	t.newScheme(ctx)
	t.tiers(ctx)
	t.quota(ctx)
	t.say(fmt.Sprintf("\nEvery outcome was as expected (%s). make sandbox keeps these clusters running for you.",
		time.Since(t.start).Round(time.Second)))
}

func (t *tour) defaults(ctx context.Context) {
	t.chapter("A DRCluster that names no S3 profile gets the default one")
	config := t.edited("ramenconfig.yaml",
		"https://s3.east.example.com", t.Cluster("east").S3.Endpoint, "https://s3.west.example.com", t.Cluster("west").S3.Endpoint)
	t.say("The RamenConfig is the sample, pointed at the sandbox's stores.")
	t.run(ctx, kubectl("apply -f config/samples/s3-secrets.yaml -f", config))
	t.run(ctx, kubectl("apply -f config/samples/drclusters.yaml"), "Warning:", "s3-east")
	t.await(ctx, kubectl("get drcluster east", jsonPath("{.spec.s3ProfileName}")), "s3-east")
}

func (t *tour) discovery(ctx context.Context) {
	t.chapter("A policy discovers how each StorageClass can be replicated")
	t.say(`On both clusters, class "block" replicates natively, and class "files" has only snapshots, so it needs VolSync.`)
	t.do(func() error {
		return sandbox.AddStorage(ctx, sandbox.NativeStorage(sandbox.NativeClass), t.Clusters...)
	})
	t.do(func() error { return sandbox.AddStorage(ctx, sandbox.VolSyncStorage(shop.Class), t.Clusters...) })
	t.run(ctx, kubectl("apply -f config/samples/drpolicy.yaml"))
	t.await(ctx, kubectl("get drpolicy regional", jsonPath(schemes)), filesVolSync)
}

func (t *tour) fanOut(ctx context.Context) {
	t.chapter("Each cluster gets the secrets that its policies need, and follows a rotation")
	t.await(ctx, kubectl("--context=west -n ramen-system get secrets -o=name"), "secret/s3-east\nsecret/s3-west")
	t.run(ctx, kubectl("-n ramen-system patch secret s3-east", `-p={"stringData":{"AWS_ACCESS_KEY_ID":"rotated"}}`))
	t.await(ctx, kubectl("--context=west -n ramen-system get secret s3-east", jsonPath("{.data.AWS_ACCESS_KEY_ID}")),
		base64.StdEncoding.EncodeToString([]byte("rotated")))
}

func (t *tour) protect(ctx context.Context) {
	t.chapter(`Protecting an application, whose PVC is on "files"`)
	t.run(ctx, kubectl("apply -f config/samples/placement.yaml -f config/samples/drpc.yaml"))
	t.do(func() error { return t.Hub.Create(ctx, shop.Workload()) })
	t.do(func() error { return t.AwaitPhase(ctx, shop, ramen.Deployed) })
	t.await(ctx, vrgOn("east"), "primary "+filesVolSync)
	t.await(ctx, vrgOn("west"), "secondary "+filesVolSync)
	t.run(ctx, drlatch("status -A"), "shop", "Deployed")
}

func (t *tour) latch(ctx context.Context) {
	t.chapter("The storage gains native replication, and the workload keeps its scheme")
	t.world(ctx, "native files")
	t.await(ctx, kubectl("get drpolicy regional", jsonPath(schemes)), filesNative)
	t.await(ctx, kubectl("-n shop get drpc shop", jsonPath(`{.status.conditions[?(@.type=="PeerClassesCurrent")].status}`)), "False")
	t.await(ctx, vrgOn("east"), "primary "+filesVolSync)
	t.say("Changing it by hand would void the protection, so even an administrator is refused:")
	t.refused(ctx, changeScheme, "files", "VolSync", "do-not-delete-pvc")
}

func (t *tour) failover(ctx context.Context) {
	t.chapter("East dies, its S3 store too. West recovers with the scheme that the data was copied by")
	t.world(ctx, "kill east")
	t.run(ctx, kubectl("-n shop patch drpc shop --type=merge", `-p={"spec":{"action":"Failover","failoverCluster":"west"}}`))
	t.await(ctx, kubectl("-n shop get drpc shop", jsonPath("{.status.phase}")), "FailedOver")
	t.await(ctx, vrgOn("west"), "primary "+filesVolSync)
	t.say("East comes back, and steps down.")
	t.world(ctx, "revive east")
	t.do(func() error { return t.AwaitPhase(ctx, shop, ramen.FailedOver) })
	t.await(ctx, vrgOn("east"), "secondary "+filesVolSync)
}

func (t *tour) newScheme(ctx context.Context) {
	t.chapter("Taking the new scheme safely: disable DR, keep the PVC, and enable it where the workload runs now")

	claim := kubectl("--context=west -n shop get pvc data", jsonPath("{.metadata.uid}"))

	var uid string

	t.do(func() (err error) {
		uid, err = t.execute(ctx, claim)

		return err
	})
	t.await(ctx, claim, uid)
	t.run(ctx, kubectl("-n shop annotate drpc shop drplacementcontrol.ramendr.openshift.io/do-not-delete-pvc=true"))
	t.run(ctx, kubectl("-n shop delete drpc shop --timeout=2m"))
	t.run(ctx, kubectl("apply -f", t.edited("drpc.yaml", "preferredCluster: east", "preferredCluster: west")))
	t.do(func() error { return t.AwaitPhase(ctx, shop, ramen.Deployed) })
	t.await(ctx, vrgOn("west"), "primary "+filesNative)
	t.await(ctx, claim, uid)
}

// report is where the demo leaves the evidence of its three-tier failover, in the checkout.
const report = "bin/demo-report.html"

func (t *tour) tiers(ctx context.Context) {
	t.chapter("A business of three tiers fails over in order, and is brought back")

	for _, line := range []string{"add db", "add api after db", "add web after api", "kill-store west", "revive-store west", "kill east"} {
		t.world(ctx, line)
	}

	t.run(ctx, drlatch("failover --all-from east --yes --timeout=2m"), "WAVE", "No protected application is left on east")
	t.await(ctx, kubectl("get drrecords -A", jsonPath(`{.items[?(@.spec.labels.business=="demo")].spec.drpc}`)), "api db web")
	t.run(ctx, kubectl("get drrecords -A"), "Failover", "CleanupPending", sandbox.Admin)
	t.do(func() error {
		history := drlatch("history -A -l business=demo -o html")
		t.show(history, "... saved in "+report)

		page, err := t.execute(ctx, history)
		path := filepath.Join(t.Root, report)

		return errors.Join(err, holds(page, []string{"3 of 3 met both objectives", "Other tiers"}),
			os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, []byte(page), 0o600))
	})
	t.world(ctx, "revive east")
	t.run(ctx, drlatch("failback --to east --yes --timeout=2m"), "3 applications arrived")
}

func (t *tour) quota(ctx context.Context) {
	t.chapter("On a Supervisor, snapshot usage follows the volumes, and a size that is unknown is flagged")

	usage := kubectl("--context=west -n tenant get storagepolicyusage gold-snapshot-usage",
		jsonPath(`{.status.quotaUsage.used} {.metadata.annotations.csi\.vsphere\.missing-snapshot-aggregated-capacity}`))
	t.run(ctx, kubectl("--context=west apply -f config/samples/quota.yaml"))
	t.await(ctx, usage, "10Mi")

	for _, change := range []struct{ field, want string }{
		{`"aggregatedsnapshotsize":"30Mi"`, "30Mi"},
		{`"aggregatedsnapshotsize":"25Mi"`, "25Mi"},
		{`"validaggregatedsnapshotsize":false`, "25Mi true"},
	} {
		t.run(ctx, kubectl("--context=west -n vmware-system-csi patch cnsvolumeinfo volume-1 --type=merge",
			`-p={"spec":{`+change.field+`}}`))
		t.await(ctx, usage, change.want)
	}
}
