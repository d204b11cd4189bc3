package inventory

import (
	"slices"
)

// Strangers says what the configuration proves about a target that a sink
// holds rows of, and that the inventory does not have.
type Strangers int

const (
	// StrangersUntouched leaves their rows and coverage alone: a CLI run
	// proves nothing about the targets of earlier runs.
	StrangersUntouched Strangers = iota
	// StrangersPending keeps their rows as not_scanned, since configuration
	// arrives in pieces and the target may yet come.
	StrangersPending
	// StrangersRemoved ends their rows: the configuration was read in full.
	StrangersRemoved
)

// Evidence is what a collector knows about the rows that it does not have.
type Evidence struct {
	Coverage Coverage
	// IfHeld is coverage that matters only to a sink that holds rows under it:
	// that of a built-in profile whose kind the cluster lacks.
	IfHeld Coverage
	// Targets are the inventory's, sorted. Any other is a stranger.
	Targets   []Target
	Strangers Strangers
	// Within, if not empty, are the only namespaces that the run looked at.
	Within []string
	// Settled is false while a partition waits for the end of its first list.
	Settled bool
}

// ProvesAbsent is the rule of absence: it reports whether a row of the
// partition that the collector does not have is known to be gone.
func (e Evidence) ProvesAbsent(partition Partition) bool {
	if e.isStranger(partition) {
		return e.Strangers == StrangersRemoved
	}
	entry, found := e.Coverage.Governing(partition)
	return found && entry.State == Complete
}

// isStranger is false outside the namespaces that the run looked at, where
// not even the lack of a target counts.
func (e Evidence) isStranger(partition Partition) bool {
	_, configured := slices.BinarySearchFunc(e.Targets, partition.Target, Target.Compare)
	return !configured && (len(e.Within) == 0 || slices.Contains(e.Within, partition.Namespace))
}

// Change is one row's step. Before is nil for a new row, and may be a stub.
// After is nil for a deletion.
type Change struct {
	Before, After *Row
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
	// Deleted is set if the row was seen to go.
	Deleted bool
}

// Plan returns, in row order, the changes that bring held in line with the
// observations. It is the only place that decides on a deletion.
func Plan(held map[Key]*Row, observed []Observation, evidence Evidence) []Change {
	// At least the keys that held lacks are likely to be new rows.
	changes := slices.Grow([]Change(nil), max(len(observed)-len(held), 0))
	for _, now := range observed {
		before := held[now.Key]
		switch {
		case now.Row != nil:
			if before == nil || before.Hash != now.Row.Hash {
				changes = append(changes, Change{before, now.Row})
			}
		case before != nil && (now.Deleted || evidence.ProvesAbsent(before.Partition())):
			changes = append(changes, Change{Before: before})
		}
	}
	sortByRow(changes, Change.Row)
	return changes
}

// PlanCoverage returns the coverage that a sink should hold next, given what
// it holds now and whether it holds rows of a target. Fresh is the part of it
// that this evidence speaks for; the rest is carried over, and keeps its time.
func PlanCoverage(held Coverage, holdsRowsOf func(Target) bool, evidence Evidence) (all, fresh Coverage) {
	fresh = slices.Clone(evidence.Coverage)
	for _, entry := range evidence.IfHeld {
		if holdsRowsOf(entry.Target) {
			fresh = append(fresh, entry)
		}
	}
	var carried Coverage
	for _, entry := range held {
		_, read := evidence.Coverage.Governing(entry.Partition)
		_, dormant := evidence.IfHeld.Governing(entry.Partition)
		switch stranger := evidence.isStranger(entry.Partition); {
		case read, dormant, stranger && evidence.Strangers == StrangersRemoved:
		case stranger && evidence.Strangers == StrangersPending:
			fresh = append(fresh, Entry{entry.Partition, NotScanned, ReasonTargetRemoved})
		default:
			carried = append(carried, entry)
		}
	}
	return append(carried, fresh...).Sort(), fresh.Sort()
}
