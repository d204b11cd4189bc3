package export

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// Destination is a sink, with the terms on which an inventory is written to it.
type Destination struct {
	// Name and Type are for messages and metrics.
	Name, Type string
	// Location says where the data lies. It holds no credential.
	Location string
	Pace     sink.Pace
	Open     func(ctx context.Context) (sink.Sink, error)
	// Revision differs whenever Open would open the sink differently.
	Revision string

	Writer inventory.Writer
	// TakeOver continues what another writer left. It holds for one export, so
	// that two processes with it do not take turns for ever.
	TakeOver bool
	// Generation is the inventory's, or 0.
	Generation int64
	// Interval is the time between checks of the sink, or 0 for no checks.
	Interval time.Duration
	// Floor is the least time between writes.
	Floor time.Duration

	// Fence, if not nil, is asked before every write. It returns an error once
	// this process may no longer write, as a leader that has lost its Lease may not.
	Fence func() error
	// OnlyIfWritten is for a run that read nothing. It marks earlier rows as not
	// read, but starts no inventory: an empty one would only mislead, and would
	// claim the cluster's name for a writer that may be a typing mistake.
	OnlyIfWritten bool
	// HasStubs says that the table may hold stubs, which the store gave a moment
	// ago. If the store has lost one since, the table must be read again.
	HasStubs bool
	// SignsOff has Worker.Stop record that the watch ended on purpose, so that
	// the time after it does not count as an outage.
	SignsOff bool
	// Recall is the number of changed rows whose earlier version a Result should
	// have in full, so that it can be said what changed.
	Recall int
}

// The reasons for which an export writes nothing, though the sink is well.
var (
	// ErrNotSynced means that the table's first lists have not ended.
	ErrNotSynced = errors.New("the inventory has not been read yet")
	// ErrNeverWritten goes with Destination.OnlyIfWritten.
	ErrNeverWritten = errors.New("nothing was read, and nothing is recorded there")
	// ErrSuperseded means that the table must be read again first.
	ErrSuperseded = errors.New("another run has recorded a later read of this inventory, so this one changed nothing")
)

// Result is what one export did, or in a dry run would do.
type Result struct {
	Changes []inventory.Change
	// State is what the sink holds afterwards.
	State sink.State
	// Written is false if the sink already held everything.
	Written bool
	// Repair is set if a check had found the sink altered.
	Repair bool
	// Note tells a person where to look, such as a commit.
	Note  string
	Bytes int64
	// Took is the time that the export took. Lag runs from when the oldest of
	// its changes reached the table, and is 0 where that is not known.
	Took, Lag time.Duration
	Warnings  []string
	// FormerNames are the other names under which the sink already holds this
	// cluster. They are set only by the export that begins the new name.
	FormerNames []string
	// Kept counts the rows of earlier runs that stay for want of proof.
	Kept int
}

// Counts returns how many objects the sink gained, changed and lost. An object
// that passed from one target to another was neither gained nor lost.
func (r Result) Counts() (added, changed, removed int) {
	for _, change := range r.ObjectChanges() {
		switch {
		case change.Before == nil:
			added++
		case change.After == nil:
			removed++
		default:
			changed++
		}
	}
	return added, changed, removed
}

// ObjectChanges returns the changes, without those that only pass an object
// from one target to another, or only follow from an edited profile.
func (r Result) ObjectChanges() []inventory.Change {
	passed := map[string]bool{}
	for _, change := range r.Changes {
		if change.StillCollected {
			passed[change.Before.UID] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(r.Changes), func(change inventory.Change) bool {
		switch {
		case change.Before == nil:
			return passed[change.After.UID]
		case change.After == nil:
			return change.StillCollected
		}
		return change.Redefined || change.Before.Hash == change.After.Hash
	})
}

// Once exports a synced table and closes the sink. A dry run only reads it.
// An error that wraps ErrTooLarge comes with the result for the other rows.
func Once(ctx context.Context, table *inventory.Table, destination Destination, dryRun bool) (Result, error) {
	ctx, cancel := context.WithTimeout(ctx, attemptTimeout)
	defer cancel()
	exporter := NewExporter(table, destination)
	defer exporter.Close()
	exporter.dryRun = dryRun
	result, err := exporter.Sync(ctx)
	if err != nil {
		return result, err
	}
	return result, exporter.TooLarge()
}
