package postgres

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/backend"
)

// poolSize bounds the questions that run at once. The others wait their turn.
const poolSize = 8

// database is a sink's tables, open for questions.
type database struct {
	connector
	given  *pgx.ConnConfig
	pool   *pgxpool.Pool
	tables Tables
}

// Connect opens the tables that name gives as TABLE or SCHEMA.TABLE. It may be
// empty if the database has those of just one sink.
func Connect(ctx context.Context, config *pgx.ConnConfig, name string) (backend.Database, error) {
	d := &database{connector: newConnector(config), given: config}
	settings, err := pgxpool.ParseConfig("")
	if err != nil {
		return nil, err
	}
	settings.ConnConfig = d.config
	settings.MaxConns = poolSize
	settings.MaxConnIdleTime = time.Minute
	// A connection that died with the server is then never handed out.
	settings.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	d.pool, err = pgxpool.NewWithConfig(ctx, settings)
	if err != nil {
		return nil, err
	}
	if err := d.transact(ctx, d.reading(), func(tx pgx.Tx) error { return d.findTables(ctx, tx, name) }); err != nil {
		d.pool.Close()
		return nil, err
	}
	return d, nil
}

func (d *database) begin(ctx context.Context, options pgx.TxOptions) (tx pgx.Tx, err error) {
	err = whileFull(ctx, func() error {
		tx, err = d.pool.BeginTx(ctx, options)
		return err
	})
	return tx, err
}

func (d *database) transact(ctx context.Context, options pgx.TxOptions, work func(pgx.Tx) error) error {
	tx, err := d.begin(ctx, options)
	if err != nil {
		return explainQuery(ctx, err)
	}
	defer func() { _ = tx.Rollback(ctx) }() // This does nothing after a commit.
	if err := work(tx); err != nil {
		return explainQuery(ctx, err)
	}
	return explainQuery(ctx, tx.Commit(ctx))
}

func (d *database) findTables(ctx context.Context, tx pgx.Tx, name string) error {
	known, err := listTables(ctx, tx)
	switch {
	case err != nil:
		return err
	case len(known) == 0, name == "" && len(known) > 1:
		return &backend.TableError{Known: known}
	case name == "":
		name = known[0]
	}
	d.tables, err = ParseTables(name)
	if err != nil {
		return err
	}
	f, err := d.tables.inspect(ctx, tx)
	if err == nil && len(f.missing(false)) > 0 {
		return &backend.TableError{Name: d.tables.String(), Known: known}
	}
	return err
}

func (d *database) Sink(cluster string, id inventory.ID, history bool) sink.Sink {
	// Upkeep migrates nothing, since that would stop the writers of an earlier release.
	return New(Options{Connection: d.given, Tables: d.tables, Cluster: cluster, Inventory: id, History: history, Existing: true})
}

func (d *database) Close() error {
	d.pool.Close()
	return nil
}

// explainQuery also marks the errors which say that the server is out of reach.
func explainQuery(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	_, connecting := errors.AsType[*pgconn.ConnectError](err)
	_, network := errors.AsType[*net.OpError](err)
	shutDown := strings.HasPrefix(codeOf(err), "57P") || errors.Is(err, io.ErrUnexpectedEOF)
	explained := explain(err)
	if (connecting || network || shutDown) && sink.ClassOf(explained) == sink.ClassTransient {
		return fmt.Errorf("%w: %w", backend.ErrUnavailable, explained)
	}
	return explained
}

type transaction struct {
	tx      pgx.Tx
	dialect *backend.Dialect
	// cursors counts those that were declared, to give each a name.
	cursors int
}

// Begin looks at the tables each time, since a writer may have migrated them or
// begun to keep history.
func (d *database) Begin(ctx context.Context) (backend.Transaction, error) {
	tx, err := d.begin(ctx, d.reading())
	if err != nil {
		return nil, explainQuery(ctx, err)
	}
	t := &transaction{tx: tx}
	f, err := d.tables.inspect(ctx, tx)
	if err != nil {
		_ = t.Close() // The first error is the cause.
		return nil, explainQuery(ctx, err)
	}
	t.dialect = f.dialect()
	return t, nil
}

func (t *transaction) Dialect() *backend.Dialect { return t.dialect }

func (t *transaction) Close() error {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	// The pool drops a connection on which this fails, and nothing was written.
	_ = t.tx.Rollback(ctx)
	return nil
}

func (t *transaction) Each(ctx context.Context, query string, args []any, visit func(backend.Scanner) error) error {
	rows, _ := t.tx.Query(ctx, query, storable(args)...)
	defer rows.Close()
	for scan := rows.Scan; rows.Next(); {
		if err := visit(scan); err != nil {
			return err
		}
	}
	return explainQuery(ctx, rows.Err())
}

func (t *transaction) Stream(ctx context.Context, query string, args []any, visit func(backend.Scanner) error, flush func() error) error {
	t.cursors++
	cursor := fmt.Sprint("results_", t.cursors)
	if _, err := t.tx.Exec(ctx, "DECLARE "+cursor+" NO SCROLL CURSOR FOR "+query, storable(args)...); err != nil {
		return explainQuery(ctx, err)
	}
	fetch := fmt.Sprint("FETCH ", backend.Chunk, " FROM ", cursor)
	for count := backend.Chunk; count == backend.Chunk; {
		count = 0
		// What a FETCH returns depends on the cursor, so the driver must not remember it.
		err := t.Each(ctx, fetch, []any{pgx.QueryExecModeExec}, func(scan backend.Scanner) error {
			count++
			return visit(scan)
		})
		if err != nil {
			return err
		}
		if err := flush(); err != nil {
			return err
		}
	}
	_, err := t.tx.Exec(ctx, "CLOSE "+cursor)
	return explainQuery(ctx, err)
}

// storable spells arguments as a write would have stored them.
func storable(args []any) []any {
	for i, arg := range args {
		switch arg := arg.(type) {
		case string:
			args[i] = text(arg)
		case []string:
			texts := make([]string, len(arg))
			for j, value := range arg {
				texts[j] = text(value)
			}
			args[i] = texts
		}
	}
	return args
}

func (f found) dialect() *backend.Dialect {
	const fromPayload = `payload ->> 'version' AS api_version, payload -> 'attributes' AS attributes, payload -> 'errors' AS errors,
		concat(payload -> 'attributes', E'\n', field_managers) AS content`
	d := &backend.Dialect{
		Inventories: f.tables.SQL(f.relation("_inventories")),
		Document:    f.tables.SQL(`SELECT coalesce(documents ->> $4, '') FROM {_inventories} WHERE ` + ours),
		Rows: f.tables.SQL(`(SELECT *, ` + fromPayload + `, exported_at AS valid_from, NULL::timestamptz AS valid_to,
			NULL::bigint AS version_id, NULL::bigint AS previous, NULL::text AS ended, NULL::text AS later_definitions FROM ` + f.relation("") + ` r)`),
		Coverage: f.tables.SQL(`(SELECT *, since AS valid_from, NULL::timestamptz AS valid_to FROM ` + f.relation("_coverage") + ` r)`),

		OneOf: func(q *backend.Query, text string, values []string) string {
			return text + " = ANY (" + q.Arg(values) + "::text[])"
		},
		HasTerm: func(q *backend.Query, terms []string, _ bool) string {
			return "terms && " + q.Arg(terms) + "::text[]"
		},
		HasTermLike: func(q *backend.Query, glob string, _ bool) string {
			pattern := strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, `*`, `%`).Replace(glob)
			return "EXISTS (SELECT FROM unnest(terms) term WHERE term LIKE " + q.Arg(pattern) + ")"
		},
		Micros:      func(column string) string { return "(extract(epoch FROM " + column + ") * 1000000)::bigint" },
		TimeLiteral: func(at time.Time) string { return "'" + backend.Spell(at) + "'::timestamptz" },
		ViewTime:    func(column string) string { return column },
		Elements:    func(list string) string { return "jsonb_array_elements(" + list + ")" },
		Flag:        func(member string) string { return "(value -> '" + member + "')::boolean" },
		Bytewise:    ` COLLATE "C"`,
		Respelled:   true,
	}
	if f.version < schemaVersion {
		d.Document = f.tables.SQL(`SELECT body::text FROM (` + f.version1Targets() + `) t WHERE ` + ours + ` AND $4::text <> ''`)
	}
	if f.hasHistory() {
		d.Versions = f.tables.SQL(`(SELECT *, ` + fromPayload + ` FROM ` + f.relation("_history") + ` r)`)
		d.CoverageVersions, d.Runs = f.tables.SQL(f.relation("_coverage_history")), f.tables.SQL(f.relation("_runs"))
	}
	return d
}

// Dialect returns that of tables in this release's version, without looking at them.
func (t Tables) Dialect(history bool) *backend.Dialect {
	all := found{tables: t, version: schemaVersion}
	all.suffixes = all.missing(history)
	return all.dialect()
}
