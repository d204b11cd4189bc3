package readapi

import (
	"sync"
	"time"

	"github.com/google/btree"

	"github.com/kollect/kollect/internal/inventory"
)

// indexLifetime is how long an index is kept after its last page.
const indexLifetime = 5 * time.Minute

// index keeps a table's rows in order, so that a page costs its own size and
// the changes since the last one. A table has one only while it is being read.
type index struct {
	mu      sync.Mutex
	changes *inventory.Cursor
	ordered *btree.BTreeG[*inventory.Row] // nil until the first read
	byKey   inventory.RowMap
	// lastUsed is guarded by the lock of indexes.
	lastUsed time.Time
}

// ascend visits the rows that follow after, or all if that is nil, until visit
// returns false. It returns the evidence that goes with them.
func (x *index) ascend(after *inventory.Row, visit func(*inventory.Row) bool) inventory.Evidence {
	x.mu.Lock()
	defer x.mu.Unlock()
	evidence := x.catchUp()
	if after == nil {
		x.ordered.Ascend(visit)
	} else {
		x.ordered.AscendGreaterOrEqual(after, func(row *inventory.Row) bool { return inventory.Compare(row, after) == 0 || visit(row) })
	}
	return evidence
}

func (x *index) catchUp() inventory.Evidence {
	var delta inventory.Delta
	if x.ordered == nil {
		delta = x.changes.TakeAll(nil)
		x.ordered = btree.NewG(32, func(a, b *inventory.Row) bool { return inventory.Compare(a, b) < 0 })
		x.byKey = inventory.RowMap{}
	} else {
		delta = x.changes.Take()
	}
	for _, observed := range delta.Observed {
		if before := x.byKey.Get(observed.Key); before != nil {
			x.ordered.Delete(before)
			x.byKey.Delete(observed.Key)
		}
		if observed.Row != nil {
			x.ordered.ReplaceOrInsert(observed.Row)
			x.byKey.Put(observed.Row)
		}
	}
	return delta.Evidence
}

type indexes struct {
	mu      sync.Mutex
	byTable map[*inventory.Table]*index
}

func (all *indexes) of(table *inventory.Table) *index {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.byTable == nil {
		all.byTable = map[*inventory.Table]*index{}
	}
	if all.byTable[table] == nil {
		all.byTable[table] = &index{changes: table.Follow()}
	}
	all.byTable[table].lastUsed = time.Now()
	return all.byTable[table]
}

func (all *indexes) dropUnusedSince(since time.Time) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for table, index := range all.byTable {
		if index.lastUsed.Before(since) {
			index.changes.Close()
			delete(all.byTable, table)
		}
	}
}
