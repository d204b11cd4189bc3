package engine

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"path/filepath"
	"slices"

	"github.com/kollect/kollect/internal/collect/seen"
	"github.com/kollect/kollect/internal/config"
	"github.com/kollect/kollect/internal/config/files"
	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/sqlite"
)

// earlierRun is what lets a run pass over unchanged objects: see package seen.
// Their rows are then the store's own stubs. The zero value passes over none.
type earlierRun struct {
	cache *seen.Cache
	// stores were loaded for their stubs, and the exports go on with them.
	stores map[inventory.ID]sink.Sink
}

// mayUseStubs is true of a run on a cluster's whole objects whose rows go to the
// store and nowhere else.
func (r *Run) mayUseStubs() bool {
	embeds := func(target *config.Target) bool { return target.Profile != nil && target.Profile.Program.Embeds() }
	hasSinks := func(each files.Inventory) bool { return len(each.Sinks) > 0 }
	onlyStore := r.Store != "" && r.Directory == "" && !r.Printed && !slices.ContainsFunc(r.Config.Inventories, hasSinks)
	wholeObjects := r.All || slices.ContainsFunc(r.Config.Targets, embeds)
	return onlyStore && wholeObjects && !r.DryRun && r.Origin.Input == nil && len(r.Config.DigestKey) > 0
}

// openEarlierRun fails in silence, which costs only time. The export reports a
// broken store.
func (r *Run) openEarlierRun(ctx context.Context) earlierRun {
	if !r.mayUseStubs() {
		return earlierRun{}
	}
	// A cluster's name may hold anything, so it cannot be that of a file.
	name := sha256.Sum256([]byte(r.Origin.Name))
	cache, err := seen.Open(filepath.Join(r.Store+".cache", hex.EncodeToString(name[:8])), r.Config.DigestKey)
	if err != nil {
		return earlierRun{}
	}
	earlier := earlierRun{cache: cache, stores: map[inventory.ID]sink.Sink{}}
	if cache.IsEmpty() {
		return earlier
	}
	for _, each := range r.Config.Inventories {
		store, stubs, err := sqlite.OpenLoaded(ctx, r.Store, r.Origin.Name, each.ID)
		if err == nil {
			cache.Offer(stubs)
			earlier.stores[each.ID] = store
		}
	}
	return earlier
}

// adapt returns the way into the store for a table that may hold its stubs.
func (e earlierRun) adapt(id inventory.ID, store export.Destination) export.Destination {
	store.HasStubs = len(e.stores) > 0
	if loaded := e.stores[id]; loaded != nil {
		store.Open = func(context.Context) (sink.Sink, error) { return loaded, nil }
	}
	return store
}

// save leaves the next run what this one has seen.
func (e earlierRun) save(targets []Target) {
	if e.cache == nil {
		return
	}
	for _, target := range targets {
		// Stubs have no attributes, so they could not show that one is still empty.
		if len(target.EmptyAttributes) > 0 {
			e.cache.Forget(target.Spec.ID)
		}
	}
	_ = e.cache.Save() // The next run then decodes every object.
}

func (e earlierRun) close() {
	for _, store := range e.stores {
		_ = store.Close() // If it was written, its export has closed it already.
	}
}
