package engine

import (
	"context"
	"sync"
	"time"

	"github.com/kollect/kollect/internal/collect"
	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/inventory"
)

// flushTime is how long the sinks have, after an interrupt, for what is pending.
const flushTime = 15 * time.Second

// Observer is told what happens during a watch, from several goroutines.
type Observer interface {
	// Unreachable follows each try of a cluster that has not answered yet.
	Unreachable(err error)
	// Covered follows the first lists of the inventory at an index of the
	// result, and each later change of its coverage.
	Covered(result Result, index int)
	// Hooks are those of a destination's worker. First is true of one
	// destination of each inventory: the store, if there is one.
	Hooks(to export.Destination, first bool) export.Hooks
}

// Watch keeps the destinations in line with the cluster until ctx ends. Each
// inventory is also written to the extra ones.
func (r *Run) Watch(ctx context.Context, observer Observer, extra ...export.Destination) Result {
	if r.Origin.client == nil {
		// Waiting cannot mend a context, so it is only recorded as not read.
		result, _ := r.Once(ctx)
		return result
	}
	// Nothing is written until it is known whose rows it would replace.
	writer := awaitIdentity(ctx, r.Origin.identify, observer.Unreachable)
	if ctx.Err() != nil {
		return Result{Err: ctx.Err()}
	}
	current := r.prepare(ctx, collect.Options{Follow: true})
	current.pin.Writer = writer
	if writer.ID != "" {
		current.pin.Identify = r.Origin.identify
	}

	exports := make([][]Export, len(current.tables))
	workers := map[*Export]*export.Worker{}
	for i, table := range current.tables {
		exports[i] = r.exportsOf(r.Config.Inventories[i], writer)
		for _, to := range extra {
			to.Writer = writer
			exports[i] = append(exports[i], Export{Destination: to})
		}
		for j := range exports[i] {
			to := &exports[i][j]
			workers[to] = current.Export(table, to.Destination, keepState(to, observer.Hooks(to.Destination, j == 0)))
		}
	}

	following, stop := context.WithCancel(ctx)
	var working sync.WaitGroup
	for i, table := range current.tables {
		working.Go(func() {
			onEvidence(following, table, func() { observer.Covered(r.result(current, nil, nil), i) })
		})
	}
	if r.All {
		working.Go(func() { r.followKinds(following, current) })
	}
	err := current.Run(following)
	stop()
	working.Wait()

	flush(ctx, workers, err == nil)
	return r.result(current, exports, err)
}

// keepState has an export keep the state that was last written, whose coverage
// can have gaps that the table's lacks. It may be read once the worker has stopped.
func keepState(to *Export, hooks export.Hooks) export.Hooks {
	exported := hooks.Exported
	hooks.Exported = func(result export.Result) {
		to.Result.State = result.State
		if exported != nil {
			exported(result)
		}
	}
	return hooks
}

// onEvidence calls changed once the table is synced, and whenever its evidence
// changes from then on.
func onEvidence(ctx context.Context, table *inventory.Table, changed func()) {
	cursor := table.Follow()
	defer cursor.Close()
	told := false
	for {
		delta := cursor.Take()
		if delta.Evidence.Synced && (!told || delta.EvidenceChanged) {
			told = true
			changed()
		}
		select {
		case <-cursor.Ready():
		case <-ctx.Done():
			return
		}
	}
}

// flush gives the sinks time for what is pending, and closes them.
func flush(ctx context.Context, workers map[*Export]*export.Worker, onPurpose bool) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), flushTime)
	defer cancel()
	var stopping sync.WaitGroup
	for to, worker := range workers {
		stopping.Go(func() {
			to.SignsOff = onPurpose
			worker.Update(to.Destination)
			to.Err = worker.Stop(ctx)
		})
	}
	stopping.Wait()
}
