package stream

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// errOvertaken ends a session whose memory may no longer match the store.
var errOvertaken = errors.New("another process wrote it meanwhile: run one ingester for each stream")

// epoch is one start of a collector, as a table that an exporter follows into the store.
type epoch struct {
	source   *source
	position *position
	table    *inventory.Table
	exporter *export.Exporter
	store    *storeSink
	// carried has the partitions of the store's rows that the table lacks, and
	// sent those in which the table has had a row.
	carried map[inventory.Key]inventory.Partition
	sent    map[inventory.Partition]bool
}

// openEpoch loads the store. For an epoch that is new the table begins empty,
// and otherwise with the rows that the epoch had sent.
func (s *source) openEpoch(ctx context.Context, at *position, takeOver bool) (*epoch, error) {
	opened, err := s.options.OpenSink(s.name)
	if err != nil {
		return nil, err
	}
	contents, err := opened.Load(ctx)
	if err == nil && contents.Position != s.recorded {
		err = errOvertaken
	}
	if err != nil {
		_ = opened.Close() // nothing was written
		return nil, err
	}
	isNew := at != s.position
	if !isNew || at.Synced.Mode == sink.Watching {
		// Only a one-shot run can be overtaken. A watch would read again and go on.
		contents.ReadAt = nil
	}

	e := &epoch{source: s, position: at, table: inventory.NewTable(), carried: map[inventory.Key]inventory.Partition{}, sent: map[inventory.Partition]bool{}}
	e.table.SetWitness(witness{at})
	wasCarried := at.carriedTest()
	for _, row := range contents.Rows {
		if isNew || wasCarried(row) {
			e.carried[row.Key()] = row.Partition()
		} else {
			e.put(inventory.Observation{Key: row.Key(), Row: row})
		}
	}
	e.store = &storeSink{Sink: opened, epoch: e, contents: &contents}
	e.exporter = export.NewExporter(e.table, export.Destination{
		Pace: sink.PaceDatabase, Writer: at.Synced.Writer, TakeOver: takeOver || contents.Writer == unknownWriter,
		Open: func(context.Context) (sink.Sink, error) { return e.store, nil },
	})
	return e, nil
}

func (e *epoch) close() {
	e.exporter.Close()
	_ = e.store.Sink.Close() // all that counts was committed
}

func (e *epoch) put(change inventory.Observation) {
	e.table.Update(func(edit inventory.Editor) {
		if change.Row != nil {
			edit.Put(change.Row)
			delete(e.carried, change.Key)
			e.sent[change.Row.Partition()] = true
			return
		}
		// A table passes on only the ending of a row that it has, and this may be a carried one.
		edit.Put(&inventory.Row{Target: change.Key.Target, UID: change.Key.UID})
		edit.End(change.Key, change.Cause)
	})
}

// matches reports whether the table holds what the collector last said it had
// sent. An earlier release gives only the count.
func (e *epoch) matches() bool {
	digest, _ := e.table.Summary()
	said := e.position.Synced
	return digest.Count == said.ItemCount && (said.Checksum == "" || said.Checksum == digest.Checksum.String())
}

// write brings the store in line with the table and the position. It reports
// whether that took a batch.
func (e *epoch) write(ctx context.Context) (written bool, _ error) {
	e.table.Update(func(edit inventory.Editor) { edit.SetEvidence(e.position.evidence()) })
	result, err := e.exporter.Sync(ctx)
	return result.Written, err
}

// asCollected gives a state the collector's times, and the position.
func (e *epoch) asCollected(state sink.State) (sink.State, error) {
	synced := e.position.Synced
	state.Time, state.ReadAt, state.Generation = e.position.Time, synced.ReadAt, synced.Generation
	state.Interval = time.Duration(synced.AliveSeconds) * time.Second

	stored := *e.position
	stored.Version, stored.Stream, stored.Resume = positionVersion, e.source.stream, e.source.resume
	stored.Taken = slices.Clone(e.source.next)
	e.source.queue.lowerToQueued(stored.Taken)
	stored.Carried = e.listCarried()
	text, err := json.Marshal(stored, json.Deterministic(true))
	state.Position, e.position.Carried = string(text), stored.Carried
	return state, err
}

func (e *epoch) listCarried() (list []carriedRows) {
	byPartition := map[inventory.Partition][]string{}
	for key, partition := range e.carried {
		byPartition[partition] = append(byPartition[partition], key.UID)
	}
	for partition, uids := range byPartition {
		if !e.sent[partition] {
			uids = nil
		}
		list = append(list, carriedRows{partition, uids})
	}
	return list
}

// correctEndings keeps an object that one target's row now stands for from being
// called deleted under another. The events do not say whether the collector
// hides duplicates.
func (e *epoch) correctEndings(changes []inventory.Change) {
	var collected map[string]bool
	for i, change := range changes {
		_, wasCarried := e.carried[change.Row().Key()]
		if !wasCarried || change.Cause != inventory.Deleted {
			continue
		}
		if collected == nil {
			collected = map[string]bool{}
			for _, row := range e.table.Snapshot().Rows {
				collected[row.UID] = true
			}
		}
		if collected[change.Before.UID] {
			changes[i].Cause, changes[i].StillCollected = inventory.NoLongerCollected, true
		}
	}
}

// storeSink is the store as an epoch's exporter sees it.
type storeSink struct {
	sink.Sink
	epoch *epoch
	// contents is nil once the exporter has had them.
	contents *sink.Contents
}

// Load works once. The table may hold stubs, which must never be written as a repair.
func (s *storeSink) Load(context.Context) (sink.Contents, error) {
	contents := s.contents
	if contents == nil {
		return sink.Contents{}, errOvertaken
	}
	s.contents = nil
	return *contents, nil
}

func (s *storeSink) Apply(ctx context.Context, batch sink.Batch) (receipt sink.Receipt, err error) {
	s.epoch.correctEndings(batch.Changes)
	for _, change := range batch.Changes {
		delete(s.epoch.carried, change.Row().Key())
	}
	batch.State, err = s.epoch.asCollected(batch.State)
	if err != nil {
		return receipt, err
	}
	receipt, err = s.Sink.Apply(ctx, batch)
	if err == nil {
		s.epoch.source.recorded = batch.Position
	}
	return receipt, err
}

func (s *storeSink) Check(ctx context.Context, state sink.State) (intact bool, err error) {
	state, err = s.epoch.asCollected(state)
	if err != nil {
		return false, err
	}
	intact, err = s.Sink.Check(ctx, state)
	if intact && err == nil {
		s.epoch.source.recorded = state.Position
	}
	return intact, err
}

// Close leaves the store to the epoch, which opened it.
func (s *storeSink) Close() error { return nil }

// witness answers for a collector that cannot be asked.
type witness struct{ position *position }

func (w witness) ReadAt() time.Time { return w.position.Synced.ReadAt }

func (witness) Refresh(time.Time) {}

func (witness) Gone(context.Context, []*inventory.Row) map[inventory.Key]bool { return nil }
