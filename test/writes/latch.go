package writes

import (
	"slices"

	"github.com/drlatch/drlatch/api/wire"
)

// Edit is a write to a VRG, live or in its work.
type Edit struct {
	Name string
	// Before patches VRG() into the old object, and Change patches that into the new one.
	Before, Change []string
	// ByOrchestrator is false for an ordinary user's write.
	ByOrchestrator bool
	// Refused and Warned name the one rule that must do so. An edit with no Refused must pass with the webhook dead.
	Refused, Warned string
}

// Objects returns the VRG before and after the edit, and who writes it.
func (e Edit) Objects(inWork bool) (before, after Object, user string) {
	before = VRG(e.Before...)
	after = before.With(e.Change...)
	user = User

	if e.ByOrchestrator {
		user = map[bool]string{true: Hub, false: Agent}[inWork]
	}

	if inWork {
		return Work(before), Work(after), user
	}

	return before, after, user
}

// Patches to a VRG.
const (
	Demote  = "spec: {replicationState: secondary}"
	Promote = "spec: {replicationState: primary}"
	Disable = "spec: {volSync: {disabled: true}}"
	// Delivered makes a VRG one that OCM's work agent has applied.
	Delivered  = "metadata: {ownerReferences: [{apiVersion: work.open-cluster-management.io/v1, kind: AppliedManifestWork, name: a, uid: a}]}"
	NoAsync    = "spec: {async: null}"
	noList     = "spec: {async: {peerClasses: null}}"
	withRDSpec = "spec: {volSync: {rdSpec: [{protectedPVC: {name: data}}]}}"
	// Protecting is the status of a VRG with a native PVC on "fast" and a VolSync one on "files".
	Protecting = `status: {protectedPVCs: [{name: db, storageClassName: fast},
  {name: docs, storageClassName: files, protectedByVolSync: true}]}`

	changed, dropped, switched, contradicts = "scheme-changed", "entry-dropped", "mechanism-switched", "first-list-contradicts"
)

// The two edits that the latch exists for.
var (
	Force = Annotate(wire.AnnotationUseVolSync, wire.True)
	Flip  = Async(FastNative, FilesNative)
)

var (
	unforce     = Annotate(wire.AnnotationUseVolSync, "")
	allowGroups = Annotate(wire.AnnotationConsistencyGroups, wire.True)
	grouped     = Async(Entry(FastNative, "grouping: true"), FilesVolSync)
	offloaded   = Entry(FastVolSync, "offloaded: true, grouping: true, groupreplicationID: g1")
	newClass    = "{storageClassName: new, replicationID: r3}"
	metro       = []string{NoAsync, Sync(FastVolSync)}
)

func of(patches ...string) []string { return patches }

// Edits returns the latch's table, and the writes of upstream's hub and OCM's agent.
func Edits() []Edit {
	upstream := slices.Concat(refreshes(), actions())
	for i := range upstream {
		upstream[i].Name, upstream[i].ByOrchestrator = "upstream: "+upstream[i].Name, true
	}

	return slices.Concat(refusedEdits(), admittedEdits(), upstream)
}

func refusedEdits() []Edit {
	return []Edit{
		{Name: "VolSync to native", Change: of(Flip), Refused: changed},
		{Name: "native to VolSync", Change: of(Async(FastVolSync, FilesVolSync)), Refused: changed},
		{Name: "an emptied replicationID", Change: of(Async(Entry(FastNative, "replicationID: ''"), FilesVolSync)), Refused: changed},
		{Name: "offloaded", Change: of(Async(Entry(FastNative, "offloaded: true"), FilesVolSync)), Refused: changed},
		{Name: "global", Change: of(Async(Entry(FastNative, "global: true"), FilesVolSync)), Refused: changed},
		{Name: "grouping by a user", Before: of(allowGroups), Change: of(grouped), Refused: changed},
		{Name: "grouping without the annotation", Change: of(grouped), ByOrchestrator: true, Refused: changed},
		{Name: "ungrouping", Before: of(allowGroups, grouped), Change: of(Async(FastNative, FilesVolSync)), ByOrchestrator: true,
			Refused: changed},
		{Name: "a second entry, last", Change: of(Async(FastNative, FilesVolSync, FilesNative)), Refused: changed},
		{Name: "a second entry, first", Change: of(Async(FilesNative, FastNative, FilesVolSync)), Refused: changed},
		{Name: "a second entry, in the sync block", Change: of(Sync(FastVolSync)), Refused: changed},
		{Name: "reordering rivals", Before: of(Async(FastNative, FastVolSync)), Change: of(Async(FastVolSync, FastNative)), Refused: changed},
		{Name: "a sync entry", Before: metro, Change: of(Sync(Entry(FastVolSync, "grouping: true"))), Refused: changed},
		{Name: "an empty async block over sync", Before: metro, Change: of(Async()), Refused: changed},
		{Name: "a flip with a role change", Change: of(Flip, Demote), Refused: changed},
		{Name: "a flip on a secondary", Before: of(Demote), Change: of(Flip), Refused: changed},
		{Name: "a flip on a steady primary", Change: of(Flip), ByOrchestrator: true, Refused: changed},
		{Name: "dropping an entry", Change: of(Async(FastNative)), Refused: dropped},
		{Name: "renaming an entry", Change: of(Async(FastNative, newClass)), Refused: dropped},
		{Name: "dropping the list", Change: of(noList), Refused: dropped},
		{Name: "dropping the async block", Change: of(NoAsync), Refused: dropped},
		{Name: "dropping an empty block", Before: of(noList), Change: of(NoAsync), Refused: dropped},
		{Name: "dropping the sync block", Before: metro, Change: of("spec: {sync: null}"), Refused: dropped},
		{Name: "forcing VolSync", Before: of(unforce), Change: of(Force), Refused: switched},
		{Name: "no longer forcing VolSync", Before: of(Force), Change: of("metadata: {annotations: null}"), Refused: switched},
		{Name: "disabling VolSync", Change: of(Disable), Refused: switched},
		{Name: "disabling forced VolSync", Before: of(Force, Async(FastNative)), Change: of(Disable), Refused: switched},
		{Name: "forcing VolSync with no list", Before: of(noList, Protecting), Change: of(Force), Refused: switched},
		{Name: "disabling VolSync with no list", Before: of(noList, Protecting), Change: of(Disable), Refused: switched},
		{Name: "a first list, native for VolSync", Before: of(noList, Protecting), Change: of(Flip), Refused: contradicts},
		{Name: "a first list, VolSync for native", Before: of(noList, Protecting), Change: of(Async(FastVolSync, FilesVolSync)),
			Refused: contradicts},
	}
}

func admittedEdits() []Edit {
	return []Edit{
		{Name: "a new class", Change: of(Async(newClass, FastNative, FilesVolSync))},
		{Name: "reordering", Change: of(Async(FilesVolSync, FastNative))},
		{Name: "new identifiers", Change: of(Async(
			Entry(FastNative, "replicationID: r9, groupreplicationID: g9, storageID: [a, b], clusterIDs: [c, d]"), FilesVolSync))},
		{Name: "flags spelt out", Change: of(Async(FastNative, Entry(FilesVolSync, "replicationID: '', grouping: false, global: false")))},
		{Name: "a second entry with the same scheme", Change: of(Async(FastNative, FilesVolSync, FastNative))},
		{Name: "the role", Change: of(Demote, "spec: {action: Failover}")},
		{Name: "the role, with rival entries", Before: of(Async(FastNative, FastVolSync)), Change: of(Demote)},
		{Name: "the interval", Change: of("spec: {async: {schedulingInterval: 1h}}")},
		{Name: "S3 profiles", Change: of("spec: {s3Profiles: [NoS3, NoS3]}")},
		{Name: "metadata", Change: of("metadata: {labels: {team: a}}")},
		{Name: "removing a finalizer", Before: of("metadata: {finalizers: [" + wire.FinalizerVRG + "]}"),
			Change: of("metadata: {finalizers: null}")},
		{Name: "an unset annotation arrives", Change: of(unforce)},
		{Name: "the annotation says false", Before: of(unforce), Change: of(Annotate(wire.AnnotationUseVolSync, "false"))},
		{Name: "forcing VolSync where it changes nothing", Before: of(Async(offloaded, FilesVolSync)), Change: of(Force)},
		{Name: "the switches under Metro", Before: metro, Change: of(Force, Disable)},
		{Name: "disabling unused VolSync", Before: of(Async(FastNative)), Change: of(Disable)},
		{Name: "enabling VolSync", Before: of(Disable), Change: of("spec: {volSync: {disabled: false}}")},
		{Name: "a first block", Before: of(NoAsync), Change: of(Flip)},
		{Name: "a first list, with no PVCs", Before: of(noList), Change: of(Flip)},
		{Name: "a first list that agrees", Before: of(noList, Protecting), Change: of(Async(offloaded, FilesVolSync))},
		{Name: "a first list that lacks a class", Before: of(noList, Protecting), Change: of(Async(FastNative)), Warned: "first-list-incomplete"},
		{Name: "a new class, listed two ways", Before: of(Async(FastNative)), Change: of(Async(FastNative, FilesNative, FilesVolSync)),
			Warned: "scheme-ambiguous"},
	}
}

// refreshes are what upstream's hub does to a VRG outside an action.
func refreshes() []Edit {
	return []Edit{
		{Name: "a write that changes nothing"},
		{Name: "appends a class in use", Change: of(Async(FastNative, FilesVolSync, newClass))},
		{Name: "appends a class under new clusterIDs", Change: of(Async(FastNative, FilesVolSync, Entry(FastNative, "clusterIDs: [e, x]")))},
		{Name: "fills an empty list", Before: of(noList, Protecting), Change: of(Async(FastNative, FilesVolSync))},
		{Name: "fills an empty list with another mechanism", Before: of(noList, Protecting), Change: of(Flip), Refused: contradicts},
		{Name: "refreshes identifiers", Before: of(Async(Entry(FastNative, "groupreplicationID: g1"))),
			Change: of(Async(Entry(FastNative, "replicationID: r9, storageID: [w1, e1], clusterIDs: [w, e]")))},
		{Name: "turns grouping on", Change: of(allowGroups, grouped)},
		{Name: "removes the grouping annotation", Before: of(allowGroups, grouped), Change: of(Annotate(wire.AnnotationConsistencyGroups, ""))},
		{Name: "rebuilds a secondary", Before: of(Demote), Change: of(Flip), Warned: changed},
		{Name: "rebuilds a secondary with fewer classes", Before: of(Demote), Change: of(Async(FastNative)), Warned: dropped},
		{Name: "rebuilds a secondary as Metro", Before: of(Demote), Change: metro, Warned: dropped},
		{Name: "rebuilds a secondary with the switches", Before: of(Demote), Change: of(Force, Disable), Warned: switched},
		{Name: "adds a sync block", Change: of(Sync(FastVolSync)), Warned: changed},
		{Name: "adds an async block", Before: metro, Change: of(Async(FastNative)), Refused: changed},
		{Name: "copies the use-volsync annotation", Change: of(Force), Refused: switched},
		{Name: "disables VolSync under a class", Change: of(Disable), Refused: switched},
		{Name: "adopts", Change: of(Annotate(wire.AnnotationDRPCUID, "new"), Annotate(wire.AnnotationDestinationCluster, "east"))},
		{Name: "keeps the PVCs", Change: of(Annotate(wire.AnnotationDoNotDeletePVC, wire.True))},
		{Name: "sets rdSpec", Before: of(Demote), Change: of(withRDSpec)},
		{Name: "rewrites the other fields", Change: of(`spec: {s3Profiles: [], protectedNamespaces: [a],
  kubeObjectProtection: {captureInterval: 5m0s},
  staticIPTranslationSpec: {}, async: {schedulingInterval: 1m, replicationClassSelector: {matchLabels: {a: b}}},
  volSync: {moverConfig: [{pvcName: a, pvcNamespace: b}], rsSpec: [{protectedPVC: {name: a}}]}}`)},
	}
}

// actions are each step of a failover and a relocation: alone, and with the list replaced as when a view has failed.
func actions() []Edit {
	const failover, relocate = "spec: {action: Failover}", "spec: {action: Relocate}"

	const prepare, run = "spec: {prepareForFinalSync: true}", "spec: {prepareForFinalSync: null, runFinalSync: true}"

	var edits []Edit

	for _, step := range []Edit{
		{Name: "promotes", Before: of(Demote, withRDSpec), Change: of(Promote, failover)},
		{Name: "promotes for a dry run", Before: of(Demote), Change: of(Promote, failover, "spec: {dryRun: true}")},
		{Name: "clears rdSpec", Before: of(failover, withRDSpec), Change: of("spec: {volSync: {rdSpec: null}}")},
		{Name: "demotes", Change: of(Demote, failover)},
		{Name: "changes the action", Before: of(failover), Change: of(relocate)},
		{Name: "prepares the final sync", Change: of(prepare)},
		{Name: "runs the final sync", Before: of(prepare), Change: of(run)},
		{Name: "demotes after the final sync", Before: of(run), Change: of(Demote, relocate, "spec: {runFinalSync: null}")},
	} {
		flips, empties := step, step
		flips.Name, flips.Change, flips.Warned = step.Name+" with the policy's list", append(of(Flip), step.Change...), changed
		empties.Name, empties.Change, empties.Warned = step.Name+" with no list", append(of(noList), step.Change...), dropped
		edits = append(edits, step, flips, empties)
	}

	return edits
}
