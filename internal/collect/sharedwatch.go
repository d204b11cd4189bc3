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
