// Package event is what the stream sinks share: CloudEvents, epochs, the size
// limit and spill. A Broker only carries the events.
package event

import (
	"context"
	"iter"
)

// The types of event.
const (
	Upserted = "dev.kollect.row.upserted"
	Deleted  = "dev.kollect.row.deleted"
	Synced   = "dev.kollect.inventory.synced"
)

// ContentType is that of every body.
const ContentType = "application/json"

// Event is one CloudEvent. Its bytes must not be changed, nor kept once
// it is acknowledged.
type Event struct {
	*Common
	ID []byte
	// Subject is the resource ID. A Synced event has none.
	Subject []byte
	// Key is the rowkey, or that of the inventory's Synced events.
	Key []byte
	// Partition is the one that a Synced event is for.
	Partition int
	// Body is nil for a deletion.
	Body []byte
}

// Common is what a batch's events of one type share.
type Common struct {
	Type, Source, Time, Epoch []byte
}

// OfRow is false for a Synced event.
func (e *Event) OfRow() bool { return e.Subject != nil }

var specVersion = []byte("1.0")

// Attributes yields the CloudEvents attributes but for datacontenttype, which
// each protocol binding spells in its own way.
func (e *Event) Attributes() iter.Seq2[string, []byte] {
	return func(yield func(name string, value []byte) bool) {
		if yield("specversion", specVersion) && yield("id", e.ID) && yield("type", e.Type) && yield("source", e.Source) &&
			yield("time", e.Time) && yield("epoch", e.Epoch) && e.OfRow() && yield("subject", e.Subject) {
			yield("rowkey", e.Key)
		}
	}
}

// Stream describes a topic or stream.
type Stream struct {
	// Identity changes when the stream is made anew, or keys move between its
	// partitions. It is empty if the stream does not exist.
	Identity   string
	Partitions int
	// MaxBytes is the largest message that the broker takes.
	MaxBytes int
}

// Await returns once every event of a Publish is acknowledged.
type Await func(ctx context.Context) error

// Broker carries events to one topic or subject. It connects when it has to.
type Broker interface {
	Probe(ctx context.Context) error
	// Inspect describes the stream, after creating it if asked to. A missing
	// stream that the sink may not create is an error.
	Inspect(ctx context.Context, create bool) (Stream, error)
	// Size returns no less than the broker counts against MaxBytes.
	Size(event *Event) int
	// Publish follows Inspect. It sends the events after those of earlier calls,
	// and does not wait for the broker.
	Publish(ctx context.Context, events []Event) (Await, error)
	// Disconnect drops the connection, with whatever it has not yet sent.
	Disconnect()
}
