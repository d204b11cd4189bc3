package inventory

import "iter"

// RowMap has rows by their keys: first by target, then by UID. That takes less
// than half the memory of a map by Key, and a cluster's rows are in several.
// A nil map can be read.
type RowMap map[TargetID]map[string]*Row

// NewRowMap returns a map of some rows.
func NewRowMap(rows ...*Row) RowMap {
	m := RowMap{}
	for _, row := range rows {
		m.Put(row)
	}
	return m
}

// Get returns nil if there is no such row.
func (m RowMap) Get(key Key) *Row { return m[key.Target][key.UID] }

// Put adds or replaces a row.
func (m RowMap) Put(row *Row) {
	if m[row.Target] == nil {
		m[row.Target] = map[string]*Row{}
	}
	m[row.Target][row.UID] = row
}

// Delete also lets go of a target that has no row left.
func (m RowMap) Delete(key Key) {
	delete(m[key.Target], key.UID)
	if len(m[key.Target]) == 0 {
		delete(m, key.Target)
	}
}

// HasRowsOf reports whether a target has any.
func (m RowMap) HasRowsOf(target TargetID) bool { return len(m[target]) > 0 }

// Len counts the rows.
func (m RowMap) Len() (count int) {
	for _, rows := range m {
		count += len(rows)
	}
	return count
}

// All yields the rows in no order.
func (m RowMap) All() iter.Seq[*Row] {
	return func(yield func(*Row) bool) {
		for _, rows := range m {
			for _, row := range rows {
				if !yield(row) {
					return
				}
			}
		}
	}
}
