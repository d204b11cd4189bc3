package outlettest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/examples/consumer/mirror"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/testenv/kafkatest"
	"github.com/kollect/kollect/internal/testenv/natstest"
)

// Stream is the name of an outlet's topic, stream and subject.
const Stream = "inventory"

// Kafka is a topic, as the example consumer reads it.
func Kafka(server *kafkatest.Server) Outlet {
	settings := v1alpha1.SinkSettings{Type: v1alpha1.SinkKafka, Kafka: &v1alpha1.KafkaSettings{Brokers: []string{server.Address}, Topic: Stream}}
	return stream(settings, func() (mirror.Reader, error) { return mirror.NewKafka(Stream, kgo.SeedBrokers(server.Address)) })
}

// NATS is a stream, as the example consumer reads it.
func NATS(server *natstest.Server) Outlet {
	settings := v1alpha1.SinkSettings{Type: v1alpha1.SinkNATS, NATS: &v1alpha1.NATSSettings{URL: server.URL, Subject: Stream, Stream: Stream}}
	return stream(settings, func() (mirror.Reader, error) { return mirror.NewNATS(server.URL, Stream) })
}

// stream has the number of events about rows as its stamp.
func stream(settings v1alpha1.SinkSettings, open func() (mirror.Reader, error)) Outlet {
	settings.Family = v1alpha1.EventFamily
	return Outlet{settings.Type, settings, nil, func(t testing.TB, cluster string) (held Held) {
		reader, err := open()
		check(t, err)
		defer reader.Close()
		var copied mirror.Mirror
		coverages, rowEvents := map[int32]inventory.Coverage{}, 0
		err = reader.CatchUp(t.Context(), func(event mirror.Event) error {
			switch {
			case !strings.HasPrefix(event.Attributes["source"], "kollect/"+cluster+"/"):
				return nil
			case event.Attributes["type"] == mirror.Synced:
				coverages[event.Partition] = coverageIn(t, event.Body)
			default:
				rowEvents++
			}
			return copied.Apply(event)
		})
		if !errors.Is(err, kerr.UnknownTopicOrPartition) && !errors.Is(err, jetstream.ErrStreamNotFound) {
			check(t, err)
		}
		for _, row := range copied.Rows() {
			held.Rows = append(held.Rows, parseRow(t, row.Body))
		}
		// There is no coverage while the partitions disagree about it.
		held.Coverage, held.Stamp = coverages[0], fmt.Sprint(rowEvents)
		for _, coverage := range coverages {
			if !slices.Equal(coverage, held.Coverage) {
				held.Coverage = nil
			}
		}
		return held
	}}
}
