package postgres

import (
	"context"
	"strings"

	"github.com/jackc/pgx/v5"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/index"
	"github.com/kollect/kollect/internal/store/versioning"
)

// Rewrite takes an inventory at a time, so that only that one's writer waits.
func (d *database) Rewrite(ctx context.Context, edit backend.Edit) error {
	var suffixes []string
	var keys [][]any
	err := d.transact(ctx, d.reading(), func(tx pgx.Tx) error {
		f, err := d.inspectCurrent(ctx, tx)
		if err != nil {
			return err
		}
		suffixes = []string{""}
		if f.has("_history") {
			suffixes = append(suffixes, "_history")
		}
		rows, _ := tx.Query(ctx, d.tables.SQL(`SELECT `+inventoryKey+` FROM {_inventories} ORDER BY `+inventoryKey))
		keys, err = pgx.CollectRows(rows, func(row pgx.CollectableRow) ([]any, error) { return row.Values() })
		return err
	})
	for i := 0; err == nil && i < len(keys); i++ {
		err = d.transact(ctx, d.writing(), func(tx pgx.Tx) error {
			return d.rewriteInventory(ctx, tx, suffixes, keys[i], edit)
		})
	}
	return err
}

func (d *database) rewriteInventory(ctx context.Context, tx pgx.Tx, suffixes []string, key []any, edit backend.Edit) error {
	if _, err := tx.Exec(ctx, d.tables.SQL(`SELECT FROM {_inventories} WHERE `+ours+` FOR UPDATE`), key...); err != nil {
		return err
	}
	edited := false
	noting := func(cluster string, stored *inventory.Row) (*inventory.Row, error) {
		row, err := edit(cluster, stored)
		edited = edited || row != nil
		return row, err
	}
	for _, suffix := range suffixes {
		if err := d.rewriteTable(ctx, tx, suffix, key, noting); err != nil {
			return err
		}
	}
	if !edited {
		return nil
	}
	// A running collector then loads the rows again before it writes.
	_, err := tx.Exec(ctx, d.tables.SQL(`UPDATE {_inventories} SET revision = revision + 1 WHERE `+ours), key...)
	return err
}

// rewriteTable finds a row again by its place. A ctid alone would not do, since
// each partition of a partitioned table counts from the start.
func (d *database) rewriteTable(ctx context.Context, tx pgx.Tx, suffix string, key []any, edit backend.Edit) error {
	cluster := key[0].(string)
	var updates pgx.Batch
	visit := func(scan backend.Scanner) error {
		var partition, place string
		var stored inventory.Row
		var attributes []byte
		err := scan(&partition, &place, &stored.Target.Namespace, &stored.Target.Name, &stored.Namespace, &stored.Name, &stored.UID,
			&stored.Group, &stored.Version, &stored.Kind, &attributes, &stored.Errors)
		if err != nil {
			return err
		}
		stored.Attributes, stored.Errors = inventory.Plain(respelled(attributes)), respelled(stored.Errors)
		row, err := edit(cluster, &stored)
		if err != nil || row == nil {
			return err
		}
		version := versioning.Index(cluster, row)
		updates.Queue(d.tables.SQL(`UPDATE {`+suffix+`} SET payload = $2::text::jsonb, row_hash = $3, derived = nullif($4, '')::jsonb, terms = string_to_array($5, ' ')
			WHERE ctid = $1::text::tid AND tableoid = $6::text::oid`), place, string(withoutNUL(row.AppendJSON(nil))), inventory.Seal(*row).Hash.String(),
			index.Derived(version.Indexed), strings.Join(version.Terms, " "), partition)
		return nil
	}
	flush := func() error {
		queued := updates
		updates = pgx.Batch{}
		return tx.SendBatch(ctx, &queued).Close()
	}
	return (&transaction{tx: tx}).Stream(ctx, d.tables.SQL(`SELECT tableoid::text, ctid::text, target_namespace, target_name, resource_namespace, resource_name, source_uid,
		api_group, coalesce(payload ->> 'version', ''), kind, payload -> 'attributes', payload -> 'errors' FROM {`+suffix+`} WHERE `+ours), key, visit, flush)
}
