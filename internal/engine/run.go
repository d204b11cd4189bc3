package engine

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kollect/kollect/internal/collect"
	"github.com/kollect/kollect/internal/config"
	"github.com/kollect/kollect/internal/config/files"
	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/inventory/format"
	"github.com/kollect/kollect/internal/source/file"
)

// maxReads bounds the reads of a run that other runs keep overtaking.
const maxReads = 3

// Job says what a Run reads, and where it writes.
type Job struct {
	Origin Origin
	Config *files.Config
	// Namespaces, if any, are the only ones to look at.
	Namespaces []string
	// All also collects the whole objects of every kind.
	All bool
	// IgnoreMarkers has every target collect what a watch marker disables.
	IgnoreMarkers bool

	// Store and Directory are empty for none. Format is the directory's.
	Store, Directory string
	Format           format.Format
	// Printed says that the caller prints the rows, in place of the configuration's sinks.
	Printed bool
	// Recall is export.Destination's, for the store.
	Recall int

	DryRun, Prune, TakeOver bool
}

// Run is a job under way.
type Run struct {
	Job
	read atomic.Pointer[read]
}

// read is one engine's work for a run.
type read struct {
	*Engine
	// tables has one for each of the configuration's inventories.
	tables []*inventory.Table

	// mu guards what collecting every kind adds while the run goes on.
	mu           sync.Mutex
	wholeTargets []*config.Target
	// discoveryFailure is why some kinds may be missing from wholeTargets.
	discoveryFailure error
}

// NewRun returns a run that does nothing until Once or Watch.
func NewRun(job Job) *Run { return &Run{Job: job} }

// ObjectsRead counts those of the read under way.
func (r *Run) ObjectsRead() int64 {
	if current := r.read.Load(); current != nil {
		return current.ObjectsRead()
	}
	return 0
}

// Once reads the origin, and writes what it read to every destination. Its only
// error is the end of ctx.
func (r *Run) Once(ctx context.Context) (Result, error) {
	earlier := r.openEarlierRun(ctx)
	defer earlier.close()
	result, err := r.readAndExport(ctx, earlier, Result{})
	// Files are read once, so another try would bring nothing newer.
	for reads := 1; err == nil && result.superseded() && r.Origin.Input == nil && reads < maxReads; reads++ {
		result, err = r.readAndExport(ctx, earlierRun{}, result)
	}
	return result, err
}

// readAndExport leaves alone the destinations that the last try is done with.
func (r *Run) readAndExport(ctx context.Context, earlier earlierRun, lastTry Result) (Result, error) {
	var (
		writer      inventory.Writer
		unreachable error
		working     sync.WaitGroup
	)
	working.Go(func() { writer, unreachable = r.Origin.identify(ctx) })
	current := r.prepare(ctx, collect.Options{Seen: earlier.cache})
	err := current.Once(ctx)
	working.Wait()
	if err != nil {
		return Result{}, err
	}

	// Files are read once, and writing the rows needs the memory that they took.
	files, fromFiles := r.Origin.source.(*file.Source)
	if fromFiles {
		files.Release()
	}

	readNothing := !r.readAnything(current)
	if unreachable != nil && !readNothing {
		// Rows must not be written under an identity that a passing fault left vague.
		writer, unreachable = r.Origin.identify(ctx)
		if unreachable != nil {
			return r.result(current, nil, unreachable), ctx.Err()
		}
	}

	exports := make([][]Export, len(current.tables))
	for i, table := range current.tables {
		exports[i] = r.exportsOf(r.Config.Inventories[i], writer)
		for j := range exports[i] {
			to := &exports[i][j]
			if done, isDone := lastTry.finished(i, j); isDone {
				*to = done
				continue
			}
			to.Destination = earlier.adapt(r.Config.Inventories[i].ID, to.Destination)
			to.OnlyIfWritten = readNothing
			working.Go(func() { to.Result, to.Err = export.Once(ctx, table, to.Destination, r.DryRun) })
		}
	}
	working.Wait()
	result := r.result(current, exports, unreachable)
	earlier.save(result.Targets)
	return result, ctx.Err()
}

// prepare returns an engine that has the job's targets and inventories. It adds
// the job's terms to the options.
func (r *Run) prepare(ctx context.Context, options collect.Options) *read {
	options.Within = r.Namespaces
	options.Fallback = r.fallbackNamespaces(ctx)
	options.PruneAbsentKinds = r.Prune
	options.InDoubt = r.Origin.Input != nil && len(r.Origin.Input.Suspects) > 0
	options.ReadAt = r.Origin.readAt
	options.Resync = 12 * time.Hour
	current := &read{Engine: New(r.Origin.source, Options{Collect: options})}
	for _, target := range r.Config.Targets {
		current.SetTarget(r.adjusted(target))
	}
	for _, each := range r.Config.Inventories {
		current.tables = append(current.tables, current.SetInventory(each.Inventory))
	}
	if r.All {
		r.addEveryKind(ctx, current)
	}
	r.read.Store(current)
	return current
}

// adjusted applies the job's own terms to a target. One that opts in is left
// as it is, since markers are all that it selects by.
func (r *Run) adjusted(target *config.Target) *config.Target {
	adjusted := *target
	adjusted.IgnoreMarkers = target.IgnoreMarkers || r.IgnoreMarkers && !target.OptIn
	return &adjusted
}

// readAnything is false if there was something to read, and none of it could be.
func (r *Run) readAnything(current *read) bool {
	listed := func(entry inventory.Entry) bool {
		return entry.State == inventory.Complete && entry.Reason == "" || entry.Reason == inventory.ReasonPolicyFailed
	}
	complete := true
	for _, target := range r.targets(current) {
		if target.Count > 0 || slices.ContainsFunc(target.Coverage, listed) {
			return true
		}
		complete = complete && target.Coverage.Complete()
	}
	return complete
}
