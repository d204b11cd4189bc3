package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5"

	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/backend"
)

// found is what a database has of a sink's tables.
type found struct {
	tables   Tables
	schema   bool
	suffixes []string
	version  int
}

func (f found) has(suffix string) bool { return slices.Contains(f.suffixes, suffix) }

// missing returns the suffixes of the tables that a sink needs and lacks.
func (f found) missing(history bool) []string {
	var missing []string
	for _, t := range tables {
		if (history || !t.history) && !f.has(t.suffix) {
			missing = append(missing, t.suffix)
		}
	}
	return missing
}

// hasHistory reports whether any cluster has ever kept it.
func (f found) hasHistory() bool { return len(f.missing(true)) == 0 }

// inspect looks at the tables, and refuses those that a later release wrote or
// that are someone else's.
func (t Tables) inspect(ctx context.Context, tx pgx.Tx) (found, error) {
	f := found{tables: t, version: schemaVersion}
	var foreign bool
	err := tx.QueryRow(ctx, `WITH named AS (
			SELECT c.oid, substr(c.relname, length($2::text) + 1) AS suffix FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE n.nspname = $1 AND starts_with(c.relname, $2::text) AND c.relkind IN ('r', 'p', 'v'))
		SELECT EXISTS (SELECT FROM pg_namespace WHERE nspname = $1), ARRAY(SELECT suffix::text FROM named),
			EXISTS (SELECT FROM named WHERE suffix = '' AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = named.oid AND attname = 'row_hash'))`,
		t.Schema, t.Table).Scan(&f.schema, &f.suffixes, &foreign)
	switch {
	case err != nil:
		return f, err
	case f.has("_schema"):
		err = tx.QueryRow(ctx, t.SQL(`SELECT coalesce(max(version), $1) FROM {_schema}`), schemaVersion).Scan(&f.version)
	case foreign:
		err = sink.Terminal(fmt.Errorf("table %s exists and is not one of kollect's: name another table", t))
	}
	return f, cmp.Or(err, t.checkVersion(f.version))
}

func (t Tables) checkVersion(version int) error {
	if version <= schemaVersion {
		return nil
	}
	return sink.Terminal(fmt.Errorf("a newer kollect wrote table %s (schema version %d; this release knows %d): upgrade kollect, or name another table",
		t, version, schemaVersion))
}

const migrateByHand = "have the owner of the tables run the statements that `kollect store schema --upgrade` prints"

// inspect also refuses tables that need statements which may not be issued.
func (s *inventorySink) inspect(ctx context.Context, tx pgx.Tx) (found, error) {
	if err := s.chooseTables(ctx, tx); err != nil {
		return found{}, err
	}
	f, err := s.Tables.inspect(ctx, tx)
	if err != nil || !s.Existing || f.ddl(s.History) == "" {
		return f, err
	}
	missing := f.missing(s.History)
	if len(missing) == 0 {
		return f, sink.Terminal(fmt.Errorf("table %s has schema version %d and needs %d: %s, or let a sink whose provisioning.mode is ensure write to it",
			s.Tables, f.version, schemaVersion, migrateByHand))
	}
	return f, sink.Terminal(fmt.Errorf("table %s%s does not exist, and provisioning.mode is existing: run the statements that `kollect store schema` prints, or set the mode to ensure",
		s.Tables, slices.Min(missing)))
}

// chooseTables serves a sink that was told of none: it takes the database's
// only ones, or else makes inventory.
func (s *inventorySink) chooseTables(ctx context.Context, tx pgx.Tx) error {
	if s.Tables != (Tables{}) {
		return nil
	}
	known, err := listTables(ctx, tx)
	if err != nil {
		return err
	}
	if len(known) > 1 {
		return sink.Terminal(&backend.TableError{Known: known})
	}
	name := "inventory"
	if len(known) == 1 {
		name = known[0]
	}
	s.Tables, err = ParseTables(name)
	return err
}

// provision makes and migrates the tables, in one transaction. The lock lets
// any number of writers start at once on an empty database.
func (s *inventorySink) provision(ctx context.Context, conn *pgx.Conn) error {
	return pgx.BeginTxFunc(ctx, conn, s.session.writing(), func(tx pgx.Tx) error {
		f, err := s.inspect(ctx, tx)
		if err != nil || f.ddl(s.History) == "" {
			s.found = f
			return err
		}
		if _, err := tx.Exec(ctx, `SELECT pg_advisory_xact_lock(hashtextextended($1, 0))`, "kollect "+s.Tables.Schema); err != nil {
			return err
		}
		f, err = s.inspect(ctx, tx)
		if err != nil {
			return err
		}
		// A migration that saw only some of the rows would leave the others unreadable.
		_, err = tx.Exec(ctx, "SET LOCAL row_security = off;\n"+f.ddl(s.History))
		if codeOf(err) == insufficientPrivilege && f.version < schemaVersion {
			return sink.Forbidden(fmt.Errorf("PostgreSQL: table %s has schema version %d and needs %d, and this role may not migrate it (%s): %s",
				s.Tables, f.version, schemaVersion, messageOf(err), migrateByHand))
		}
		if err != nil {
			return err
		}
		s.found, err = s.inspect(ctx, tx)
		return err
	})
}

func (s *inventorySink) Probe(ctx context.Context) error {
	return s.session.use(ctx, false, func(conn *pgx.Conn) error {
		return pgx.BeginTxFunc(ctx, conn, s.session.writing(), func(tx pgx.Tx) error { return s.probe(ctx, tx) })
	})
}

func (s *inventorySink) probe(ctx context.Context, tx pgx.Tx) error {
	f, err := s.inspect(ctx, tx)
	if err != nil {
		return err
	}
	var readOnly, mayCreate bool
	err = tx.QueryRow(ctx, `SELECT current_setting('transaction_read_only')::boolean, coalesce(
		(SELECT has_schema_privilege(oid, 'CREATE') FROM pg_namespace WHERE nspname = $1),
		has_database_privilege(current_database(), 'CREATE'))`, s.Tables.Schema).Scan(&readOnly, &mayCreate)
	switch {
	case err != nil:
		return err
	case readOnly:
		return errors.New("PostgreSQL: the server is read-only: connect to the primary")
	case !mayCreate && f.version < schemaVersion:
		return sink.Forbidden(fmt.Errorf("PostgreSQL: the role may not migrate table %s: %s", s.Tables, migrateByHand))
	case !mayCreate && f.ddl(s.History) != "":
		return sink.Forbidden(fmt.Errorf("PostgreSQL: the role may not create table %s: grant it CREATE on the schema, or run the statements that `kollect store schema` prints", s.Tables))
	}
	for _, t := range tables {
		if !f.has(t.suffix) || t.suffix == "_schema" || t.history && !s.History {
			continue
		}
		var lacking string
		err := tx.QueryRow(ctx, `SELECT coalesce(string_agg(privilege, ', '), '') FROM unnest(ARRAY['SELECT', 'INSERT', 'UPDATE', 'DELETE']) privilege
			WHERE NOT has_table_privilege($1::text, privilege)`, s.Tables.SQL("{"+t.suffix+"}")).Scan(&lacking)
		if err != nil {
			return err
		}
		if lacking != "" {
			return sink.Forbidden(fmt.Errorf("PostgreSQL: permission denied for table %s%s: grant the role %s on it", s.Tables, t.suffix, lacking))
		}
	}
	return nil
}
