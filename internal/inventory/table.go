package inventory

import (
	"maps"
	"reflect"
	"slices"
	"sync"
	"time"
)

// Table is an inventory's current rows, with the evidence for what it lacks.
// One collector writes it; any number of cursors follow it.
type Table struct {
	mu       sync.RWMutex
	rows     map[Key]*Row
	digest   Digest
	evidence Evidence
	cursors  map[*Cursor]struct{}
}

// NewTable returns a table that has no rows and proves nothing.
func NewTable() *Table {
	return &Table{rows: map[Key]*Row{}, cursors: map[*Cursor]struct{}{}}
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

// Put adds or replaces a row. An unchanged hash ends the work.
func (e Editor) Put(row *Row) {
	t, key := e.table, row.Key()
	if before := t.rows[key]; before != nil {
		if before.Hash == row.Hash {
			return
		}
		t.digest.Remove(before.Hash)
	}
	t.rows[key] = row
	t.digest.Add(row.Hash)
	t.mark(key, false)
}

// Delete removes a row that was seen to go, and so removes it from sinks.
func (e Editor) Delete(key Key) { e.remove(key, true) }

// Forget removes a row and proves nothing: sinks keep it until the evidence
// says otherwise, as they would after a restart.
func (e Editor) Forget(key Key) { e.remove(key, false) }

func (e Editor) remove(key Key, deleted bool) {
	t := e.table
	if before := t.rows[key]; before != nil {
		delete(t.rows, key)
		t.digest.Remove(before.Hash)
		t.mark(key, deleted)
	}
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

func (t *Table) mark(key Key, deleted bool) {
	for cursor := range t.cursors {
		cursor.touched[key] = deleted
		cursor.wake()
	}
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
	for _, row := range t.rows {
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
	snapshot := Snapshot{slices.AppendSeq(make([]*Row, 0, len(t.rows)), maps.Values(t.rows)), t.digest, t.evidence}
	t.mu.RUnlock()
	sortByRow(snapshot.Rows, func(row *Row) *Row { return row })
	return snapshot
}

// Cursor remembers which keys changed since its reader last looked, so a slow
// reader costs one entry a key and not one a change. The table's lock guards it.
type Cursor struct {
	table           *Table
	touched         map[Key]bool // true if the row was seen to go
	evidenceChanged bool
	since           time.Time
	ready           chan struct{}
}

// Follow returns a cursor that starts at the table's present. Close it.
func (t *Table) Follow() *Cursor {
	cursor := &Cursor{table: t, touched: map[Key]bool{}, ready: make(chan struct{}, 1)}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cursors[cursor] = struct{}{}
	return cursor
}

// Close stops the table from recording changes for the cursor.
func (c *Cursor) Close() {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	delete(c.table.cursors, c)
}

// Ready receives after the table has changed.
func (c *Cursor) Ready() <-chan struct{} { return c.ready }

// Pending counts the keys that changed since the last Take.
func (c *Cursor) Pending() int {
	c.table.mu.RLock()
	defer c.table.mu.RUnlock()
	return len(c.touched)
}

func (c *Cursor) wake() {
	if c.since.IsZero() {
		c.since = time.Now()
	}
	select {
	case c.ready <- struct{}{}:
	default:
	}
}

// Delta is what a cursor has to tell.
type Delta struct {
	Observed        []Observation
	Evidence        Evidence
	EvidenceChanged bool
	// Since is when the oldest of these changes reached the table.
	Since time.Time
}

// Take returns the keys that changed since the last call, at a cost that
// follows their number.
func (c *Cursor) Take() Delta {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	observed := make([]Observation, 0, len(c.touched))
	for key, deleted := range c.touched {
		observed = append(observed, Observation{key, c.table.rows[key], deleted})
	}
	return c.advance(observed)
}

// TakeAll is Take for every key, changed or not, that the table or held has.
// A reader needs it at first, and when new evidence may prove held rows absent.
func (c *Cursor) TakeAll(held map[Key]*Row) Delta {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	observed := make([]Observation, 0, len(c.table.rows))
	for key, row := range c.table.rows {
		observed = append(observed, Observation{Key: key, Row: row})
	}
	for key := range held {
		if c.table.rows[key] == nil {
			observed = append(observed, Observation{Key: key, Deleted: c.touched[key]})
		}
	}
	return c.advance(observed)
}

func (c *Cursor) advance(observed []Observation) Delta {
	delta := Delta{observed, c.table.evidence, c.evidenceChanged, c.since}
	c.touched, c.evidenceChanged, c.since = map[Key]bool{}, false, time.Time{}
	return delta
}

// Return gives back a delta that could not be delivered, so that the proof of
// its deletions is not lost. What has happened to a key since then wins.
func (c *Cursor) Return(delta Delta) {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	for _, observed := range delta.Observed {
		if _, newer := c.touched[observed.Key]; !newer {
			c.touched[observed.Key] = observed.Deleted
		}
	}
	c.evidenceChanged = c.evidenceChanged || delta.EvidenceChanged
	if !delta.Since.IsZero() {
		c.since = delta.Since
	}
}
