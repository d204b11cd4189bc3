// Package sqlite is the embedded store: one file that keeps every version of
// every row and of coverage, and a record of each run.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/store/backend"
	"github.com/kollect/kollect/internal/store/versioning"
)

// inventorySink writes one inventory of one cluster.
type inventorySink struct {
	path, cluster string
	id            inventory.ID
	// preview is set if the sink is only read.
	preview bool
	shared  *connection // nil until it is needed
	share   func(*inventory.Row) *inventory.Row
	// loaded are the rows that OpenLoaded read, until the next Load.
	loaded []*inventory.Row

	// revision is the inventory's when this sink last read or wrote it.
	revision int64
	// run is the one that this sink extends, and started is when its first run
	// began. Both are zero before the first write, and after a failure.
	run     versioning.Run
	started time.Time
	// digest and tally are those of the stored rows, for as long as the file is as seen.
	digest inventory.Digest
	tally  versioning.Tally
	seen   fileState
	// began is when this sink first looked at the store, whose last write was then at lastBefore.
	began, lastBefore time.Time
}

// fileState changes whenever anyone but this process's sinks writes the file.
type fileState struct {
	opened      int
	dataVersion int64
}

// Open returns one inventory of the store at path. The file is made by the
// first Apply.
func Open(path, cluster string, id inventory.ID) (sink.Sink, error) {
	return open(purpose{path: path}, cluster, id)
}

// OpenPreview is Open for a dry run, which leaves an older store in its format.
func OpenPreview(path, cluster string, id inventory.ID) (sink.Sink, error) {
	return open(purpose{path: path, preview: true}, cluster, id)
}

// OpenLoaded is Open, and also returns stubs of the current rows. The first Load
// reads them again only if the store has changed.
func OpenLoaded(ctx context.Context, path, cluster string, id inventory.ID) (sink.Sink, []*inventory.Row, error) {
	s := &inventorySink{path: path, cluster: cluster, id: id}
	contents, err := s.Load(ctx)
	if err != nil {
		return nil, nil, errors.Join(err, s.Close())
	}
	s.loaded = contents.Rows
	return s, contents.Rows, nil
}

func open(wanted purpose, cluster string, id inventory.ID) (sink.Sink, error) {
	if wanted.path == "" {
		return nil, sink.Terminal(errors.New("the store's path is empty"))
	}
	return &inventorySink{path: wanted.path, preview: wanted.preview, cluster: cluster, id: id, tally: versioning.Tally{}}, nil
}

func (s *inventorySink) connection() *connection {
	if s.shared == nil {
		s.shared = acquire(purpose{path: s.path, preview: s.preview})
	}
	return s.shared
}

// transact ends the run if it fails, so that history shows the break.
func (s *inventorySink) transact(ctx context.Context, access access, work func(*sql.Tx) error) error {
	err := s.connection().transact(ctx, access, work)
	if err != nil {
		s.run, s.started = versioning.Run{}, time.Time{}
	}
	return err
}

func (s *inventorySink) Probe(ctx context.Context) error {
	err := s.transact(ctx, writing, func(*sql.Tx) error { return nil })
	if !errors.Is(err, backend.ErrEmpty) {
		return err
	}
	dir := filepath.Dir(s.path)
	for dir != filepath.Dir(dir) {
		if _, err := os.Stat(dir); !os.IsNotExist(err) {
			break
		}
		dir = filepath.Dir(dir)
	}
	trial, err := os.MkdirTemp(dir, ".kollect-")
	if err != nil {
		return explain(s.path, err)
	}
	return os.Remove(trial)
}

func (s *inventorySink) Load(ctx context.Context) (sink.Contents, error) {
	loaded := s.loaded
	s.loaded = nil
	var contents sink.Contents
	err := s.transact(ctx, reading, func(tx *sql.Tx) error {
		record, err := s.readRecord(ctx, tx)
		if err != nil {
			return err
		}
		changed, err := s.hasChanged(ctx, tx, record)
		if err != nil {
			return err
		}
		s.revision = record.revision
		contents = sink.Contents{
			Writer: record.writer, Position: record.position,
			Coverage: versioning.Entries(record.coverage), ReadAt: versioning.ReadTimes(record.coverage),
		}
		if record.writer == (inventory.Writer{}) {
			contents.OtherClusters, err = s.readOtherClusters(ctx, tx)
			if err != nil {
				return err
			}
		}
		if loaded != nil && !changed {
			contents.Rows = loaded
			return nil
		}
		return s.scanRows(ctx, tx, record.id, func(row *inventory.Row) {
			if s.share != nil {
				row = s.share(row)
			}
			contents.Rows = append(contents.Rows, row)
		})
	})
	if err != nil {
		s.revision, s.tally = 0, versioning.Tally{}
	}
	if err != nil && !errors.Is(err, backend.ErrEmpty) {
		return sink.Contents{}, err
	}
	return contents, nil
}

// hasChanged reports whether anyone else may have written the rows since this
// sink last read or wrote them.
func (s *inventorySink) hasChanged(ctx context.Context, tx *sql.Tx, record record) (bool, error) {
	now, err := s.readFileState(ctx, tx)
	return now != s.seen || record.revision != s.revision, err
}

func (s *inventorySink) Apply(ctx context.Context, batch sink.Batch) (sink.Receipt, error) {
	if batch.Retire {
		batch.State = sink.State{Time: batch.Time, Position: batch.Position}
	}
	if err := s.enforceRetention(ctx, batch.Time); err != nil {
		return sink.Receipt{}, err
	}
	var receipt sink.Receipt
	err := s.transact(ctx, creating, func(tx *sql.Tx) error {
		record, err := s.readRecord(ctx, tx)
		if err != nil {
			return err
		}
		if record.revision != s.revision {
			return sink.ErrStale
		}
		record.revision++
		receipt.Bytes, err = s.write(ctx, tx, record, batch)
		return err
	})
	if err != nil {
		return sink.Receipt{}, err
	}
	s.revision++
	s.digest = batch.Digest
	return receipt, nil
}

func (s *inventorySink) Check(ctx context.Context, state sink.State) (bool, error) {
	if err := s.enforceRetention(ctx, state.Time); err != nil {
		return false, err
	}
	intact := false
	err := s.transact(ctx, writing, func(tx *sql.Tx) error {
		record, err := s.readRecord(ctx, tx)
		if err != nil {
			return err
		}
		if record.id == 0 || record.writer != state.Writer || !slices.Equal(versioning.Entries(record.coverage), state.Coverage) {
			return nil
		}
		changed, err := s.hasChanged(ctx, tx, record)
		if err == nil && changed {
			err = s.scanRows(ctx, tx, record.id, func(*inventory.Row) {})
		}
		if err != nil || s.digest != state.Digest {
			return err
		}
		intact, s.revision = true, record.revision
		_, err = s.write(ctx, tx, record, sink.Batch{State: state})
		return err
	})
	if errors.Is(err, backend.ErrEmpty) {
		return false, nil
	}
	return intact && err == nil, err
}

func (s *inventorySink) Close() error {
	shared := s.shared
	s.shared, s.seen = nil, fileState{}
	if shared == nil {
		return nil
	}
	return shared.release()
}

// ShareRows implements sink.Sharer.
func (s *inventorySink) ShareRows(share func(*inventory.Row) *inventory.Row) { s.share = share }

// Recall implements sink.Recaller.
func (s *inventorySink) Recall(ctx context.Context, stub *inventory.Row) (row *inventory.Row, err error) {
	err = s.transact(ctx, reading, func(tx *sql.Tx) error {
		record, err := s.readRecord(ctx, tx)
		if err != nil {
			return err
		}
		stored, err := newRowWriter(ctx, tx, nil, record.id, nil).read(ctx, stub)
		if err == nil && stored.Row != nil {
			row = inventory.Seal(*stored.Row)
		}
		return err
	})
	return row, err
}
