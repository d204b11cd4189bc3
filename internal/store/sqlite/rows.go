package sqlite

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/selector"
	"github.com/kollect/kollect/internal/store/versioning"
)

// rowWriter ends and begins the versions of one batch.
type rowWriter struct {
	*versioning.Write
	inventory   int64
	definitions *versioning.Definitions
	bases       bases
	terms       termWriter
	bytes       int64
	// These are buffers for the version that is being written.
	row                 inventory.Row
	attributes, content []byte

	find, end, begin, confirm statement
	// inserts runs begin and edits the index. Nothing else in a batch reads what it writes.
	inserts queue
	lastID  int64
}

func newRowWriter(ctx context.Context, tx *sql.Tx, w *versioning.Write, inventoryID int64, packer *packer) *rowWriter {
	return &rowWriter{
		Write: w, inventory: inventoryID, definitions: definitionsIn(ctx, tx),
		bases: bases{tx: tx, packer: packer}, terms: newTermWriter(tx),
		find: statement{tx: tx, text: `SELECT v.id, coalesce(v.base, 0), api_version, errors, coalesce(later_definitions, definitions, ''), ` + contentColumn + `
			FROM row_versions v INDEXED BY rows_current` + withBases + `
			WHERE resource_id = ? AND inventory = ? AND valid_to IS NULL AND target_namespace = ? AND target_name = ? AND source_uid = ?`},
		end: statement{tx: tx, text: `UPDATE row_versions SET valid_to = ?, ended = ? WHERE id = ?`},
		begin: statement{tx: tx, text: `INSERT INTO row_versions (id, inventory, valid_from, target_namespace, target_name,
				resource_id, resource_namespace, resource_name, source_uid, api_group, api_version, kind, errors,
				previous, began, managers, owned, definitions, attributes, field_managers, base, packed)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, nullif(?, 0), ?, ?, ?, ?, ?, ?, nullif(?, 0), ?)`},
		confirm: statement{tx: tx, text: `UPDATE row_versions SET later_definitions = ?, field_managers = iif(base IS NULL, coalesce(field_managers, ?), NULL) WHERE id = ?`},
	}
}

// storedRow is a row's current version.
type storedRow struct {
	*inventory.Row
	id, base int64
	content  []byte
}

// changesPerFlush bounds the memory of the index's edits.
const changesPerFlush = 20_000

func (w *rowWriter) write(ctx context.Context, changes []inventory.Change) error {
	// The index needs each version's id before the queue has inserted it.
	err := w.bases.tx.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM row_versions`).Scan(&w.lastID)
	for i := 0; i < len(changes) && err == nil; i++ {
		err = w.writeFirst(ctx, changes[i:])
		if err == nil && (i+1)%changesPerFlush == 0 {
			err = w.terms.flush(ctx, &w.inserts)
		}
	}
	if err == nil {
		err = w.terms.flush(ctx, &w.inserts)
	}
	return cmp.Or(err, w.inserts.wait(ctx))
}

// writeFirst writes one change. Those after it only lend a sample of its target's rows.
func (w *rowWriter) writeFirst(ctx context.Context, changes []inventory.Change) error {
	change := changes[0]
	previous, err := w.read(ctx, change.Before)
	switch {
	case err != nil:
		return err
	case change.After == nil:
		w.endVersion(ctx, previous, versioning.Ending(change))
		return w.end.err
	case previous.Row != nil && change.Before.Hash == change.After.Hash:
		// An edited profile gave the same values, which is no new version.
		w.confirm.exec(ctx, w.DefinitionsOf(change.After), orNull(versioning.FieldManagers(change.After)), previous.id)
		return w.confirm.err
	}
	row := w.unpacked(change.After)
	version := w.Begin(previous.Row, row)
	w.endVersion(ctx, previous, version.Began)

	var attributes, fieldManagers string
	var against base
	var packed []byte
	if row.Attributes.Len()+len(version.FieldManagers) < packFrom {
		attributes, fieldManagers = cmp.Or(row.Attributes.String(), "{}"), string(version.FieldManagers)
	} else {
		against, err = w.baseFor(ctx, previous, changes)
		if err != nil {
			return err
		}
		w.content = appendContent(w.content[:0], row, version.FieldManagers)
		packed, err = w.bases.packer.pack(against, w.content)
		if err != nil {
			return err
		}
	}
	w.lastID++
	err = w.inserts.add(ctx, &w.begin, w.lastID, w.inventory, micros(w.At), row.Target.Namespace, row.Target.Name,
		version.ID, row.Namespace, row.Name, row.UID, row.Group, row.Version, row.Kind, orNull(string(row.Errors)),
		previous.id, string(version.Began), orNull(version.Managers), version.Owned, orNull(version.Definitions),
		attributes, orNull(fieldManagers), against.id, packed)
	w.terms.add(false, version.Terms, w.lastID)
	w.bytes += int64(row.Attributes.Len() + len(row.Errors))
	return cmp.Or(w.end.err, err)
}

// unpacked spares each step the unpacking of a row. Its result is valid until the next call.
func (w *rowWriter) unpacked(row *inventory.Row) *inventory.Row {
	w.attributes = row.Attributes.AppendTo(w.attributes[:0])
	w.row = *row
	w.row.Attributes = inventory.Plain(w.attributes)
	return &w.row
}

// appendContent appends what is packed of a version.
func appendContent(dst []byte, row *inventory.Row, fieldManagers []byte) []byte {
	if row.Attributes.IsZero() {
		dst = append(dst, "{}"...)
	}
	dst = row.Attributes.AppendTo(dst)
	dst = append(dst, newline...)
	return append(dst, fieldManagers...)
}

// read returns the stored version of a row, whose Row is nil if there is none.
func (w *rowWriter) read(ctx context.Context, held *inventory.Row) (*storedRow, error) {
	if held == nil || !w.find.prepare(ctx) {
		return &storedRow{}, w.find.err
	}
	row := *held
	stored := &storedRow{Row: &row}
	var digest string
	err := w.find.prepared.QueryRow(selector.ID(row.Group, row.Kind, row.Namespace, row.Name), w.inventory, row.Target.Namespace, row.Target.Name, row.UID).Scan(
		&stored.id, &stored.base, &row.Version, &row.Errors, &digest, &stored.content)
	if errors.Is(err, sql.ErrNoRows) {
		return w.readEdited(ctx, held)
	}
	if err != nil {
		return nil, err
	}
	attributes, fieldManagers, _ := bytes.Cut(stored.content, newline)
	row.Attributes = inventory.Plain(attributes)
	row.Provenance, err = w.definitions.Provenance(digest, string(fieldManagers))
	return stored, err
}

// readEdited finds a version whose name was edited by hand, and no longer gives its ID.
func (w *rowWriter) readEdited(ctx context.Context, held *inventory.Row) (*storedRow, error) {
	stored := &storedRow{}
	err := w.bases.tx.QueryRowContext(ctx, `SELECT coalesce(max(id), 0) FROM row_versions
		WHERE resource_namespace = ? AND resource_name = ? AND inventory = ? AND valid_to IS NULL AND target_namespace = ? AND target_name = ? AND source_uid = ?`,
		held.Namespace, held.Name, w.inventory, held.Target.Namespace, held.Target.Name, held.UID).Scan(&stored.id)
	if stored.id != 0 {
		stored.Row = held
	}
	return stored, err
}

func (w *rowWriter) endVersion(ctx context.Context, stored *storedRow, why versioning.Event) {
	if stored.Row == nil {
		return
	}
	w.end.exec(ctx, micros(w.At), string(why), stored.id)
	terms := versioning.Index(w.Cluster, stored.Row).Terms
	w.terms.remove(false, terms, stored.id)
	w.terms.add(true, terms, stored.id)
}

func (w *rowWriter) baseFor(ctx context.Context, previous *storedRow, changes []inventory.Change) (base, error) {
	if previous.base != 0 {
		own, err := w.bases.ofObject(ctx, previous)
		if err != nil || len(own.content) > 0 {
			return own, err
		}
	}
	return w.bases.ofTarget(ctx, changes[0].After.Target.String(), func() []byte { return sample(changes) })
}

// sample joins a few rows of the first change's target, from all over the batch.
func sample(changes []inventory.Change) []byte {
	const rows = 8
	count := slices.IndexFunc(changes, func(change inventory.Change) bool { return change.Row().Target != changes[0].After.Target })
	if count < 0 {
		count = len(changes)
	}
	var content []byte
	for i := 0; i < count && len(content) < sampleBytes; i += max(1, count/rows) {
		if row := changes[i].After; row != nil {
			content = appendContent(content, row, []byte(versioning.FieldManagers(row)))
		}
	}
	return content
}
