package git

import (
	"context"
	"fmt"
	"testing"

	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/sinktest"
)

func TestOneChangePushesLittleOfALargeDirectoryOrDocument(t *testing.T) {
	for _, mode := range []string{"document", "perResource"} {
		f := newFixture(t, overHTTPS, mode)
		f.Settings.Layout.PathTemplate = "flat/{sourceName}{extension}"
		table := sinktest.Table(sinktest.Rows(3000, "a")...)
		_, sync := f.follow(table)
		sync()
		sinktest.Put(table, sinktest.Rows(7, "b")[6])
		before := f.server.Requests.Load()
		if sent := sync().Bytes; sent > 6<<10 {
			t.Errorf("%s: one change sent %d bytes", mode, sent)
		}
		f.Equal("requests", f.server.Requests.Load()-before, int64(2))
		f.Fsck()
	}
}

func TestRepackedRowsAndShardsReadBack(t *testing.T) {
	f := newFixture(t, overHTTPS, "perResource")
	rows := sinktest.Rows(600, "a")
	f.run(rows...)
	// Most files are then deltas, in chains.
	f.Git("repack", "-a", "-d", "-f", "--quiet")
	rows[599] = sinktest.Rows(600, "b")[599]
	f.run(rows...)
	f.Equal("message", f.Message("main"), "inventory(prod/team-a/apps): +0 ~1 -0\n\ndeployment:team-19/app-599 image: a → b")
}

func TestMemoryDoesNotGrowWithCommits(t *testing.T) {
	f := newFixture(t, onDisk, "perResource")
	opened, err := open(t.Context(), f.Config)
	f.Must(err)
	destination, table := f.Destination(), sinktest.Table(sinktest.Rows(500, "a")...)
	destination.Open = func(context.Context) (sink.Sink, error) { return opened, nil }
	exporter := export.NewExporter(table, destination)
	defer exporter.Close()
	var first, most int
	for i := range 150 {
		sinktest.Put(table, sinktest.Rows(i+1, fmt.Sprint("b", i))[i])
		_, err := exporter.Sync(t.Context())
		f.Must(err)
		held := 0
		for _, kept := range opened.(*branchSink).snapshot.kept {
			held += kept.Size()
		}
		if most = max(most, held); i == 0 {
			first = held
		}
	}
	if most > first*3/2+300<<10 {
		t.Fatalf("the sink held %d bytes at first, and %d later", first, most)
	}
}
