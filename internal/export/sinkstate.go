package export

import (
	"cmp"
	"slices"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// sinkState is our record of what a sink holds. It does no I/O. It is moved
// ahead before a batch is sent, and so must be loaded anew if the batch is given up.
type sinkState struct {
	rows inventory.RowMap
	// carried are the rows that the table lacks, which wait for proof.
	carried map[inventory.Key]struct{}
	// tooLarge are the table's rows that the sink could not take.
	tooLarge map[inventory.Key]*inventory.Row
	state    sink.State
	// synced is that of the evidence which came with the latest rows.
	synced bool
	// replan is set when the coverage may need to change, so that an ordinary
	// change of a row does not cost a pass over every partition.
	replan bool
}

func newSinkState(contents sink.Contents) *sinkState {
	s := &sinkState{
		rows:     inventory.RowMap{},
		carried:  map[inventory.Key]struct{}{},
		tooLarge: map[inventory.Key]*inventory.Row{},
		state:    sink.State{Writer: contents.Writer, Coverage: slices.Clone(contents.Coverage).Sort()},
		replan:   true,
	}
	for _, row := range contents.Rows {
		s.set(row.Key(), row)
	}
	return s
}

func (s *sinkState) isEmpty() bool { return len(s.rows) == 0 && len(s.state.Coverage) == 0 }

// set records a row, or with nil the lack of one.
func (s *sinkState) set(key inventory.Key, row *inventory.Row) {
	hadRows := s.rows.HasRowsOf(key.Target)
	if before := s.rows.Get(key); before != nil {
		s.state.Digest.Remove(before.Hash)
	}
	if row == nil {
		s.rows.Delete(key)
		delete(s.carried, key)
	} else {
		s.rows.Put(row)
		s.state.Digest.Add(row.Hash)
	}
	// Some coverage is written only for a target that has rows.
	s.replan = s.replan || hadRows != s.rows.HasRowsOf(key.Target)
}

// hasObject reports whether any target has a current row for the object.
func (s *sinkState) hasObject(uid string) bool {
	for target := range s.rows {
		key := inventory.Key{Target: target, UID: uid}
		_, carried := s.carried[key]
		if s.rows.Get(key) != nil && !carried {
			return true
		}
	}
	return false
}

// advance records a delta, and returns the changes that the sink needs for it.
func (s *sinkState) advance(delta inventory.Delta) []inventory.Change {
	s.synced = delta.Evidence.Synced
	s.replan = s.replan || delta.EvidenceChanged
	changes := inventory.Plan(s.rows, s.observations(delta), delta.Evidence)
	for _, now := range delta.Observed {
		if s.tooLarge[now.Key] != nil {
			delete(s.tooLarge, now.Key)
			s.replan = true
		}
		held := s.rows.Get(now.Key)
		switch {
		case held == nil:
		case now.Row == nil:
			s.carried[now.Key] = struct{}{}
		case now.Row.Hash == held.Hash:
			// Sharing the table's row lets go of the copy that was loaded.
			s.rows.Put(now.Row)
		}
	}
	for _, change := range changes {
		s.set(change.Row().Key(), change.After)
	}
	return changes
}

// observations adds the carried rows to a delta whose evidence is new, since
// that may prove them absent.
func (s *sinkState) observations(delta inventory.Delta) []inventory.Observation {
	for _, now := range delta.Observed {
		delete(s.carried, now.Key)
	}
	observed := slices.Clip(delta.Observed)
	if delta.EvidenceChanged {
		for key := range s.carried {
			observed = append(observed, inventory.Observation{Key: key})
		}
	}
	return observed
}

// refuse takes back the changes that were too large, and returns the others.
func (s *sinkState) refuse(changes []inventory.Change, keys []inventory.Key) []inventory.Change {
	if len(keys) == 0 {
		return changes
	}
	for _, key := range keys {
		s.tooLarge[key] = s.rows.Get(key)
	}
	s.replan = true
	return slices.DeleteFunc(slices.Clone(changes), func(change inventory.Change) bool {
		key := change.Row().Key()
		refused := s.tooLarge[key] != nil
		if refused {
			s.set(key, change.Before)
		}
		return refused
	})
}

// cover records the coverage that follows from synced evidence, and reports
// whether it differs from what the sink has.
func (s *sinkState) cover(evidence inventory.Evidence) bool {
	if !s.replan {
		return false
	}
	s.replan = false
	for _, row := range s.tooLarge {
		evidence.Coverage = withGapAt(evidence.Coverage, row, inventory.ReasonPayloadTooLarge)
	}
	if evidence.InDoubt {
		// Doubt matters only where it keeps a row from ending.
		for key := range s.carried {
			evidence.Coverage = withGapAt(evidence.Coverage, s.rows.Get(key), inventory.ReasonInputUnreadable)
		}
	}
	before := s.state.Coverage
	s.state.Coverage, s.state.Fresh = inventory.PlanCoverage(before, s.rows.HasRowsOf, evidence)
	s.state.Targets = nil
	if evidence.UnknownTargets == inventory.EndUnknownTargets && len(evidence.Within) == 0 {
		s.state.Targets = append([]inventory.TargetID{}, evidence.Targets...)
	}
	return !slices.Equal(before, s.state.Coverage)
}

// withGapAt returns coverage in which the row's partition is not complete.
func withGapAt(coverage inventory.Coverage, row *inventory.Row, reason string) inventory.Coverage {
	partition := inventory.Partition{Target: row.Target, Namespace: cmp.Or(row.Namespace, inventory.OtherNamespaces)}
	entry, found := coverage.Governing(partition)
	if !found || entry.State != inventory.Complete {
		return coverage
	}
	return inventory.Merge(coverage, inventory.Coverage{{Partition: partition, State: inventory.Unavailable, Reason: reason}})
}

// retire records the end of the inventory, and returns the endings.
func (s *sinkState) retire() []inventory.Change {
	ended := inventory.Delta{Observed: make([]inventory.Observation, 0, s.rows.Len())}
	for row := range s.rows.All() {
		ended.Observed = append(ended.Observed, inventory.Observation{Key: row.Key(), Cause: inventory.NoLongerCollected})
	}
	s.state.Coverage = nil
	s.state.Fresh = nil
	s.state.Targets = []inventory.TargetID{}
	return s.advance(ended)
}
