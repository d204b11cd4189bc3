package sinks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/gittest"
	"github.com/kollect/kollect/internal/testenv/kubetest"
	"github.com/kollect/kollect/internal/testenv/outlettest"
	"github.com/kollect/kollect/internal/testenv/postgrestest"
)

// pair is a user with one configuration for Git and PostgreSQL.
type pair struct {
	*testenv.User
	outlets    []outlet
	repository *gittest.Repository
	database   postgrestest.Database
}

func newPair(t *testing.T) pair {
	git, database := gittest.Shared(t), postgrestest.Shared(t).Database(t)
	repository := git.NewRepository(t)
	p := pair{testenv.NewUser(t, "KOLLECT_STORE=none"), []outlet{gitOutlet(git, repository), outlettest.Postgres(database)}, repository, database}
	p.Write("config.yaml", manifests(t, "default", p.outlets...))
	return p
}

func wantRows(t *testing.T, outlets []outlet, cluster string, want ...string) {
	t.Helper()
	for _, o := range outlets {
		testenv.Checks{T: t}.Equal(o.Name+" of "+cluster, images(t, o, cluster), want)
	}
}

// awaitRows waits for those of the cluster prod.
func awaitRows(t *testing.T, outlets []outlet, want ...string) {
	t.Helper()
	for _, o := range outlets {
		testenv.Eventually(t, "the rows", func() error {
			if got := images(t, o, "prod"); !slices.Equal(got, want) {
				return fmt.Errorf("%s holds %v, want %v", o.Name, got, want)
			}
			return nil
		})
	}
}

// versions tells apart every write of a row, even of equal content.
func (p pair) versions(t *testing.T) []string {
	return strings.Fields(p.database.Query(t, "SELECT cluster, resource_name, xmin FROM items ORDER BY 1, 2"))
}

func TestOnlyAChangeIsWritten(t *testing.T) {
	p := newPair(t)
	p.Write("prod/apps.yaml", kubetest.Deployment("shop", "db", "db:1")+kubetest.Deployment("shop", "web", "web:1"))
	p.Run(0, collect("--from", "prod", "--dry-run")...)
	if tables := p.database.Query(t, "SELECT count(*) FROM pg_tables WHERE schemaname = 'public'"); tables != "0" || p.repository.Commits("main") != 0 {
		t.Fatalf("a dry run left %s tables and %d commits", tables, p.repository.Commits("main"))
	}
	p.Run(0, collect("--from", "prod")...)
	wantRows(t, p.outlets, "prod", "db=db:1", "web=web:1")
	before := p.versions(t)
	p.Run(0, collect("--from", "prod")...)
	if after := p.versions(t); !slices.Equal(before, after) || p.repository.Commits("main") != 1 {
		t.Fatalf("a second run took the rows from %v to %v, and left %d commits", before, after, p.repository.Commits("main"))
	}

	p.Write("prod/apps.yaml", kubetest.Deployment("shop", "db", "db:1")+kubetest.Deployment("shop", "web", "web:2"))
	p.Run(0, collect("--from", "prod")...)
	wantRows(t, p.outlets, "prod", "db=db:1", "web=web:2")
	after, touched := p.versions(t), p.repository.Touched("main")
	if after[0] != before[0] || !slices.Equal(touched, []string{"prod/shop/deployment/web.json"}) {
		t.Errorf("one change took the rows from %v to %v, and touched %v", before, after, touched)
	}
	testenv.WantPhrases(t, p.repository.Message("main"), "+0 ~1 -0", "deployment:shop/web image: web:1 → web:2")
}

func TestOnlyReadableInputDeletes(t *testing.T) {
	p := newPair(t)
	db, web := p.Write("prod/db.yaml", kubetest.Deployment("shop", "db", "db:1")), p.Write("prod/web.yaml", kubetest.Deployment("shop", "web", "web:1"))
	p.Run(0, collect("--from", "prod")...)

	p.Write("prod/db.yaml", "kind: Deployment\nmetadata: {name: [db\n")
	testenv.WantPhrases(t, p.Run(1, collect("--from", "prod")...).Stderr, "db.yaml")
	wantRows(t, p.outlets, "prod", "db=db:1", "web=web:1")
	testenv.WantPhrases(t, p.database.Query(t, "SELECT state, reason FROM items_coverage"), "unavailable|InputUnreadable")

	must(0, os.Remove(db))
	p.Run(0, collect("--from", "prod")...)
	wantRows(t, p.outlets, "prod", "web=web:1")

	must(0, os.Remove(web))
	testenv.WantPhrases(t, p.Run(1, collect("--from", "prod")...).Stderr, "--allow-empty")
	wantRows(t, p.outlets, "prod", "web=web:1")
	p.Run(0, collect("--from", "prod", "--allow-empty")...)
	wantRows(t, p.outlets, "prod")
}

func TestFiveClustersShareABranchAndADatabaseAndNoneTakesAnothersName(t *testing.T) {
	p := newPair(t)
	clusters := []string{"a", "b", "c", "d", "e"}
	var runs []*testenv.Process
	for _, cluster := range clusters {
		p.Write(cluster+"/web.yaml", kubetest.Deployment("shop", "web", cluster))
		runs = append(runs, p.Start(collect("--from", cluster)...))
	}
	for _, run := range runs {
		if code := run.Wait(); code != 0 {
			t.Fatalf("exit %d: %s", code, &run.Stderr)
		}
	}
	for _, cluster := range clusters {
		wantRows(t, p.outlets, cluster, "web="+cluster)
	}

	p.Write("elsewhere/a/db.yaml", kubetest.Deployment("shop", "db", "db:1"))
	before, tip := p.versions(t), p.repository.Tip("main")
	refusal := p.Run(1, collect("--from", "elsewhere/a")...).Stderr
	testenv.WantPhrases(t, refusal, "WriterConflict", "--take-over", "--cluster")
	if !slices.Equal(before, p.versions(t)) || tip != p.repository.Tip("main") {
		t.Fatalf("a second writer changed something:\n%s", refusal)
	}
	p.Run(0, collect("--from", "elsewhere/a", "--take-over")...)
	wantRows(t, p.outlets, "a", "db=db:1")
	wantRows(t, p.outlets, "b", "web=b")
	p.repository.Fsck()
}

func TestAWatchOutlastsPostgresAndRepairsIt(t *testing.T) {
	p, cluster := newPair(t), kubetest.Shared(t)
	git, postgres := p.outlets[:1], postgrestest.Shared(t)
	cluster.Kubectl(t, "create", "namespace", "outage")
	cluster.Apply(t, kubetest.Deployment("outage", "web", "web:1")+kubetest.Deployment("outage", "db", "db:1"))
	watch := p.Start(collect("--watch", "--kubeconfig", cluster.Kubeconfig, "-n", "outage", "--cluster", "prod")...)
	awaitRows(t, p.outlets, "db=db:1", "web=web:1")

	postgres.Stop()
	cluster.Apply(t, kubetest.Deployment("outage", "web", "web:2"))
	cluster.Kubectl(t, "-n", "outage", "delete", "deployment", "db")
	awaitRows(t, git, "web=web:2")
	postgres.Restart(t)
	awaitRows(t, p.outlets, "web=web:2")

	p.database.Exec(t, "DELETE FROM items")
	awaitRows(t, p.outlets, "web=web:2")
	if code := watch.Stop(syscall.SIGTERM); code != 0 || strings.Contains(watch.Stderr.String(), postgrestest.Password) {
		t.Errorf("exit %d: %s", code, &watch.Stderr)
	}
}

func TestAKillInTheMiddleOfAnExportLeavesBothSinksWhole(t *testing.T) {
	p := newPair(t)
	p.Write("prod/apps.yaml", kubetest.Deployment("shop", "db", "db:1")+kubetest.Deployment("shop", "web", "web:1"))
	p.Run(0, collect("--from", "prod")...)

	// Both servers hold on to the next write once they have its data.
	gate, reached := p.Write("gate", ""), filepath.Join(p.Dir, "reached")
	hook := filepath.Join(p.repository.Path, "hooks", "pre-receive")
	must(0, os.MkdirAll(filepath.Dir(hook), 0o755))
	must(0, os.WriteFile(hook, fmt.Appendf(nil, "#!/bin/sh\n[ -e '%[1]s' ] || exit 0\ntouch '%s'\nwhile [ -e '%[1]s' ]; do sleep 0.05; done\nexit 1\n", gate, reached), 0o755))
	defer os.Remove(gate)
	p.database.Exec(t, `CREATE TABLE gate AS SELECT 1;
		CREATE FUNCTION hold() RETURNS trigger LANGUAGE plpgsql
		  AS 'BEGIN WHILE EXISTS (SELECT FROM gate) LOOP PERFORM pg_sleep(0.05); END LOOP; RETURN NULL; END';
		CREATE TRIGGER hold AFTER INSERT ON items FOR EACH ROW EXECUTE FUNCTION hold()`)

	p.Write("prod/apps.yaml", kubetest.Deployment("shop", "new", "new:1")+kubetest.Deployment("shop", "web", "web:2"))
	run := p.Start(collect("--from", "prod")...)
	testenv.Eventually(t, "both writes to be under way", func() error {
		_, err := os.Stat(reached)
		if err == nil && p.database.Query(t, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep'") == "0" {
			err = fmt.Errorf("no insert is waiting: %s", &run.Stderr)
		}
		return err
	})
	run.Stop(syscall.SIGKILL)
	wantRows(t, p.outlets, "prod", "db=db:1", "web=web:1")
	p.repository.Fsck()

	must(0, os.Remove(gate))
	p.database.Exec(t, "DELETE FROM gate")
	p.Run(0, collect("--from", "prod")...)
	wantRows(t, p.outlets, "prod", "new=new:1", "web=web:2")
	p.repository.Fsck()
}
