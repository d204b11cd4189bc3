package sqlite

import (
	"cmp"
	"context"
	"database/sql"
	"maps"
	"slices"
	"strconv"

	"github.com/kollect/kollect/internal/object"
)

// termWriter gathers a batch's edits of the index. Writing them in the index's
// own order, and the new ones in one statement, is several times faster.
type termWriter struct {
	// These are by whether the versions have ended.
	removed, added map[bool]versionsByTerm
	drop, insert   statement
	text           []byte
}

type versionsByTerm map[string][]int64

func newTermWriter(tx *sql.Tx) termWriter {
	return termWriter{
		removed: map[bool]versionsByTerm{false: {}, true: {}},
		added:   map[bool]versionsByTerm{false: {}, true: {}},
		drop:    statement{tx: tx, text: `DELETE FROM terms WHERE ended = ? AND term = ? AND version = ?`},
		insert:  statement{tx: tx, text: `INSERT OR IGNORE INTO terms SELECT ?, key, value FROM json_each(?)`},
	}
}

func (t *termWriter) add(ended bool, terms []string, version int64) {
	t.added[ended].file(terms, version)
}

func (t *termWriter) remove(ended bool, terms []string, version int64) {
	t.removed[ended].file(terms, version)
}

func (v versionsByTerm) file(terms []string, version int64) {
	for _, term := range terms {
		v[term] = append(v[term], version)
	}
}

// flush puts the edits on a queue.
func (t *termWriter) flush(ctx context.Context, to *queue) (err error) {
	for ended, entries := range t.removed {
		// Given them all at once, SQLite would pass over the whole index.
		for _, term := range slices.Sorted(maps.Keys(entries)) {
			for _, version := range entries[term] {
				err = cmp.Or(err, to.add(ctx, &t.drop, ended, term, version))
			}
		}
		clear(entries)
	}
	for ended, entries := range t.added {
		if len(entries) > 0 {
			t.text = entries.appendJSON(t.text[:0])
			err = cmp.Or(err, to.add(ctx, &t.insert, ended, string(t.text)))
		}
		clear(entries)
	}
	return err
}

// appendJSON appends an object of term to version. A term may repeat, and
// json_each gives every member.
func (v versionsByTerm) appendJSON(text []byte) []byte {
	separator := byte('{')
	for _, term := range slices.Sorted(maps.Keys(v)) {
		for _, version := range v[term] {
			text = object.AppendString(append(text, separator), term)
			text = strconv.AppendInt(append(text, ':'), version, 10)
			separator = ','
		}
	}
	return append(text, '}')
}
