package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kollect/kollect/internal/delay"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/source"
	"github.com/kollect/kollect/internal/source/cluster/protobuf"
)

const (
	// defaultWatchLife is short because a watch that the server does not end in
	// time is how one that hangs is noticed. Up to half is added at random, to
	// spread out the reconnections.
	defaultWatchLife = time.Minute
	// deletionHold gives discovery the time to show that a CRD is being deleted.
	deletionHold = 500 * time.Millisecond
	// eventsAhead lets a burst of deletions share one hold.
	eventsAhead = 512
)

type event struct {
	kind   watch.EventType
	object source.Object
	at     time.Time
	err    error
}

// Watch implements source.Live.
func (c *Client) Watch(ctx context.Context, query source.Query, version string, events source.Events) (string, error) {
	req, err := requestFor(query)
	if err != nil {
		return version, err
	}
	encoding := c.encodingFor(query.Resource, query.Mask, fieldmask.Path("metadata", "resourceVersion"))
	life := c.watchLife + rand.N(c.watchLife/2)
	req.accept, req.mayIdle = encoding.accept(false), true
	req.query.Set("watch", "true")
	req.query.Set("allowWatchBookmarks", "true")
	req.query.Set("resourceVersion", version)
	req.query.Set("timeoutSeconds", strconv.Itoa(int(life.Seconds())))

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	reply, err := c.send(ctx, req)
	if err != nil {
		return version, c.explainNotFound(ctx, query.Resource, err)
	}
	defer reply.close()
	openedAt := time.Now()
	overdue := time.AfterFunc(life+c.stall, func() { cancel(source.ErrStalled) })
	defer overdue.Stop()
	events.Opened()

	isCustom := !scheme.Scheme.Recognizes(query.Resource.GroupVersionKind)
	for event := range encoding.events(ctx, reply) {
		if event.err == nil && event.kind == watch.Deleted && isCustom {
			event.err = c.confirmServed(ctx, query.Resource, event.at.Add(deletionHold))
		}
		switch {
		case errors.Is(event.err, io.EOF):
			// An early end may be a proxy's doing, which shows nothing of the server.
			if event.at.Sub(openedAt) >= c.watchLife-time.Second {
				events.Current(event.at)
			}
			return version, nil
		case event.err != nil:
			return version, c.fallBack(query.Resource, fmt.Errorf("watching %s: %w", query.Resource.Plural, event.err))
		case event.kind != watch.Bookmark:
			events.Changed(event.object, event.kind == watch.Deleted)
		}
		version = object.StringAt(event.object, "metadata", "resourceVersion")
		events.Current(event.at)
	}
	return version, context.Cause(ctx)
}

// confirmServed tells a deleted object from a deleted CRD. The server reports
// the second as the deletion of every object, and a missing CRD must not empty
// the sinks.
func (c *Client) confirmServed(ctx context.Context, resource source.Resource, at time.Time) error {
	if delay.Sleep(ctx, time.Until(at)) != nil {
		return ctx.Err()
	}
	_, err := c.resolve(ctx, resource.GroupVersionKind, at, sameSpelling)
	return err
}

// events decodes ahead of its reader. The last event holds an error, unless
// ctx ends first.
func (e encoding) events(ctx context.Context, reply *answer) <-chan event {
	next := e.jsonEvents(reply)
	if reply.isProtobuf {
		next = e.protobufEvents(reply)
	}
	events := make(chan event, eventsAhead)
	go func() {
		defer close(events)
		var err error
		for err == nil {
			var decoded event
			decoded.kind, decoded.object, err = next()
			decoded.at, decoded.err = time.Now(), err
			select {
			case events <- decoded:
			case <-ctx.Done():
				return
			}
		}
	}()
	return events
}

type eventReader func() (watch.EventType, source.Object, error)

func (e encoding) protobufEvents(body io.Reader) eventReader {
	frames := protobuf.NewEvents(body)
	return func() (watch.EventType, source.Object, error) {
		kind, wrapped, err := frames.Next()
		if err != nil {
			return "", nil, err
		}
		if watch.EventType(kind) == watch.Error {
			return "", nil, parseStatus(wrapped, true)
		}
		data, err := protobuf.Unwrap(wrapped)
		if err != nil {
			return "", nil, err
		}
		object, err := e.fromProtobuf(data)
		return watch.EventType(kind), object, err
	}
}

func (e encoding) jsonEvents(body io.Reader) eventReader {
	decoder := jsontext.NewDecoder(body, object.Lenient...)
	// The object of an ERROR event is a Status.
	mask := fieldmask.Union(fieldmask.Path("type"), fieldmask.Field("object", e.mask),
		fieldmask.Path("object", "code"), fieldmask.Path("object", "message"))
	return func() (watch.EventType, source.Object, error) {
		value, err := mask.Read(decoder)
		if err != nil {
			return "", nil, err
		}
		kind := watch.EventType(object.StringAt(value, "type"))
		if kind == watch.Error {
			code, _ := object.At(value, "object", "code").(int64)
			return "", nil, refusal{int(code), object.StringAt(value, "object", "message")}
		}
		obj, err := e.finishJSON(object.At(value, "object"))
		return kind, obj, err
	}
}
