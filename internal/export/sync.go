package export

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/delay"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// Sync writes what has changed since the last call that succeeded.
func (e *Exporter) Sync(ctx context.Context) (Result, error) {
	if !e.synced.Synced {
		_, evidence := e.table.Summary()
		if !evidence.Synced {
			return Result{}, ErrNotSynced
		}
		e.synced = e.forSink(inventory.Delta{Evidence: evidence}).Evidence
	}
	started := time.Now()
	result := Result{Repair: e.altered}
	if err := retryIfStale(ctx, func() error { return e.sync(ctx, &result) }); err != nil {
		return Result{}, err
	}
	e.mayTakeOver = false
	e.altered = false
	result.State = e.state()
	result.Kept = len(e.held.carried)
	result.Took = time.Since(started)
	result.Warnings = append(result.Warnings, warnOfLargeRows(result.Changes)...)
	return result, nil
}

// retryIfStale repeats an attempt that lost a race with another process.
func retryIfStale(ctx context.Context, attempt func() error) error {
	for tries := 1; ; tries++ {
		err := attempt()
		if !errors.Is(err, sink.ErrStale) || tries == staleTries {
			return err
		}
		if delay.Sleep(ctx, delay.Jitter(staleWait*time.Duration(tries-1))) != nil {
			return err
		}
	}
}

// sync is one attempt at the steps that the package's comment lists.
func (e *Exporter) sync(ctx context.Context, result *Result) error {
	if err := e.resumeStream(ctx, result); err != nil {
		return err
	}
	loading := !e.loaded
	contents, delta, err := e.take(ctx)
	if err != nil {
		return err
	}
	if delta.Evidence.Synced {
		e.synced = delta.Evidence
	}

	changes := e.held.advance(delta)
	if loading {
		if err := e.checkCurrent(contents, delta, changes); err != nil {
			e.loaded = false
			e.cursor.Return(undelivered(delta, changes))
			return err
		}
		result.FormerNames = formerNames(contents, e.destination.Writer)
	}
	// After a load every row was observed, and the write needs that memory.
	delta.Observed = endings(delta.Observed)
	e.explainEndings(ctx, changes)
	e.recall(ctx, changes)

	deliver := e.deliver
	if e.isStream() {
		deliver = e.deliverToStream
	}
	covered, err := deliver(ctx, changes, result)
	if err != nil {
		e.cursor.Return(undelivered(delta, changes))
		return err
	}
	if !delta.Since.IsZero() {
		result.Lag = time.Since(delta.Since)
	}

	if loading && !covered && !e.dryRun && e.destination.Pace == sink.PaceDatabase {
		// A run that changes no coverage must still show that it looked. If that
		// fails, what the sink has acknowledged stays exported all the same.
		if _, err := e.Check(ctx); !result.Written {
			return err
		}
	}
	return nil
}

// take returns the table's news. If the sink had to be loaded first, it also
// returns what the sink held, and the news is of every key.
func (e *Exporter) take(ctx context.Context) (sink.Contents, inventory.Delta, error) {
	if e.loaded {
		return sink.Contents{}, e.takeWith(e.cursor.Take), nil
	}
	sent := e.sentToStream()
	contents, err := e.load(ctx)
	if err != nil {
		return sink.Contents{}, inventory.Delta{}, err
	}
	if e.isStream() {
		return contents, e.beginEpoch(sent), nil
	}
	return contents, e.takeWith(func() inventory.Delta { return e.cursor.TakeAll(e.held.rows) }), nil
}

// takeWith notes the time of the read before it takes the changes, so that the
// time cannot speak for a change that is left for the next batch.
func (e *Exporter) takeWith(take func() inventory.Delta) inventory.Delta {
	readAt := e.table.Witness().ReadAt()
	delta := take()
	// Until the evidence is synced again, the sink keeps the coverage of an
	// earlier moment, and so the time of that moment.
	if delta.Evidence.Synced || e.readAt.IsZero() {
		e.readAt = readAt
	}
	return e.forSink(delta)
}

// forSink hides the transient targets from a snapshot sink.
func (e *Exporter) forSink(delta inventory.Delta) inventory.Delta {
	transient := delta.Evidence.Transient
	if e.destination.Pace != sink.PaceSnapshot || len(transient) == 0 {
		return delta
	}
	for i, now := range delta.Observed {
		if slices.Contains(transient, now.Key.Target) {
			delta.Observed[i] = inventory.Observation{Key: now.Key}
		}
	}
	delta.Evidence = delta.Evidence.WithoutTransient()
	return delta
}

func (e *Exporter) load(ctx context.Context) (sink.Contents, error) {
	if e.sink == nil {
		opened, err := e.destination.Open(ctx)
		if err != nil {
			return sink.Contents{}, err
		}
		e.sink = opened
		if sharer, can := opened.(sink.Sharer); can {
			sharer.ShareRows(e.table.Same)
		}
	}
	contents, err := e.sink.Load(ctx)
	if err != nil {
		return sink.Contents{}, err
	}
	writer, err := e.writerAfter(contents.Writer)
	if err != nil {
		return sink.Contents{}, err
	}
	e.held = newSinkState(contents)
	e.held.state.Writer = writer
	e.loaded = true
	e.stream.unacknowledged = nil
	e.dirty = contents.Stale
	e.coverageDirty = writer != contents.Writer || contents.Writer == inventory.Writer{}
	return contents, nil
}

// explainEndings looks into the endings whose objects may still exist: another
// target may have taken the object over, or it may turn out to be gone.
func (e *Exporter) explainEndings(ctx context.Context, changes []inventory.Change) {
	var unexplained []*inventory.Row
	for i, change := range changes {
		if change.Cause != inventory.NoLongerCollected {
			continue
		}
		if e.held.hasObject(change.Before.UID) {
			changes[i].StillCollected = true
		} else {
			unexplained = append(unexplained, change.Before)
		}
	}
	if len(unexplained) == 0 {
		return
	}
	gone := e.table.Witness().Gone(ctx, unexplained)
	for i, change := range changes {
		if change.After == nil && gone[change.Before.Key()] {
			changes[i].Cause = inventory.Deleted
		}
	}
}

// recall replaces the stubs in the first changed rows, and marks the changes
// that are only redefinitions. To tell those it must read every row whose
// definitions differ, which happens once after an upgrade or an edit.
func (e *Exporter) recall(ctx context.Context, changes []inventory.Change) {
	wanted := e.destination.Recall
	for i, change := range changes {
		if change.Before == nil || change.After == nil || change.Before.Hash == change.After.Hash {
			continue
		}
		mayBeRedefined := !inventory.SameDefinitions(change.Before, change.After)
		if wanted == 0 && !mayBeRedefined {
			continue
		}
		before := e.inFull(ctx, change.Before)
		if mayBeRedefined && !before.Attributes.IsZero() {
			comparison := inventory.CompareVersions(before, change.After)
			changes[i].Redefined = len(comparison.Changed) == 0 && len(comparison.Redefined) > 0
		}
		if wanted > 0 && !changes[i].Redefined {
			changes[i].Before = before
			wanted--
		}
	}
}

// inFull returns a stub as it is if the row cannot be had. The row is then only
// named as changed.
func (e *Exporter) inFull(ctx context.Context, held *inventory.Row) *inventory.Row {
	recaller, can := e.sink.(sink.Recaller)
	if !held.Attributes.IsZero() || !can || e.destination.Recall == 0 {
		return held
	}
	row, err := recaller.Recall(ctx, held)
	if err != nil || row == nil || row.Hash != held.Hash {
		return held
	}
	return row
}

// deliver sends the changes and the coverage in one batch, and reports whether
// the coverage was written.
func (e *Exporter) deliver(ctx context.Context, changes []inventory.Change, result *Result) (covered bool, _ error) {
	// A second round follows only a receipt that refused rows.
	for {
		coverageChanged := e.held.cover(e.synced) || e.coverageDirty
		if len(changes) == 0 && !coverageChanged && !e.dirty {
			return covered, nil
		}
		if err := e.apply(ctx, sink.Batch{State: e.state(), Changes: changes, CoverageChanged: coverageChanged}, result); err != nil {
			return false, err
		}
		covered = covered || coverageChanged
		changes = nil
	}
}

func (e *Exporter) apply(ctx context.Context, batch sink.Batch, result *Result) error {
	receipt, err := e.send(ctx, batch)
	stale := errors.Is(err, sink.ErrStale)
	if !stale {
		e.wroteAt = time.Now() // even an error may have come after the write
	}
	if err != nil {
		if e.isStream() {
			e.stream.unacknowledged = &batch
		}
		e.loaded = e.isStream() && !stale
		return err
	}
	e.stream.unacknowledged = nil
	// A sink that keeps the digest was told one that counts the refused rows.
	e.dirty = len(receipt.TooLarge) > 0 && !e.isStream()
	e.coverageDirty = e.coverageDirty && !batch.CoverageChanged

	written := e.held.refuse(batch.Changes, receipt.TooLarge)
	if result.Changes != nil {
		written = slices.Concat(result.Changes, written)
	}
	result.Changes = written
	result.Written = true
	result.Bytes += receipt.Bytes
	result.Warnings = append(result.Warnings, receipt.Warnings...)
	if receipt.Note != "" {
		result.Note = receipt.Note
	}
	return nil
}

func (e *Exporter) send(ctx context.Context, batch sink.Batch) (sink.Receipt, error) {
	if e.dryRun {
		return sink.Receipt{}, nil
	}
	if err := e.checkFence(); err != nil {
		return sink.Receipt{}, err
	}
	return e.sink.Apply(ctx, batch)
}

// endings returns the observations that hold the proof of one.
func endings(observed []inventory.Observation) (seen []inventory.Observation) {
	for _, now := range observed {
		if now.Cause != "" {
			seen = append(seen, now)
		}
	}
	return seen
}

// undelivered returns a delta of the keys that the sink still needs.
func undelivered(delta inventory.Delta, changes []inventory.Change) inventory.Delta {
	causes := map[inventory.Key]inventory.Cause{}
	for _, now := range endings(delta.Observed) {
		causes[now.Key] = now.Cause
	}
	delta.Observed = make([]inventory.Observation, len(changes))
	for i, change := range changes {
		key := change.Row().Key()
		delta.Observed[i] = inventory.Observation{Key: key, Cause: causes[key]}
	}
	return delta
}
