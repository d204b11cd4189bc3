package postgres

import (
	"context"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/versioning"
)

// pruneSteps drop the history before $1, of the inventories that %s chooses.
// Each is its own transaction, so that no writer waits for the deletions. The
// first has later questions refuse the times that the others spoil.
var pruneSteps = []string{
	`UPDATE {_inventories} SET history_since = $1 WHERE history_since < $1 AND %s`,
	`DELETE FROM {_coverage_history} WHERE valid_to <= $1 AND %s`,
	`DELETE FROM {_runs} r WHERE last_at < $1 AND %s AND EXISTS (SELECT FROM {_runs} later WHERE later.first_at > r.first_at AND later.first_at <= $1
		AND (later.cluster, later.inventory_namespace, later.inventory_name) = (r.cluster, r.inventory_namespace, r.inventory_name))`,
	`DELETE FROM {_history} WHERE valid_to <= $1 AND %s`,
}

// Prune counts the versions that it dropped, which are the rows of the last step.
func (d *database) Prune(ctx context.Context, before time.Time) (dropped int64, _ error) {
	err := d.transact(ctx, d.reading(), func(tx pgx.Tx) error {
		f, err := d.tables.inspect(ctx, tx)
		if err == nil && !f.hasHistory() {
			return backend.ErrNoHistory
		}
		return err
	})
	for i := 0; err == nil && i < len(pruneSteps); i++ {
		err = d.transact(ctx, d.writing(), func(tx pgx.Tx) error {
			tag, err := tx.Exec(ctx, d.tables.SQL(fmt.Sprintf(pruneSteps[i], "TRUE")), before)
			dropped = tag.RowsAffected()
			return err
		})
	}
	return dropped, err
}

// enforceRetention prunes this inventory, and those that nobody writes any more.
func (s *inventorySink) enforceRetention(ctx context.Context, conn *pgx.Conn) error {
	const chosen = `(` + inventoryKey + `) IN (SELECT ` + inventoryKey + ` FROM {_inventories}
		WHERE (` + inventoryKey + `) = ($2, $3, $4) OR writer = jsonb_build_object())`
	before := s.pruneBefore
	s.pruneBefore = time.Time{}
	if before.IsZero() {
		return nil
	}
	for _, step := range pruneSteps {
		err := pgx.BeginTxFunc(ctx, conn, s.session.writing(), func(tx pgx.Tx) error {
			_, err := tx.Exec(ctx, s.Tables.SQL(fmt.Sprintf(step, chosen)), append([]any{before}, s.args()...)...)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *database) Retention(ctx context.Context) (time.Duration, error) {
	var seconds int64
	err := d.transact(ctx, d.reading(), func(tx pgx.Tx) error {
		f, err := d.tables.inspect(ctx, tx)
		if err != nil {
			return err
		}
		return tx.QueryRow(ctx, d.tables.SQL(`SELECT coalesce(max(retention_seconds), 0) FROM `+f.relation("_schema")+` s`)).Scan(&seconds)
	})
	return time.Duration(seconds) * time.Second, err
}

func (d *database) SetRetention(ctx context.Context, keep time.Duration) error {
	return d.transact(ctx, d.writing(), func(tx pgx.Tx) error {
		f, err := d.inspectCurrent(ctx, tx)
		if err != nil {
			return err
		}
		if !f.hasHistory() {
			return backend.ErrNoHistory
		}
		_, err = tx.Exec(ctx, d.tables.SQL(`UPDATE {_schema} SET retention_seconds = $1`), int64(keep/time.Second))
		return err
	})
}

// inspectCurrent refuses tables that no writer of this release has migrated.
// Upkeep does not migrate them itself, since that stops the earlier release's writers.
func (d *database) inspectCurrent(ctx context.Context, tx pgx.Tx) (found, error) {
	f, err := d.tables.inspect(ctx, tx)
	if err == nil && f.version < schemaVersion {
		return f, sink.Terminal(fmt.Errorf("table %s has schema version %d and needs %d: first upgrade a collector that writes to it, or %s",
			d.tables, f.version, schemaVersion, migrateByHand))
	}
	return f, err
}

// timeColumns are all that hold an inventory's times.
var timeColumns = map[string][]string{
	"_inventories":      {"first_at", "last_at", "history_since", "run_first_at", "read_at"},
	"":                  {"exported_at"},
	"_coverage":         {"checked_at", "since", "read_at"},
	"_history":          {"valid_from", "valid_to"},
	"_coverage_history": {"valid_from", "valid_to", "checked_at", "read_at"},
	"_runs":             {"first_at", "last_at", "read_at"},
}

// correctTimes applies versioning.PullBack by the server's clock, and returns
// the record as it then is. No write goes ahead of that clock, but the first
// release's did, and the clock itself may have been wrong.
func (s *inventorySink) correctTimes(ctx context.Context, tx pgx.Tx, held record) (record, error) {
	if !versioning.IsFarAhead(held.lastAt, held.clock) {
		return held, nil
	}
	f, err := s.Tables.inspect(ctx, tx)
	if err != nil {
		return held, err
	}
	all := `SELECT NULL::timestamptz AS at`
	var updates []string
	for _, suffix := range f.suffixes {
		for _, column := range timeColumns[suffix] {
			all += fmt.Sprintf(` UNION SELECT %s FROM {%s} WHERE %s`, column, suffix, ours)
			updates = append(updates, fmt.Sprintf(`UPDATE {%s} SET %s = corrected FROM unnest($4::timestamptz[], $5::timestamptz[]) AS c (wrong, corrected)
				WHERE %[2]s = wrong AND %s`, suffix, column, ours))
		}
	}
	var future []time.Time
	var lastSound time.Time
	err = tx.QueryRow(ctx, s.Tables.SQL(`SELECT array_agg(at ORDER BY at) FILTER (WHERE at > $4), max(at) FILTER (WHERE at <= $4) FROM (`+all+`) times`),
		s.args(held.clock)...).Scan(&future, backend.Time{Time: &lastSound})
	corrected := versioning.PullBack(future, lastSound, held.clock)
	if err != nil || corrected == nil {
		return held, err
	}
	for _, update := range updates {
		if _, err := tx.Exec(ctx, s.Tables.SQL(update), s.args(future, corrected)...); err != nil {
			return held, err
		}
	}
	if _, err := tx.Exec(ctx, s.Tables.SQL(`UPDATE {_inventories} SET corrected_at = $4 WHERE `+ours), s.args(corrected[0])...); err != nil {
		return held, err
	}
	s.run, s.renewed = versioning.Run{}, time.Time{}
	now, err := s.lockRecord(ctx, tx)
	now.revision, now.edited = held.revision, held.edited
	return now, err
}
