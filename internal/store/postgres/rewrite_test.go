package postgres_test

import (
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/postgres"
	"github.com/kollect/kollect/internal/testenv/postgrestest"
)

func TestARewriteChangesOnlyTheRowThatWasEdited(t *testing.T) {
	// The first rows of the two partitions have the same ctid.
	partitioned := strings.Replace(items.DDL(false), "source_uid)\n);", `source_uid)) PARTITION BY LIST (cluster);
		CREATE TABLE of_prod PARTITION OF items FOR VALUES IN ('prod');
		CREATE TABLE of_others PARTITION OF items DEFAULT;`, 1)
	for name, ddl := range map[string]string{"one table": items.DDL(false), "a partition for each cluster": partitioned} {
		t.Run(name, func(t *testing.T) {
			database := postgrestest.Shared(t).Database(t)
			database.Exec(t, ddl)
			once(t, configure(database.DSN), web)
			once(t, configure(database.DSN, func(config *sink.Config) { config.Cluster = "staging" }), db)

			connection, err := postgres.ParseURL(database.DSN)
			if err != nil {
				t.Fatal(err)
			}
			opened, err := postgres.Connect(t.Context(), connection, "items")
			if err != nil {
				t.Fatal(err)
			}
			defer opened.Close()
			err = opened.Rewrite(t.Context(), func(cluster string, row *inventory.Row) (*inventory.Row, error) {
				if cluster != "prod" {
					return nil, nil
				}
				row.Attributes = inventory.Plain([]byte(`{"image":"hidden"}`))
				return row, nil
			})
			if err != nil {
				t.Fatal(err)
			}
			want(t, database, `SELECT cluster, payload ->> 'name', payload #>> '{attributes,image}' FROM items ORDER BY 1`, "prod|web|hidden\nstaging|db|db:1")
		})
	}
}
