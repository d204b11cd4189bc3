package git

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/sinktest"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/gittest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// fixture is one cluster's sink on a new repository. A copy is another writer.
type fixture struct {
	testenv.Checks
	*gittest.Repository
	sinktest.Sink
	server *gittest.Server
}

func overHTTPS(r *gittest.Repository) string { return r.HTTPS }
func overSSH(r *gittest.Repository) string   { return r.SSH }
func onDisk(r *gittest.Repository) string    { return r.File }

func newFixture(t *testing.T, endpoint func(*gittest.Repository) string, mode string) fixture {
	return fixtureOn(t, gittest.Shared(t), endpoint, mode)
}

func fixtureOn(t *testing.T, server *gittest.Server, endpoint func(*gittest.Repository) string, mode string) fixture {
	repository := server.NewRepository(t)
	f := fixture{testenv.Checks{T: t}, repository, sinktest.NewSink(Factory(), v1alpha1.SinkSettings{}), server}
	f.Config = sink.NewConfig(server.Sink(endpoint(repository)), f.Environment, f.Inventory)
	f.Settings.Layout = &v1alpha1.Layout{Mode: mode}
	return f
}

func (f fixture) run(rows ...*inventory.Row) export.Result {
	f.Helper()
	return f.Export(f.T, sinktest.Table(rows...))
}

func (f fixture) runGeneration(generation int64, rows ...*inventory.Row) export.Result {
	f.Helper()
	destination := f.Destination()
	destination.Generation = generation
	result, err := export.Once(f.Context(), sinktest.Table(rows...), destination, false)
	f.Must(err)
	return result
}

// wantRefused holds that a run fails, though a probe may not.
func (f fixture) wantRefused(table *inventory.Table, class sink.Class, mentions ...string) {
	f.Helper()
	_, err := export.Once(f.Context(), table, f.Destination(), false)
	for _, mention := range mentions {
		sinktest.WantError(f.T, err, class, mention)
	}
}

// follow returns a step of a process that keeps running.
func (f fixture) follow(table *inventory.Table) (*export.Exporter, func() export.Result) {
	exporter := export.NewExporter(table, f.Destination())
	f.Cleanup(exporter.Close)
	return exporter, func() export.Result {
		f.Helper()
		result, err := exporter.Sync(f.Context())
		f.Must(err)
		return result
	}
}

// paths returns those on main that are outside .kollect.
func (f fixture) paths() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(f.Files("main"))), func(path string) bool { return strings.HasPrefix(path, ".kollect/") })
}

func edited(row *inventory.Row, edit func(*inventory.Row)) *inventory.Row {
	changed := *row
	edit(&changed)
	return inventory.Seal(changed)
}

var web, db = sinktest.Row("shop", "web", "web:1"), sinktest.Row("data", "db", "db:1")
