package collect

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/source"
)

// listFor records a list. One that fails adds what it saw, and ends nothing.
func (w *sharedWatch) listFor(ctx context.Context, readers *subscribers, namespace, at string) (string, error) {
	began := time.Now()
	results := batch{isFirst: w.collector.haveNoRows(readers)}
	restart := func() { results = batch{} }
	unchanged := w.collector.recognizerFor(readers)
	keep := func(result extracted) {
		// Whatever is left out here counts as not seen, which ends its row too.
		if result.fate != unmatched {
			unchanged.note(result)
			w.add(ctx, &results, result)
		}
	}

	query := w.queryFor(readers, namespace, at)
	if unchanged != nil {
		query.Skip = func(encoded []byte, identity source.Object) bool {
			known, isKnown := unchanged.recognize(encoded, identity)
			if isKnown {
				w.count(identity)
			}
			for _, result := range known {
				keep(result)
			}
			return isKnown
		}
	}
	version, err := source.List(ctx, w.collector.source, query, restart, func(object source.Object) {
		w.examine(readers, object, false, keep)
		w.recordEarly(ctx, &results)
	})

	w.collector.report(ctx, func() {
		if err != nil {
			w.recordFailedList(&results, err)
			return
		}
		w.finishList(readers, &results, began)
		if at == "" {
			// The time must be there by when the coverage says complete.
			w.reflector.currentAt.set(began)
		}
	})
	return version, err
}

func (c *Collector) haveNoRows(readers *subscribers) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for s := range readers.siblings {
		if !s.target.isEmpty() {
			return false
		}
	}
	return true
}

// recordFailedList leaves out Helm's releases, whose highest revisions may lie in
// the part that was not read. Files are not cut short: beside one that is
// unreadable, the list has all that there is to read.
func (w *sharedWatch) recordFailedList(results *batch, cause error) {
	unrecorded := results.all[results.recorded:]
	if !errors.Is(cause, source.ErrInputUnreadable) {
		unrecorded = slices.DeleteFunc(unrecorded, func(result extracted) bool { return result.release != nil })
	}
	w.record(&batch{all: unrecorded})
}

// finishList records a whole list, and ends the rows of the objects that it did not see.
func (w *sharedWatch) finishList(readers *subscribers, results *batch, began time.Time) {
	// A target that was empty before the list has nothing to end, which spares
	// it the set of the list's keys.
	keys := map[*subscription]map[objectKey]struct{}{}
	for s := range readers.siblings {
		if !results.isFirst && !s.target.isEmpty() {
			keys[s] = map[objectKey]struct{}{}
		}
	}
	w.record(results)
	for _, result := range results.all {
		if keys[result.subscription] != nil {
			keys[result.subscription][result.key] = struct{}{}
		}
	}
	for s, siblings := range readers.siblings {
		if keys[s] != nil {
			// A namespace that the subscription took over during the list was not read for it.
			listed := func(name string) bool { return s.governs(name) && governing(siblings, name) == s }
			s.target.sweep(w.collector, listed, keys[s], fateOfUnseen(s.spec))
		}
		if s.relistWanted.Before(began) {
			s.relistWanted = time.Time{}
		}
		s.conclude(w.collector, complete)
	}
	w.setDenied(false)
}

// batch gathers the results of a list, or of one event, to record them at once.
type batch struct {
	all []extracted
	// recorded counts those at the start of all that the targets already have.
	recorded int
	// unbudgeted is the size of the tenants' rows among the others.
	unbudgeted int64
	// isFirst is set for a list whose targets were all empty when it began.
	isFirst     bool
	hasReleases bool
}

// add records early if tenants' rows pile up, since only recording holds them
// to their budgets.
func (w *sharedWatch) add(ctx context.Context, results *batch, result extracted) {
	results.all = append(results.all, result)
	results.hasReleases = results.hasReleases || result.release != nil
	if result.subscription.target.tenant != nil {
		results.unbudgeted += sizeOf(result.row)
	}
	if results.unbudgeted > maxUnbudgetedBytes {
		w.collector.report(ctx, func() { w.record(results) })
	}
}

const resultsPerRecord = 1000

// recordEarly spares a first list, which can end no row, the memory of all its
// results. Helm's releases wait, since a part of their revisions makes a wrong row.
func (w *sharedWatch) recordEarly(ctx context.Context, results *batch) {
	if results.isFirst && !results.hasReleases && len(results.all) >= resultsPerRecord {
		w.collector.report(ctx, func() { w.record(results) })
		results.all, results.recorded = results.all[:0], 0
	}
}

func (w *sharedWatch) record(results *batch) {
	for i := results.recorded; i < len(results.all); i++ {
		result := &results.all[i]
		if result.subscription.governs(result.key.namespace) {
			result.subscription.target.record(w.collector, *result)
		}
		result.row = nil // a row that was refused must not stay in memory
	}
	results.recorded = len(results.all)
	results.unbudgeted = 0
}
