package inventory

import (
	"reflect"
	"slices"
	"sync"
)

// Table is an inventory's current rows, with the evidence for what it lacks.
// One collector writes it; any number of cursors follow it.
type Table struct {
	mu       sync.RWMutex
	rows     RowMap
	digest   Digest
	evidence Evidence
	cursors  map[*Cursor]struct{}
	witness  Witness
}

// NewTable returns a table that has no rows and proves nothing.
func NewTable() *Table {
	return &Table{rows: RowMap{}, cursors: map[*Cursor]struct{}{}}
}

// Update runs edit as one step: no reader sees evidence without the rows that
// go with it.
func (t *Table) Update(edit func(Editor)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	edit(Editor{t})
}

// Editor changes a table during Update.
type Editor struct{ table *Table }

// Put adds or replaces a row. An unchanged row ends the work.
func (e Editor) Put(row *Row) {
	t, key := e.table, row.Key()
	before := t.rows.Get(key)
	if before != nil {
		if SameRow(before, row) {
			return
		}
		t.digest.Remove(before.Hash)
	}
	t.rows.Put(row)
	t.digest.Add(row.Hash)
	t.mark(key, "")
}

// Delete ends the row of an object that is known to be gone.
func (e Editor) Delete(key Key) { e.End(key, Deleted) }

// Forget removes a row and proves nothing: sinks keep it until the evidence
// says otherwise, as they would after a restart.
func (e Editor) Forget(key Key) { e.End(key, "") }

// End removes a row from the table, and from the sinks if it has a cause.
func (e Editor) End(key Key, cause Cause) {
	t := e.table
	before := t.rows.Get(key)
	if before == nil {
		return
	}
	t.rows.Delete(key)
	t.digest.Remove(before.Hash)
	t.mark(key, cause)
}

// SetEvidence replaces the evidence, which must not be changed afterwards.
func (e Editor) SetEvidence(evidence Evidence) {
	t := e.table
	if reflect.DeepEqual(t.evidence, evidence) {
		return
	}
	t.evidence = evidence
	for cursor := range t.cursors {
		cursor.evidenceChanged = true
		cursor.wake()
	}
}

func (t *Table) mark(key Key, cause Cause) {
	for cursor := range t.cursors {
		cursor.touched[key] = cause
		cursor.wake()
	}
}

// Same returns the table's own row if that records nothing new over held, and otherwise held.
func (t *Table) Same(held *Row) *Row {
	t.mu.RLock()
	defer t.mu.RUnlock()
	if own := t.rows.Get(held.Key()); own != nil && SameRow(held, own) {
		return own
	}
	return held
}

// Summary returns the digest of the rows and the evidence, without the rows.
func (t *Table) Summary() (Digest, Evidence) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	return t.digest, t.evidence
}

// CountByKind returns how many rows there are of each kind.
func (t *Table) CountByKind() map[string]int {
	t.mu.RLock()
	defer t.mu.RUnlock()
	counts := map[string]int{}
	for row := range t.rows.All() {
		counts[row.Kind]++
	}
	return counts
}

// Snapshot is a table at one moment.
type Snapshot struct {
	Rows     []*Row // in row order
	Digest   Digest
	Evidence Evidence
}

// Snapshot returns the table as it is now.
func (t *Table) Snapshot() Snapshot {
	t.mu.RLock()
	snapshot := Snapshot{slices.AppendSeq(make([]*Row, 0, t.digest.Count), t.rows.All()), t.digest, t.evidence}
	t.mu.RUnlock()
	slices.SortFunc(snapshot.Rows, Compare)
	return snapshot
}
