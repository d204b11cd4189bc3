package notify

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"golang.org/x/time/rate"

	"github.com/kollect/kollect/internal/delay"
	"github.com/kollect/kollect/internal/store"
)

const (
	// pollEvery is also how long the feed must be quiet before a message goes.
	pollEvery = 200 * time.Millisecond
	// longestGathering ends a digest of a feed that is never quiet.
	longestGathering = 10 * time.Second
	// promptMessages may follow each other at once. Later ones wait for digestEvery.
	promptMessages = 5
	// changesPerRead bounds the time for which one snapshot is held.
	changesPerRead = 200

	coverageEvery = 5 * time.Second
	// saveEvery bounds the writes of a rule that nothing matches.
	saveEvery = 30 * time.Second

	firstRetry   = time.Second
	longestRetry = 5 * time.Minute
)

// follower keeps one rule up with the store.
type follower struct {
	*Options
	rule    *Rule
	matcher matcher
	feed    *feed
	client  *http.Client
	pace    *rate.Limiter

	file   *cursorFile
	cursor *cursor
	// unsaved is set while the cursor in memory is ahead of the file.
	unsaved             bool
	savedAt, coverageAt time.Time
	// withoutHistory are the sources that the rule has warned of.
	withoutHistory []store.Source
}

// begin opens the rule's cursor. That of a new rule starts at the store's end.
func (f *follower) begin(ctx context.Context) (err error) {
	f.file, err = openCursorFile(f.StateDir, f.Store.String(), f.rule.Name)
	if err != nil {
		return err
	}
	f.cursor, err = f.file.read()
	if err != nil {
		return err
	}
	if f.cursor != nil {
		// A message for another kind of destination is made again from its changes.
		if f.cursor.Sending != nil && f.cursor.Sending.Format != f.rule.destination.format {
			f.cursor.Sending = nil
		}
		return nil
	}
	end, err := f.feed.end(ctx)
	if err != nil {
		return err
	}
	f.cursor = &cursor{Done: progress{Position: end}}
	f.Observer.Began(f.rule.Name)
	return f.save()
}

func (f *follower) save() error {
	if err := f.file.write(f.cursor); err != nil {
		return fmt.Errorf("writing the cursor: %w", err)
	}
	f.unsaved, f.savedAt = false, time.Now()
	return nil
}

// follow runs until ctx ends. Whatever fails is tried again.
func (f *follower) follow(ctx context.Context) {
	backoff := firstRetry
	for ctx.Err() == nil {
		sent, err := f.step(ctx)
		wait := pollEvery
		switch {
		case ctx.Err() != nil:
		case err != nil:
			wait = delay.Jitter(backoff)
			backoff = min(2*backoff, longestRetry)
			if refused, is := errors.AsType[*refusal](err); is {
				wait = max(wait, refused.retryAfter)
			}
			f.Observer.Failed(f.rule.Name, err, wait)
		case sent:
			wait, backoff = 0, firstRetry
		default:
			backoff = firstRetry
		}
		_ = delay.Sleep(ctx, wait) // the loop's condition sees the end
	}
}

// drain sends all that is pending, and stops at the first failure.
func (f *follower) drain(ctx context.Context) error {
	for {
		sent, err := f.step(ctx)
		if err != nil || !sent {
			return err
		}
	}
}

// step sends one message, if there is anything to tell.
func (f *follower) step(ctx context.Context) (sent bool, err error) {
	if f.cursor.Sending == nil {
		if err := f.compose(ctx); err != nil {
			return false, err
		}
	}
	message := f.cursor.Sending
	if f.unsaved && (message != nil || f.Once || time.Since(f.savedAt) > saveEvery) {
		if err := f.save(); err != nil {
			return false, err
		}
	}
	if message == nil {
		return false, nil
	}
	if err := f.rule.destination.post(ctx, f.client, message.ID, []byte(message.Body)); err != nil {
		return false, err
	}
	f.cursor, f.unsaved = &cursor{Done: message.Then}, true
	f.Observer.Sent(f.rule.Name, message.ID)
	return true, f.save()
}

// compose moves the cursor over what the rule does not tell of, and makes a
// message of the rest.
func (f *follower) compose(ctx context.Context) error {
	gathered, err := f.gather(ctx)
	if err != nil {
		// A notice that was gathered is lost with the digest, so it is looked for again.
		f.coverageAt = time.Time{}
		return err
	}
	if gathered.isEmpty() {
		f.unsaved = f.unsaved || gathered.moved
		f.cursor.Done = gathered.progress
		return nil
	}
	id := gathered.id(f.Store.String(), f.rule.Name)
	body, err := f.rule.destination.render(f.rule.Name, gathered)
	if err != nil {
		return err
	}
	f.cursor.Sending = &outgoing{ID: id, Format: f.rule.destination.format, Body: string(body), Then: gathered.progress}
	f.unsaved = true
	return nil
}

// gather reads on until there is nothing to tell, or a message is due.
func (f *follower) gather(ctx context.Context) (*digest, error) {
	gathered := &digest{progress: f.cursor.Done}
	if err := f.checkCoverage(ctx, gathered); err != nil {
		return nil, err
	}
	began := time.Now()
	for {
		before := len(gathered.matches)
		more, err := f.read(ctx, gathered)
		if err != nil {
			return nil, err
		}
		quiet := len(gathered.matches) == before || time.Since(began) > longestGathering
		switch {
		case gathered.isFull():
			return gathered, nil
		case more:
			continue
		case gathered.isEmpty(), f.Once, quiet && f.pace.Allow():
			return gathered, nil
		}
		if err := delay.Sleep(ctx, pollEvery); err != nil {
			return nil, err
		}
	}
}

// read adds the next changes to the digest, and reports whether others wait.
func (f *follower) read(ctx context.Context, into *digest) (more bool, err error) {
	if f.rule.selector == nil {
		return false, nil
	}
	query, err := f.matcher.query()
	if err != nil {
		return false, err
	}
	found, err := f.feed.after(ctx, into.Position, query, changesPerRead)
	if err != nil {
		return false, err
	}
	for _, change := range found.changes {
		if match, wanted := f.matcher.match(change); wanted {
			into.add(match)
		}
	}
	for _, gap := range found.skipped {
		f.noteSkipped(gap, into)
	}
	into.moved = into.moved || !samePosition(into.Position, found.next)
	into.Position = found.next
	return found.more, nil
}

// noteSkipped keeps the silence of a rule from passing for a time without changes.
func (f *follower) noteSkipped(gap store.Gap, into *digest) {
	if gap.Cause == store.Pruned {
		into.notices = append(into.notices, notice{Time: gap.Until.UTC(), Cluster: gap.Cluster, State: statePruned, Gaps: []string{gap.String()}})
		return
	}
	// A source without history is skipped at every write, so it is named just once.
	if !slices.Contains(f.withoutHistory, gap.Source) {
		f.withoutHistory = append(f.withoutHistory, gap.Source)
		f.Observer.Warn(f.rule.Name, fmt.Errorf("no change of %s can be told, because its sink keeps no history: set postgres.history: true", gap.Source))
	}
}

func (f *follower) checkCoverage(ctx context.Context, into *digest) error {
	if f.rule.coverage == nil || time.Since(f.coverageAt) < coverageEvery {
		return nil
	}
	query, err := f.matcher.query()
	if err != nil {
		return err
	}
	snapshot, err := f.Store.Snapshot(ctx, nil)
	if err != nil {
		return err
	}
	defer snapshot.Close()
	if f.rule.selector == nil {
		// The rule reads no changes. It keeps up all the same, or a selector that it
		// gains later would tell of every change since its first run.
		into.Position = snapshot.End()
	}
	into.Clusters, into.notices, err = f.rule.coverage.check(ctx, snapshot, query.Scope, into.Clusters)
	into.moved = true
	f.coverageAt = time.Now()
	return err
}
