package stream

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/event"
)

// source follows one cluster's inventory. One goroutine uses it at a time.
type source struct {
	*session
	name  Source
	queue *queue

	// position is that of the present epoch, and recorded the store's text of it.
	position *position
	recorded string
	// takenBefore has the offsets up to which an earlier session has been, or is nil.
	takenBefore []int64
	// loaded is the present epoch, or nil while its rows are only in the store.
	loaded *epoch
	// dirty is set while the table has changes that are not written.
	dirty bool
	// syncedAt is the time of the last synced event, which its copies share.
	syncedAt time.Time
	// lossReported keeps one loss from being reported at every round.
	lossReported bool

	// waiting has the epochs that have not synced yet, and ignored those that
	// will never be written.
	waiting map[string]*waitingEpoch
	ignored map[string]bool
}

// waitingEpoch is what an epoch has sent before its first synced event.
type waitingEpoch struct {
	changes map[inventory.Key]inventory.Observation
	// first has its first offset in each partition.
	first map[int]int64
	// last is the time of its last row.
	last      time.Time
	malformed bool
	// alive is set once it has shown a sign of life, which only follows a synced event.
	alive bool
}

func newSource(in *session, name Source) *source {
	return &source{
		session: in, name: name, queue: newQueue(len(in.next)), position: &position{},
		waiting: map[string]*waitingEpoch{}, ignored: map[string]bool{},
	}
}

func (s *source) restore(text string) error {
	restored, err := parsePosition(text, s.stream, len(s.next))
	if err != nil {
		return fmt.Errorf("%s: %w", s.name, err)
	}
	s.position, s.recorded, s.takenBefore = restored, text, restored.Taken
	return nil
}

// lowerToUnwritten lowers each partition's offset to that of the first message
// that is only in memory.
func (s *source) lowerToUnwritten(offsets []int64) {
	s.queue.lowerToQueued(offsets)
	for _, waiting := range s.waiting {
		for partition, offset := range waiting.first {
			offsets[partition] = min(offsets[partition], offset)
		}
	}
}

func (s *source) report(count *int, problem error) {
	s.note(count, fmt.Errorf("%s: %w", s.name, problem))
}

// takeQueued writes all that the queue releases.
func (s *source) takeQueued(ctx context.Context) error {
	for m := s.queue.peek(s.drainedIn); m != nil; m = s.queue.peek(s.drainedIn) {
		// The rows of one batch share their time, and become one write.
		sameBatch := m.isOfRow() && m.Epoch == s.position.Synced.Epoch && m.time.Equal(s.position.Time)
		if !sameBatch {
			if err := s.flush(ctx); err != nil {
				return err
			}
		}
		s.queue.remove(m)
		if err := s.take(ctx, m); err != nil {
			return err
		}
	}
	err := s.flush(ctx)
	if s.position.Synced.Mode != sink.Watching {
		// A one-shot run has no more to say, so its rows need no memory.
		s.unload()
	}
	return err
}

func (s *source) take(ctx context.Context, m *message) error {
	again := s.takenBefore != nil && m.Offset < s.takenBefore[m.Partition]
	if !again {
		s.note(&s.counts.Events, nil)
	}
	var err error
	switch {
	case m.unordered:
		err = malformed("its id, epoch or time cannot be read")
	case s.ignored[m.Epoch] || slices.Contains(s.position.Ended, m.Epoch):
	case m.Epoch != s.position.Synced.Epoch:
		err = s.takeOfNewEpoch(ctx, m, again)
	case m.sequence > s.position.Sequence || !again && m.time.Equal(s.position.Time):
		// A retry repeats a whole batch, and may bring rows that the first try lost.
		err = s.takeOfPresentEpoch(ctx, m)
	}
	_, isMalformed := errors.AsType[malformedError](err)
	if isMalformed {
		return s.skip(ctx, m, err, again)
	}
	return err
}

// skip passes over a malformed message, and has its epoch say so.
func (s *source) skip(ctx context.Context, m *message, cause error, again bool) error {
	if !again {
		s.report(&s.counts.Malformed, skipped(m.Message, cause))
	}
	if s.waiting[m.Epoch] != nil {
		s.waiting[m.Epoch].malformed = true
		return nil
	}
	if again || s.position.Synced.Epoch == "" || s.ignored[s.position.Synced.Epoch] {
		return nil
	}
	s.position.Malformed, s.dirty = true, true
	return s.load(ctx)
}

func (s *source) takeOfNewEpoch(ctx context.Context, m *message, again bool) error {
	waiting := s.waiting[m.Epoch]
	if waiting == nil {
		waiting = &waitingEpoch{changes: map[inventory.Key]inventory.Observation{}, first: map[int]int64{}}
		s.waiting[m.Epoch] = waiting
	}
	_, found := waiting.first[m.Partition]
	if !found {
		waiting.first[m.Partition] = m.Offset
	}
	switch {
	case m.isOfRow():
		change, err := s.decodeChange(ctx, m)
		if err == nil {
			waiting.changes[change.Key], waiting.last = change, m.time
		}
		return err
	case m.Type != event.Synced:
		waiting.alive = waiting.alive || m.Type == event.Alive
		return nil
	}
	synced, err := decodeSynced(m)
	if err != nil {
		return err
	}
	delete(s.waiting, m.Epoch)
	if again || s.position.isPast(m.time) {
		s.ignored[m.Epoch] = true
		return nil
	}
	return s.adopt(ctx, m, synced, waiting)
}

// adopt makes a waiting epoch the present one, unless the export engine refuses it.
func (s *source) adopt(ctx context.Context, m *message, synced event.SyncedBody, waiting *waitingEpoch) error {
	next, err := s.writeFirst(ctx, m, synced, waiting, false)
	if errors.Is(err, sink.ErrConflict) && s.mayTakeOver(s.name) {
		next, err = s.writeFirst(ctx, m, synced, waiting, true)
	}
	if err != nil {
		return s.ignoreIfRefused(m.Epoch, synced.Writer, err)
	}
	s.unload()
	s.loaded, s.position = next, next.position
	s.lossReported = false
	// An epoch that fell silent before this one began will never sync.
	maps.DeleteFunc(s.waiting, func(_ string, other *waitingEpoch) bool { return other.last.Before(synced.ReadAt) })
	return nil
}

func (s *source) writeFirst(ctx context.Context, m *message, synced event.SyncedBody, waiting *waitingEpoch, takeOver bool) (*epoch, error) {
	at := s.position.next(synced)
	at.Sequence, at.Time = m.sequence, m.time
	if waiting.last.After(synced.ReadAt) {
		// The collector sent the rows first, and a store of its own would have that time.
		at.Time = waiting.last
	}
	next, err := s.openEpoch(ctx, at, takeOver)
	if err != nil {
		return nil, err
	}
	for _, change := range waiting.changes {
		next.put(change)
	}
	at.Lost, at.Malformed = !next.matches(), waiting.malformed
	if _, err := next.write(ctx); err != nil {
		next.close()
		return nil, err
	}
	s.syncedAt = m.time
	return next, nil
}

// ConflictError says that an epoch was ignored because another writer has its inventory.
type ConflictError struct {
	Source Source
	Writer inventory.Writer
}

func (e *ConflictError) Error() string {
	who := e.Writer.String()
	if e.Writer == unknownWriter {
		who = "an earlier release that names no writer"
	}
	return fmt.Sprintf("%s: WriterConflict: ignored the events of %s, since another writer has this cluster's name in the store", e.Source, who)
}

// ignoreIfRefused returns any error but the export engine's refusal of an epoch.
func (s *source) ignoreIfRefused(epoch string, writer inventory.Writer, err error) error {
	switch {
	case errors.Is(err, sink.ErrConflict):
		s.note(&s.counts.Conflicts, &ConflictError{s.name, writer})
	case !errors.Is(err, export.ErrSuperseded):
		return err
	}
	s.ignored[epoch] = true
	return nil
}

// reportLoss is for when the stream has been read to its end. Before that, a
// checksum may only be older than the events that compaction has left.
func (s *source) reportLoss() {
	lost := s.position.Lost && !s.position.Malformed
	for _, waiting := range s.waiting {
		lost = lost || waiting.alive
	}
	if lost && !s.lossReported {
		s.report(&s.counts.Losses, errors.New("events were lost, so the store is behind until its collector begins a new epoch"))
	}
	s.lossReported = lost
}

func (s *source) takeOfPresentEpoch(ctx context.Context, m *message) error {
	at := s.position
	// Several partitions deliver one batch in any order, so a gap there means
	// nothing yet. An earlier release leaves gaps of its own.
	gap := m.sequence > at.Sequence+1 && len(s.next) == 1 && at.Synced.Writer != unknownWriter
	at.Lost, at.Sequence = at.Lost || gap, max(at.Sequence, m.sequence)
	switch {
	case m.isOfRow():
		change, err := s.decodeChange(ctx, m)
		if err == nil {
			err = s.load(ctx)
		}
		if err != nil {
			return err
		}
		s.loaded.put(change)
		at.Time, s.dirty = m.time, true
		return nil
	case m.Type == event.Alive:
		alive, err := decodeAlive(m)
		if err != nil {
			return err
		}
		at.Synced.ItemCount, at.Synced.Progress = alive.ItemCount, alive.Progress
	case m.Type == event.Synced && !m.time.Equal(s.syncedAt):
		synced, err := decodeSynced(m)
		if err != nil {
			return err
		}
		at.Synced, s.syncedAt = synced, m.time
	default:
		// It is another partition's copy, or of a type that a later release sends.
		return nil
	}
	at.Time = m.time
	return s.confirm(ctx)
}

// confirm compares the table with the collector's checksum, and records that the collector was there.
func (s *source) confirm(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	// A count alone cannot show that a loss has been made good.
	onlyCounted := s.position.Synced.Checksum == ""
	s.position.Lost = !s.loaded.matches() || s.position.Lost && onlyCounted
	return s.commit(ctx)
}

func (s *source) flush(ctx context.Context) error {
	if !s.dirty {
		return nil
	}
	return s.commit(ctx)
}

// commit writes the table. If no row and no coverage changes, a check of the
// store records the time and the position.
func (s *source) commit(ctx context.Context) error {
	s.dirty = false
	written, err := s.loaded.write(ctx)
	if err != nil {
		// A collector may have taken the store over directly.
		s.unload()
		return s.ignoreIfRefused(s.position.Synced.Epoch, s.position.Synced.Writer, err)
	}
	if written {
		return nil
	}
	intact, err := s.loaded.exporter.Check(ctx)
	if !intact {
		// Someone altered the store. The next checksum is compared with what it holds now.
		s.unload()
	}
	return err
}

func (s *source) load(ctx context.Context) (err error) {
	if s.loaded == nil {
		s.loaded, err = s.openEpoch(ctx, s.position, false)
	}
	return err
}

func (s *source) unload() {
	if s.loaded != nil {
		s.loaded.close()
		s.loaded = nil
	}
}
