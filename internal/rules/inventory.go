package rules

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	ramen "github.com/ramendr/ramen/api/v1alpha1"

	"github.com/drlatch/drlatch/internal/peerclass"
	"github.com/drlatch/drlatch/internal/tiers"
)

// Key identifies an object.
type Key struct {
	Kind, Namespace, Name string
}

// String names the object for a message.
func (k Key) String() string {
	return k.Kind + " " + Quote(strings.TrimPrefix(k.Namespace+"/"+k.Name, "/"))
}

// path identifies the object as the target of a link.
func (k Key) path() string {
	return k.Kind + "/" + k.Namespace + "/" + k.Name
}

// Compare orders keys.
func (k Key) Compare(other Key) int {
	return cmp.Or(cmp.Compare(k.Kind, other.Kind), cmp.Compare(k.Namespace, other.Namespace), cmp.Compare(k.Name, other.Name))
}

// Inventory is the context of a write: what rules need to know of the other objects, indexed so that no rule has to
// look through them all. Informers fill it for the webhooks, and files for `drlatch check`. It is safe for concurrent use.
type Inventory struct {
	ramenNamespace string

	lock    sync.RWMutex
	entries map[Key]*entry
	// linked holds, in the order of their keys, the entries that have each link.
	linked map[link][]*entry
}

// entry is the summary of one object. Which fields are set depends on its kind.
type entry struct {
	Key

	links       []link
	terminating bool

	config *config
	policy *ramen.DRPolicy
	drpc   *drpcSummary
	// vrg is the VRG that a ManifestWork delivers.
	vrg *vrgSummary
	// secretErr says why the keys in a Secret cannot be used for S3.
	secretErr error
	// profile is a DRCluster's S3 profile.
	profile string
	// noDryRun says that a DRCluster's operator is known not to support test failovers.
	noDryRun bool
	// interval is a replication class's scheduling interval.
	interval string
	// scheduled says that OCM still makes a placement's decisions.
	scheduled bool
}

type drpcSummary struct {
	protector Protector
	// cluster is where the workload was last placed.
	cluster       string
	override      string
	forcesVolSync bool
	selector      *pvcSelector
	after         []tiers.Key
}

type vrgSummary struct {
	drpc          Key
	namespace     string
	classes       peerclass.List
	forcesVolSync bool
}

// link is a fact by which entries are found, such as "uses the profile east".
type link struct {
	relation relation
	to       string
}

type relation int

const (
	isConfig relation = iota
	usesProfile
	usesVolSync
	listsCluster
	listsMetroCluster
	offersInterval
	usesPolicy
	usesPlacement
	belongsTo
	deploysIn
	protectsAllIn
	protectsVMsIn
	protectsVM
)

// NewInventory returns an empty inventory for a cluster whose Ramen runs in the given namespace.
func NewInventory(ramenNamespace string) *Inventory {
	return &Inventory{ramenNamespace: ramenNamespace, entries: map[Key]*entry{}, linked: map[link][]*entry{}}
}

// Put adds or replaces an object, given as JSON. It takes what it can from one that is malformed.
func (v *Inventory) Put(key Key, object []byte) {
	kind, found := KindNamed(key.Kind)
	if !found {
		return
	}

	summary := &entry{Key: key}
	kind.summarize(summary, object)

	v.lock.Lock()
	defer v.lock.Unlock()

	v.remove(key)

	// Works and views are the most numerous, and are only ever found by their links.
	if len(summary.links) == 0 && (key.Kind == KindWork || key.Kind == KindView) {
		return
	}

	v.entries[key] = summary

	for _, fact := range summary.links {
		if index, present := slices.BinarySearchFunc(v.linked[fact], key, (*entry).Compare); !present {
			v.linked[fact] = slices.Insert(v.linked[fact], index, summary)
		}
	}
}

// Remove forgets an object.
func (v *Inventory) Remove(key Key) {
	v.lock.Lock()
	defer v.lock.Unlock()

	v.remove(key)
}

func (v *Inventory) remove(key Key) {
	old := v.entries[key]
	if old == nil {
		return
	}

	delete(v.entries, key)

	for _, fact := range old.links {
		if index, present := slices.BinarySearchFunc(v.linked[fact], key, (*entry).Compare); present {
			v.linked[fact] = slices.Delete(v.linked[fact], index, index+1)
		}

		if len(v.linked[fact]) == 0 {
			delete(v.linked, fact)
		}
	}
}

// find returns the inventory's own slice: do not change it.
func (v *Inventory) find(relation relation, to string) []*entry {
	return v.linked[link{relation, to}]
}

// first returns the first entry with a link that passes a test, or nil.
func (v *Inventory) first(fact link, test func(*entry) bool) *entry {
	if index := slices.IndexFunc(v.linked[fact], test); index >= 0 {
		return v.linked[fact][index]
	}

	return nil
}

// live returns the entries with a link that are not being deleted.
func (v *Inventory) live(relation relation, to string) []*entry {
	return slices.DeleteFunc(slices.Clone(v.find(relation, to)), func(e *entry) bool { return e.terminating })
}

// firstPreferringLive is first over several links. It returns an entry that is being deleted only if no other passes.
func (v *Inventory) firstPreferringLive(facts []link, test func(*entry) bool) *entry {
	for _, terminating := range []bool{false, true} {
		for _, fact := range facts {
			if found := v.first(fact, func(e *entry) bool { return e.terminating == terminating && test(e) }); found != nil {
				return found
			}
		}
	}

	return nil
}

// terminating reports whether an object exists and is being deleted.
func (v *Inventory) terminating(key Key) bool {
	return v.entries[key] != nil && v.entries[key].terminating
}

// policy returns a DRPolicy, or nil. Do not change it.
func (v *Inventory) policy(name string) *ramen.DRPolicy {
	if found := v.get(KindDRPolicy, name); found != nil {
		return found.policy
	}

	return nil
}

func (v *Inventory) get(kind, name string) *entry {
	return v.entries[Key{Kind: kind, Name: name}]
}

// config returns the first of the named RamenConfigs that is there, or nil. Files may put it in any namespace.
func (v *Inventory) config(names ...string) *config {
	for _, name := range names {
		if found := v.entries[Key{KindConfigMap, v.ramenNamespace, name}]; found != nil {
			return found.config
		}
	}

	for _, name := range names {
		if found := v.find(isConfig, name); len(found) > 0 {
			return found[0].config
		}
	}

	return nil
}

func (e *entry) link(relation relation, to ...string) {
	for _, target := range to {
		e.links = append(e.links, link{relation, target})
	}
}
