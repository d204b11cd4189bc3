package engine

import (
	"context"
	"time"

	"github.com/kollect/kollect/internal/config/files"
	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/all"
	"github.com/kollect/kollect/internal/sink/directory"
	"github.com/kollect/kollect/internal/store/sqlite"
)

// localCheck is how often a watch checks the store and the directory.
const localCheck = 30 * time.Second

// exportsOf returns an inventory's destinations, the store first.
func (r *Run) exportsOf(each files.Inventory, writer inventory.Writer) (exports []Export) {
	name := r.Origin.Name
	local := func(kind, path string, pace sink.Pace, open func() (sink.Sink, error)) {
		exports = append(exports, Export{Destination: export.Destination{
			Name:       kind,
			Type:       kind,
			Location:   path,
			Pace:       pace,
			Open:       func(context.Context) (sink.Sink, error) { return open() },
			Writer:     writer,
			TakeOver:   r.TakeOver,
			Generation: each.Generation,
			Interval:   localCheck,
			Recall:     r.Recall,
		}})
	}
	if r.Store != "" {
		open := sqlite.Open
		if r.DryRun {
			open = sqlite.OpenPreview
		}
		local("store", r.Store, sink.PaceDatabase, func() (sink.Sink, error) { return open(r.Store, name, each.ID) })
	}
	if r.Directory != "" {
		options := directory.Options{Format: r.Format, MaxBytes: int(each.MaxBytes)}
		local("directory", r.Directory, sink.PaceSnapshot, func() (sink.Sink, error) { return directory.Open(r.Directory, name, each.ID, options) })
	}
	if r.Printed {
		return exports
	}
	of := all.Inventory{ID: each.ID, Generation: each.Generation, Writer: writer, TakeOver: r.TakeOver, Sinks: each.Sinks}
	for i, to := range all.Destinations(of, sink.CLIEnvironment(name, r.Origin.NameChosen)) {
		if r.Origin.Input != nil && each.Sinks[i].Settings.Cluster != "" {
			to.Writer = inventory.NamedFiles
		}
		exports = append(exports, Export{Destination: to})
	}
	return exports
}

// fallbackNamespaces are those to try where none can be listed: the context's
// own, and those of the rows that earlier runs stored.
func (r *Run) fallbackNamespaces(ctx context.Context) []string {
	if r.Origin.home == "" || len(r.Namespaces) > 0 {
		return nil
	}
	var stored []string
	if r.Store != "" {
		stored, _ = sqlite.Namespaces(ctx, r.Store, r.Origin.Name) // the export reports a broken store
	}
	return append(stored, r.Origin.home)
}
