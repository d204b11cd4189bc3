package postgres

import (
	"context"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/store/index"
	"github.com/kollect/kollect/internal/store/versioning"
)

// A statement takes many rows as arrays, one for each column. COPY would be no
// faster for long, and row-level security refuses it.
const (
	chunkRows  = 1000
	chunkBytes = 4 << 20

	rowContent = "resource_namespace, resource_name, api_group, kind, payload, row_hash, resource_id, derived, terms, owned, managers, field_managers, definitions"
	// someRows takes a target and its UIDs. It joins nothing, so that whatever the
	// table's statistics say, a change costs a look-up by key.
	someRows = ours + " AND target_namespace = $4 AND target_name = $5 AND source_uid = ANY ($6::text[])"
)

// rows writes a target at a time, in chunks.
func (w *write) rows(ctx context.Context, changes []inventory.Change) error {
	for len(changes) > 0 {
		target, count, size := changes[0].Row().Target, 0, 0
		for count < min(len(changes), chunkRows) && size < chunkBytes && changes[count].Row().Target == target {
			size += changes[count].Row().Attributes.Len()
			count++
		}
		if err := w.chunk(ctx, target, changes[:count]); err != nil {
			return err
		}
		changes = changes[count:]
		if len(changes) == 0 {
			// The last chunk goes with the rest of the write.
			return nil
		}
		if err := w.flush(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (w *write) chunk(ctx context.Context, target inventory.TargetID, changes []inventory.Change) error {
	var replaced []string
	for _, change := range changes {
		if change.Before != nil && change.After != nil && change.Before.Hash != change.After.Hash {
			replaced = append(replaced, text(change.After.UID))
		}
	}
	stored, err := w.readStored(ctx, target, replaced)
	if err != nil {
		return err
	}
	var (
		removed              []string
		ended                = map[versioning.Event][]string{}
		written, reconfirmed columns
	)
	for _, change := range changes {
		uid := text(change.Row().UID)
		previous := stored[uid]
		switch row := change.After; {
		case row == nil:
			removed = append(removed, uid)
			why := versioning.Ending(change)
			ended[why] = append(ended[why], uid)
		case change.Before != nil && change.Before.Hash == row.Hash:
			// An edited profile gave the same values, which is no new version.
			reconfirmed.add(uid, w.DefinitionsOf(row), versioning.FieldManagers(row))
		default:
			version := w.Begin(previous.Row, row)
			// A repair finds its version still open, and leaves it so.
			if previous.Row != nil && previous.Hash != row.Hash {
				ended[version.Began] = append(ended[version.Began], uid)
			}
			payload := withoutNUL(row.AppendJSON(nil))
			w.bytes += int64(len(payload))
			written.add(uid, text(row.Namespace), text(row.Name), text(row.Group), text(row.Kind), string(payload), row.Hash.String(),
				text(version.ID), string(withoutNUL([]byte(index.Derived(version.Indexed)))), strings.Join(version.Terms, " "), strconv.FormatBool(version.Owned),
				version.Managers, string(version.FieldManagers), version.Definitions, string(version.Began), previous.id)
		}
	}
	key := []any{text(target.Namespace), text(target.Name)}
	if len(removed) > 0 {
		w.queue(`DELETE FROM {} WHERE `+someRows, append(key, removed)...)
	}
	for why, uids := range ended {
		if w.history {
			w.queue(`UPDATE {_history} SET valid_to = $7, ended = $8 WHERE valid_to IS NULL AND `+someRows, append(key, uids, w.At, string(why))...)
		}
	}
	if len(written) > 0 {
		w.queue(w.upsert(), append(append(key, w.At), written.args()...)...)
	}
	if len(reconfirmed) > 0 {
		w.reconfirm(append(key, reconfirmed.args()...))
	}
	return nil
}

func (w *write) upsert() string {
	const input = `WITH input AS (SELECT $1::text AS cluster, $2::text AS inventory_namespace, $3::text AS inventory_name,
			$4::text AS target_namespace, $5::text AS target_name, source_uid, resource_namespace, resource_name, api_group, kind,
			payload::jsonb, row_hash, resource_id, nullif(derived, '')::jsonb AS derived, string_to_array(terms, ' ') AS terms, owned::boolean,
			nullif(managers, '') AS managers, nullif(field_managers, '') AS field_managers, nullif(definitions, '') AS definitions,
			began, nullif(previous, '')::bigint AS previous
		FROM unnest($7::text[], $8::text[], $9::text[], $10::text[], $11::text[], $12::text[], $13::text[], $14::text[], $15::text[],
			$16::text[], $17::text[], $18::text[], $19::text[], $20::text[], $21::text[], $22::text[])
			AS given (source_uid, ` + rowContent + `, began, previous))`
	const history = `, kept AS (INSERT INTO {_history} (` + rowKey + `, ` + rowContent + `, began, previous, valid_from)
		SELECT ` + rowKey + `, ` + rowContent + `, began, previous, $6::timestamptz FROM input
		ON CONFLICT (` + rowKey + `) WHERE valid_to IS NULL DO NOTHING)`
	replaced := rowContent + ", began, exported_at"
	current := ` INSERT INTO {} (` + rowKey + `, ` + replaced + `) SELECT ` + rowKey + `, ` + rowContent + `, began, $6::timestamptz FROM input
		ON CONFLICT (` + rowKey + `) DO UPDATE SET (` + replaced + `) = (excluded.` + strings.ReplaceAll(replaced, ", ", ", excluded.") + `)`
	if w.history {
		return input + history + current
	}
	return input + current
}

func (w *write) reconfirm(args []any) {
	const (
		position      = `[array_position($6::text[], source_uid)]`
		definitions   = `($7::text[])` + position
		fieldManagers = `field_managers = coalesce(field_managers, nullif(($8::text[])` + position + `, ''))`
	)
	w.queue(`UPDATE {} SET definitions = `+definitions+`, `+fieldManagers+` WHERE `+someRows, args...)
	if w.history {
		w.queue(`UPDATE {_history} SET later_definitions = `+definitions+`, `+fieldManagers+` WHERE valid_to IS NULL AND `+someRows, args...)
	}
}

// storedRow is a row's current version. It is zero if there is none.
type storedRow struct {
	*inventory.Row
	// id is empty without history.
	id string
}

// readStored returns, by UID, the current versions of some rows.
func (w *write) readStored(ctx context.Context, target inventory.TargetID, uids []string) (map[string]storedRow, error) {
	if len(uids) == 0 {
		return nil, nil
	}
	rest := `'', coalesce(definitions, '') FROM {} WHERE `
	if w.history {
		rest = `version_id::text, coalesce(later_definitions, definitions, '') FROM {_history} WHERE valid_to IS NULL AND `
	}
	rows, _ := w.tx.Query(ctx, w.sink.Tables.SQL(`SELECT source_uid, resource_namespace, resource_name, api_group, kind, row_hash,
		coalesce(payload ->> 'version', ''), payload -> 'attributes', payload -> 'errors', coalesce(field_managers, ''), `+rest+someRows), w.sink.args(text(target.Namespace), text(target.Name), uids)...)
	type result struct {
		storedRow
		hash, fieldManagers, definitions string
		attributes                       []byte
	}
	results, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (r result, err error) {
		r.Row = &inventory.Row{Target: target}
		err = row.Scan(&r.UID, &r.Namespace, &r.Name, &r.Group, &r.Kind, &r.hash, &r.Version, &r.attributes, &r.Errors, &r.fieldManagers, &r.id, &r.definitions)
		return r, err
	})
	if err != nil {
		return nil, err
	}
	stored := make(map[string]storedRow, len(results))
	for _, r := range results {
		r.Hash, _ = inventory.ParseHash(r.hash) // An edited row gets the zero hash.
		r.Attributes, r.Errors = inventory.Plain(respelled(r.attributes)), respelled(r.Errors)
		r.Provenance, err = w.definitions.Provenance(r.definitions, r.fieldManagers)
		if err != nil {
			return nil, err
		}
		stored[r.UID] = r.storedRow
	}
	return stored, nil
}

// respelled gives JSON the bytes that it was collected as, which jsonb does not keep.
func respelled(stored []byte) []byte {
	value, err := object.Parse(stored)
	if err != nil {
		return stored
	}
	collected, err := object.Append(nil, value)
	if err != nil {
		return stored
	}
	return collected
}

// columns gathers rows as an array for each column.
type columns [][]string

func (c *columns) add(values ...string) {
	if *c == nil {
		*c = make(columns, len(values))
	}
	for i, value := range values {
		(*c)[i] = append((*c)[i], value)
	}
}

func (c columns) args() []any {
	args := make([]any, len(c))
	for i, column := range c {
		args[i] = column
	}
	return args
}
