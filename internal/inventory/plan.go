package inventory

import "slices"

// Cause says why a row ended.
type Cause string

const (
	// Deleted is only for an object that is known to be gone.
	Deleted Cause = "deleted"
	// NoLongerCollected is for an object that may still exist: it stopped
	// matching, it opted out, or its target went.
	NoLongerCollected Cause = "no longer collected"
)

// Change is one row's step. Before is nil for a new row, and may be a stub.
// After is nil for a deletion.
type Change struct {
	Before, After *Row
	// Cause is set if After is nil.
	Cause Cause
	// StillCollected is set on an ending if another target of the inventory has
	// a row for the same object. Nobody should be told that it was removed.
	StillCollected bool
	// Redefined is set if the rows are known to differ only because a profile
	// or the digest key does. The object has not changed.
	Redefined bool
}

// Row returns the row as it will be, or as it last was.
func (c Change) Row() *Row {
	if c.After != nil {
		return c.After
	}
	return c.Before
}

// Observation is what a table says of one key.
type Observation struct {
	Key Key
	// Row is nil if the table has no row of that key.
	Row *Row
	// Cause is set if the row was seen to end.
	Cause Cause
}

// Plan returns, in row order, the changes that bring held in line with the
// observations. It is the only place that decides to end a row.
func Plan(held RowMap, observed []Observation, evidence Evidence) []Change {
	// At least the keys that held lacks are likely to be new rows.
	changes := slices.Grow([]Change(nil), max(len(observed)-held.Len(), 0))
	for _, now := range observed {
		before := held.Get(now.Key)
		switch {
		case now.Row != nil:
			if before == nil || !SameRow(before, now.Row) {
				changes = append(changes, Change{Before: before, After: now.Row})
			}
		case before == nil:
			// The sink never had the row.
		case now.Cause != "":
			changes = append(changes, Change{Before: before, Cause: now.Cause})
		case evidence.ProvesAbsent(before.Partition()):
			changes = append(changes, Change{Before: before, Cause: evidence.causeOfAbsence(before)})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return Compare(a.Row(), b.Row()) })
	return changes
}

// PlanCoverage returns the coverage that a sink should hold next, given what
// it holds now and whether it holds rows of a target. Fresh is the part of it
// that this evidence speaks for; the rest is carried over, and keeps its time.
func PlanCoverage(held Coverage, holdsRowsOf func(TargetID) bool, evidence Evidence) (all, fresh Coverage) {
	fresh = slices.Clone(evidence.Coverage)
	for i, entry := range fresh {
		optional := slices.Contains(evidence.Optional, entry.Target)
		if optional && entry.Reason == ReasonForbidden && neverRead(held, entry.Partition, holdsRowsOf(entry.Target)) {
			fresh[i].Reason = ReasonNeverReadable
		}
	}
	for _, entry := range evidence.IfHeld {
		if holdsRowsOf(entry.Target) {
			fresh = append(fresh, entry)
		}
	}
	var carried Coverage
	for _, entry := range held {
		_, read := evidence.Coverage.Governing(entry.Partition)
		_, absent := evidence.IfHeld.Governing(entry.Partition)
		unknown := evidence.isUnknownTarget(entry.Partition)
		switch {
		case read, absent:
			// A fresh entry takes its place.
		case unknown && evidence.UnknownTargets == EndUnknownTargets:
			// It ends with the target's rows.
		case unknown && evidence.UnknownTargets == AwaitUnknownTargets:
			fresh = append(fresh, Entry{Partition: entry.Partition, State: NotScanned, Reason: ReasonTargetRemoved})
		default:
			carried = append(carried, entry)
		}
	}
	return append(carried, fresh...).Sort(), fresh.Sort()
}

// neverRead reports whether a sink has no sign that a partition could once be read.
func neverRead(held Coverage, partition Partition, holdsRows bool) bool {
	entry, found := held.Governing(partition)
	switch {
	case !found, entry.Reason == ReasonNeverReadable:
		return true
	case entry.State == Complete, entry.State == Denied:
		return false
	}
	return !holdsRows
}
