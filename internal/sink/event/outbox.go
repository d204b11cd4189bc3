package event

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"golang.org/x/sync/errgroup"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/resource"
	"github.com/kollect/kollect/internal/sink"
)

const (
	maxMessage = 1 << 20
	// A batch is published in windows, each acknowledged before the next, which
	// bounds memory and stays within what a NATS server queues for a stream.
	windowEvents, windowBytes = 1024, 4 << 20
)

// outbox turns one batch into events.
type outbox struct {
	*stream
	time     string
	numbered int
	draft    Event
	receipt  sink.Receipt
	// One window is filled while the other is being published.
	filling, sent window
	publishing    errgroup.Group
}

// window is events that are published together. Its memory is used again once
// they are acknowledged.
type window struct {
	events []Event
	// bodies holds those of the events.
	bodies []byte
	bytes  int
}

func (o *outbox) send(ctx context.Context, batch sink.Batch) error {
	o.filling.events = make([]Event, 0, min(len(batch.Changes), windowEvents))
	for _, change := range batch.Changes {
		if err := o.change(ctx, change); err != nil {
			return err
		}
	}
	if err := o.flush(ctx); err != nil || !batch.CoverageChanged {
		return err
	}
	return o.synced(ctx, batch.State)
}

// next begins an event, which is valid until it is added.
func (o *outbox) next(kind, key string) *Event {
	o.numbered++
	id := strconv.AppendInt(append(append(make([]byte, 0, 64), o.epoch...), '-'), int64(o.sequence+o.numbered), 10)
	o.draft = Event{ID: string(id), Type: kind, Source: o.source, Time: o.time, Epoch: o.epoch, Key: key}
	return &o.draft
}

func (o *outbox) change(ctx context.Context, change inventory.Change) (err error) {
	row := change.Row()
	event := o.next(Deleted, o.keys+row.Target.Namespace+"/"+row.Target.Name+"/"+row.UID)
	event.Subject = resource.ID(row.Group, row.Kind, row.Namespace, row.Name)
	if change.After == nil {
		return o.add(ctx, event, o.broker.Size(event))
	}
	bodies := row.AppendJSON(o.filling.bodies)
	event.Type, event.Body = Upserted, bodies[len(o.filling.bodies):]
	size, limit := o.broker.Size(event), min(maxMessage, int(o.config.MaxBytes), o.described.MaxBytes)
	if size <= limit {
		o.filling.bodies = bodies
	} else if o.config.Spill != nil {
		if event.Body, err = o.spill(ctx, row); err != nil {
			return err
		}
		size = o.broker.Size(event)
	}
	if size > limit {
		o.receipt.TooLarge = append(o.receipt.TooLarge, row.Key())
		return nil
	}
	return o.add(ctx, event, size)
}

// spill returns the body that stands for a row. It keeps the row's identity,
// which a consumer needs to apply coverage.
func (o *outbox) spill(ctx context.Context, row *inventory.Row) ([]byte, error) {
	address, err := o.config.Spill(ctx, row)
	if err != nil {
		return nil, err
	}
	return json.Marshal(struct {
		inventory.Partition
		Name    string            `json:"name"`
		Group   string            `json:"group,omitempty"`
		Version string            `json:"version"`
		Kind    string            `json:"kind"`
		UID     string            `json:"uid"`
		Spill   map[string]string `json:"spill"`
	}{row.Partition(), row.Name, row.Group, row.Version, row.Kind, row.UID, map[string]string{"url": address, "checksum": row.Hash.String()}}, json.Deterministic(true))
}

func (o *outbox) synced(ctx context.Context, state sink.State) error {
	body, err := json.Marshal(struct {
		Epoch     string             `json:"epoch"`
		ItemCount int                `json:"itemCount"`
		Complete  bool               `json:"complete"`
		Coverage  inventory.Coverage `json:"coverage"`
		Targets   []inventory.Target `json:"targets,omitzero"`
	}{o.epoch, state.Digest.Count, state.Coverage.Complete(), state.Coverage, state.Targets})
	if err != nil {
		return err
	}
	for partition := range cmp.Or(o.described.Partitions, 1) {
		event := o.next(Synced, o.keys+"_synced")
		event.Partition, event.Body = partition, body
		if err := o.add(ctx, event, o.broker.Size(event)); err != nil {
			return err
		}
	}
	return o.flush(ctx)
}

func (o *outbox) add(ctx context.Context, event *Event, size int) error {
	if size > o.described.MaxBytes {
		return sink.Terminal(fmt.Errorf("a %s event has %d bytes, and the broker takes at most %d: raise its limit", event.Type, size, o.described.MaxBytes))
	}
	o.filling.events, o.filling.bytes = append(o.filling.events, *event), o.filling.bytes+size
	if len(o.filling.events) < windowEvents && o.filling.bytes < windowBytes {
		return nil
	}
	return o.flush(ctx)
}

// flush waits for the last window, and starts on this one.
func (o *outbox) flush(ctx context.Context) error {
	if err := o.publishing.Wait(); err != nil || len(o.filling.events) == 0 {
		return err
	}
	o.receipt.Bytes += int64(o.filling.bytes)
	o.sent, o.filling = o.filling, window{
		events: slices.Grow(o.sent.events[:0], len(o.filling.events)),
		bodies: slices.Grow(o.sent.bodies[:0], len(o.filling.bodies)),
	}
	o.publishing.Go(func() error {
		return o.ask(ctx, func(ctx context.Context) error { return o.broker.Publish(ctx, o.sent.events) })
	})
	return nil
}
