package collect

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/source"
)

// maxListsOfOneKind bounds the requests of a kind that is read namespace by
// namespace. Each kind has its own bound, so that a stalled one holds up no other.
const maxListsOfOneKind = 8

type watchKey struct {
	resource source.Resource
	// namespace is empty for the whole cluster.
	namespace string
}

// sharedWatch is the one list and watch of a resource in a scope, for all its
// subscriptions.
type sharedWatch struct {
	watchKey
	collector *Collector
	reflector *reflector
	stop      context.CancelFunc

	// The collector's lock guards these.
	subscribers *subscribers
	denied      bool

	// active are the subscribers of the round under way. Only the reflector's
	// goroutine uses it and inhabited.
	active *subscribers
	// inhabited has each namespace that held an object at or since the last
	// full list. A new subscription to any other needs no list.
	inhabited map[string]bool
}

func (c *Collector) watchFor(key watchKey) *sharedWatch {
	w := c.watches[key]
	if w != nil {
		return w
	}
	w = &sharedWatch{watchKey: key, collector: c, subscribers: newSubscribers(key.resource, nil)}
	w.reflector = newReflector(c, w, c.listSlots(key.resource), c.timing.access)
	w.reflector.expectsAccess = key.namespace == "" || c.namespaces.known[key.namespace].isNew
	c.watches[key] = w
	w.stop = c.spawn(w.reflector.run)
	return w
}

// listSlots returns the bound that the watches of a resource share.
func (c *Collector) listSlots(resource source.Resource) chan struct{} {
	for _, other := range c.watches {
		if other.resource == resource {
			return other.reflector.slots
		}
	}
	return make(chan struct{}, maxListsOfOneKind)
}

// setSubscriptions wakes the watch if they differ from those that it has.
func (w *sharedWatch) setSubscriptions(subscriptions []*subscription) {
	held := w.subscribers.siblings
	differs := func(s *subscription) bool {
		siblings, has := held[s]
		return !has || s.namespace == otherNamespaces && !maps.Equal(siblings, s.target.subscriptions)
	}
	if len(subscriptions) != len(held) || slices.ContainsFunc(subscriptions, differs) {
		w.subscribers = newSubscribers(w.resource, subscriptions)
		notify(w.reflector.wake)
	}
}

func (w *sharedWatch) prepare() (query source.Query, relist bool) {
	w.collector.mu.Lock()
	defer w.collector.mu.Unlock()
	relist = w.active != nil && w.active.selector != w.subscribers.selector
	w.active = w.subscribers
	return w.queryFor(w.active, w.namespace, ""), relist
}

func (w *sharedWatch) queryFor(readers *subscribers, namespace, at string) source.Query {
	return source.Query{Resource: w.resource, Namespace: namespace, Mask: readers.mask, LabelSelector: w.active.selector, At: at, Borrow: true}
}

func (w *sharedWatch) list(ctx context.Context) (string, error) {
	w.inhabited = map[string]bool{}
	return w.listFor(ctx, w.active, w.namespace, "")
}

// catchUp lists for the subscriptions that came after the last full list. It
// reads only their namespaces, and at the very version that the watch has
// reached, so that the watch can go on from there for all subscriptions alike.
func (w *sharedWatch) catchUp(ctx context.Context, version string) bool {
	late, stale := w.lateSubscribers()
	if stale || len(late) > 0 && w.namespace != "" || late[otherNamespaces] != nil || len(late) > maxNamespaceWatches {
		return false
	}
	for name, readers := range late {
		if !w.inhabited[name] {
			w.collector.report(ctx, func() { w.finishList(readers, &batch{}, time.Now()) })
			continue
		}
		if _, err := w.listFor(ctx, readers, name, version); err != nil {
			return false
		}
	}
	return true
}

// lateSubscribers returns, by namespace, the subscriptions that wait for a
// list, and whether any other has lost track.
func (w *sharedWatch) lateSubscribers() (_ map[string]*subscribers, stale bool) {
	w.collector.mu.Lock()
	defer w.collector.mu.Unlock()
	late := map[string][]*subscription{}
	for s := range w.active.siblings {
		if s.outcome == pending || !s.relistWanted.IsZero() {
			late[s.namespace] = append(late[s.namespace], s)
		} else if s.outcome != complete {
			stale = true
		}
	}
	byNamespace := map[string]*subscribers{}
	for name, subscriptions := range late {
		byNamespace[name] = newSubscribers(w.resource, subscriptions)
	}
	return byNamespace, stale
}

// listFor records a list. One that fails adds what it saw, and ends nothing.
func (w *sharedWatch) listFor(ctx context.Context, readers *subscribers, namespace, at string) (string, error) {
	began := time.Now()
	var results batch
	query := w.queryFor(readers, namespace, at)
	unchanged := w.collector.recognizerFor(readers)
	keep := func(result extracted) {
		// Whatever is left out here counts as not seen, which ends its row too.
		if result.fate != unmatched {
			unchanged.note(result)
			w.add(ctx, &results, result)
		}
	}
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
	version, err := source.List(ctx, w.collector.source, query, func() { results = batch{} }, func(object source.Object) {
		w.examine(readers, object, false, keep)
	})
	w.collector.report(ctx, func() {
		if err != nil {
			w.record(&results)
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

// finishList records a whole list, and ends the rows of the objects that it did not see.
func (w *sharedWatch) finishList(readers *subscribers, results *batch, began time.Time) {
	// A target that was empty before the list has nothing to end, which spares
	// a first list the set of its keys.
	keys := map[*subscription]map[objectKey]struct{}{}
	for s := range readers.siblings {
		if !s.target.isEmpty() {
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

func (w *sharedWatch) observe(ctx context.Context, object source.Object, deleted bool) {
	var results batch
	w.examine(w.active, object, deleted, func(result extracted) { w.add(ctx, &results, result) })
	if len(results.all) > results.recorded {
		w.collector.report(ctx, func() { w.record(&results) })
	}
}

func (w *sharedWatch) examine(readers *subscribers, obj source.Object, deleted bool, emit func(extracted)) {
	w.count(obj)
	c := w.collector
	c.waiting.Add(1)
	c.workers <- struct{}{}
	c.waiting.Add(-1)
	defer func() { <-c.workers }()
	readers.examine(obj, deleted, emit)
}

func (w *sharedWatch) count(obj source.Object) {
	w.collector.read.Add(1)
	w.inhabited[object.StringAt(obj, "metadata", "namespace")] = true
}

// batch gathers the results of a list, or of one event, to record them at once.
type batch struct {
	all []extracted
	// recorded counts those at the start of all that the targets already have.
	recorded int
	// unbudgeted is the size of the tenants' rows among the others.
	unbudgeted int64
}

// add records early if tenants' rows pile up, since only recording holds them
// to their budgets.
func (w *sharedWatch) add(ctx context.Context, results *batch, result extracted) {
	results.all = append(results.all, result)
	if result.subscription.target.tenant != nil {
		results.unbudgeted += sizeOf(result.row)
	}
	if results.unbudgeted > maxUnbudgetedBytes {
		w.collector.report(ctx, func() { w.record(results) })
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

// fail leaves complete subscriptions as they are after a passing fault: the
// reflector has them marked stale if it lasts.
func (w *sharedWatch) fail(ctx context.Context, err error) {
	c := w.collector
	result := failure(err, inventory.ReasonListFailed)
	c.report(ctx, func() {
		for s := range w.active.siblings {
			wasListed := s.outcome == complete || s.outcome.reason == inventory.ReasonWatchBroken
			if result.state != inventory.Unavailable || !wasListed {
				s.conclude(c, result)
			}
		}
		switch {
		case errors.Is(err, source.ErrForbidden):
			w.setDenied(true)
		case errors.Is(err, source.ErrKindNotFound):
			c.rediscover(w.resource)
		}
	})
}

func (w *sharedWatch) markStale(ctx context.Context, err error) {
	w.collector.report(ctx, func() {
		for s := range w.subscribers.siblings {
			if s.outcome == complete {
				s.conclude(w.collector, outcome{inventory.Unavailable, inventory.ReasonWatchBroken, err.Error()})
			}
		}
	})
}

// setDenied has a denied cluster read namespace by namespace, and back.
func (w *sharedWatch) setDenied(denied bool) {
	if w.namespace == "" && w.denied != denied {
		w.denied = denied
		w.collector.needsPlan = true
	}
}
