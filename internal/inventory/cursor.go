package inventory

import "time"

// Cursor remembers which keys changed since its reader last looked, so a slow
// reader costs one entry a key and not one a change. The table's lock guards it.
type Cursor struct {
	table           *Table
	touched         map[Key]Cause // the cause is set if the row was seen to end
	evidenceChanged bool
	since           time.Time
	ready           chan struct{}
}

// Follow returns a cursor that starts at the table's present. Close it.
func (t *Table) Follow() *Cursor {
	cursor := &Cursor{table: t, touched: map[Key]Cause{}, ready: make(chan struct{}, 1)}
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

// UpToDate reports whether neither a row nor the evidence has changed since the
// last Take.
func (c *Cursor) UpToDate() bool {
	c.table.mu.RLock()
	defer c.table.mu.RUnlock()
	return len(c.touched) == 0 && !c.evidenceChanged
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
	for key, cause := range c.touched {
		observed = append(observed, Observation{key, c.table.rows.Get(key), cause})
	}
	return c.advance(observed)
}

// TakeAll is Take for every key, changed or not, that the table or held has.
// A reader needs it at first, and when new evidence may prove held rows absent.
func (c *Cursor) TakeAll(held RowMap) Delta {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	observed := make([]Observation, 0, c.table.digest.Count)
	for row := range c.table.rows.All() {
		observed = append(observed, Observation{Key: row.Key(), Row: row})
	}
	for row := range held.All() {
		if key := row.Key(); c.table.rows.Get(key) == nil {
			observed = append(observed, Observation{Key: key, Cause: c.touched[key]})
		}
	}
	return c.advance(observed)
}

func (c *Cursor) advance(observed []Observation) Delta {
	delta := Delta{observed, c.table.evidence, c.evidenceChanged, c.since}
	c.touched = map[Key]Cause{}
	c.evidenceChanged = false
	c.since = time.Time{}
	return delta
}

// Return gives back a delta that could not be delivered, so that the proof of
// its deletions is not lost. What has happened to a key since then wins.
func (c *Cursor) Return(delta Delta) {
	c.table.mu.Lock()
	defer c.table.mu.Unlock()
	for _, observed := range delta.Observed {
		if _, newer := c.touched[observed.Key]; !newer {
			c.touched[observed.Key] = observed.Cause
		}
	}
	c.evidenceChanged = c.evidenceChanged || delta.EvidenceChanged
	if !delta.Since.IsZero() {
		c.since = delta.Since
	}
}
