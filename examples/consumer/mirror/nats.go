package mirror

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// NATS reads a JetStream stream from its beginning.
type NATS struct {
	conn   *nats.Conn
	stream string
	// created tells the stream from a later one of its name.
	created time.Time
	// last is the sequence number of the last message that was passed on.
	last uint64
}

// NewNATS takes the client's options for TLS and credentials.
func NewNATS(servers, stream string, options ...nats.Option) (*NATS, error) {
	conn, err := nats.Connect(servers, options...)
	return &NATS{conn: conn, stream: stream}, err
}

// Close disconnects.
func (n *NATS) Close() { n.conn.Close() }

// CatchUp passes on the events up to the stream's present end.
func (n *NATS) CatchUp(ctx context.Context, apply func(Event) error) error {
	jetStream, err := jetstream.New(n.conn)
	if err != nil {
		return err
	}
	stream, err := jetStream.Stream(ctx, n.stream)
	if err != nil {
		return err
	}
	info := stream.CachedInfo()
	if n.last > 0 && !info.Created.Equal(n.created) {
		return ErrMadeAnew
	}
	n.created = info.Created
	end := info.State.LastSeq
	if info.State.Msgs == 0 || end <= n.last {
		return nil
	}
	consumer, err := stream.OrderedConsumer(ctx, jetstream.OrderedConsumerConfig{DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: n.last + 1})
	if err != nil {
		return err
	}
	messages, err := consumer.Messages()
	if err != nil {
		return err
	}
	defer messages.Stop()
	for n.last < end {
		message, err := messages.Next(jetstream.NextContext(ctx))
		if err != nil {
			return err
		}
		event := Event{Attributes: map[string]string{}, Body: message.Data()}
		for name, values := range message.Headers() {
			event.Attributes[strings.TrimPrefix(name, "ce-")], _ = url.PathUnescape(values[0]) // kollect's always decode
		}
		metadata, err := message.Metadata()
		if err := errors.Join(err, apply(event)); err != nil {
			return err
		}
		n.last = metadata.Sequence.Stream
	}
	return nil
}
