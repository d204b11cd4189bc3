package export

import (
	"context"
	"slices"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// streamState is what an exporter must remember of a sink that cannot be read
// back. Loading a stream begins a new epoch, in which every row is sent again,
// so a stream is loaded only when there is no other way.
//
//	in step ── Apply fails ──► unacknowledged ── the same batch again ──► in step
//	in step ── Check fails ──► unreached ─────── a check succeeds ──────► in step
//	any ────── the stream was replaced, or a replay is asked for ───────► new epoch
type streamState struct {
	// unacknowledged is a batch that may or may not have arrived.
	unacknowledged *sink.Batch
	// unreached is set from a check that failed until one that does not.
	unreached bool
}

func (e *Exporter) isStream() bool { return e.destination.Pace == sink.PaceStream }

// resumeStream brings a stream back in step after an error.
func (e *Exporter) resumeStream(ctx context.Context, result *Result) error {
	if e.stream.unreached {
		// With nothing to send, only a check can show that the stream is back.
		if _, err := e.Check(ctx); err != nil {
			return err
		}
	}
	if e.loaded && e.stream.unacknowledged != nil {
		return e.apply(ctx, *e.stream.unacknowledged, result)
	}
	return nil
}

// sentToStream returns the rows that a consumer may have of the present epoch.
func (e *Exporter) sentToStream() inventory.RowMap {
	if !e.isStream() {
		return nil
	}
	sent := inventory.NewRowMap(slices.Collect(e.held.rows.All())...)
	if e.stream.unacknowledged != nil {
		for _, change := range e.stream.unacknowledged.Changes {
			sent.Put(change.Row())
		}
	}
	return sent
}

// beginEpoch returns every row as news. The epoch starts empty, but an ending
// that was seen in the last one must still go out.
func (e *Exporter) beginEpoch(sent inventory.RowMap) inventory.Delta {
	delta := e.takeWith(func() inventory.Delta { return e.cursor.TakeAll(sent) })
	for _, now := range delta.Observed {
		if now.Cause != "" {
			e.held.set(now.Key, sent.Get(now.Key))
		}
	}
	return delta
}

// assumeSent counts every row that a consumer could have as held by the stream.
func (e *Exporter) assumeSent(sent inventory.RowMap) {
	for _, row := range slices.AppendSeq(e.table.Snapshot().Rows, sent.All()) {
		e.held.set(row.Key(), row)
	}
}

// deliverToStream sends the rows, and then the coverage in a batch of its own.
// Coverage lets a consumer drop rows. So it waits until the rows are
// acknowledged, and never speaks for older evidence than theirs.
func (e *Exporter) deliverToStream(ctx context.Context, changes []inventory.Change, result *Result) (covered bool, _ error) {
	if len(changes) > 0 {
		if err := e.apply(ctx, sink.Batch{State: e.state(), Changes: changes}, result); err != nil {
			return false, err
		}
	}
	if !e.held.synced {
		return false, nil
	}
	targets := e.held.state.Targets
	changed := e.held.cover(withDoubtInCoverage(e.synced)) || !sameTargets(targets, e.held.state.Targets) || e.coverageDirty
	if !changed && !e.dirty {
		return false, nil
	}
	return changed, e.apply(ctx, sink.Batch{State: e.state(), CoverageChanged: changed}, result)
}

// withDoubtInCoverage calls nothing complete while the input is in doubt, since
// there is no telling which rows a consumer would drop.
func withDoubtInCoverage(evidence inventory.Evidence) inventory.Evidence {
	if !evidence.InDoubt {
		return evidence
	}
	evidence.Coverage = slices.Clone(evidence.Coverage)
	for i, entry := range evidence.Coverage {
		if entry.State == inventory.Complete {
			evidence.Coverage[i].State = inventory.Unavailable
			evidence.Coverage[i].Reason = inventory.ReasonInputUnreadable
		}
	}
	return evidence
}

// sameTargets tells nil, which proves nothing, from an empty list.
func sameTargets(a, b []inventory.TargetID) bool {
	return (a == nil) == (b == nil) && slices.Equal(a, b)
}
