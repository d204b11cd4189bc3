package mirror

import (
	"errors"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kfake"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kafkatest"
	"github.com/kollect/kollect/internal/testenv/natstest"
)

// wantRenewalNoticed takes a reader of an empty stream.
func wantRenewalNoticed(c testenv.Checks, reader Reader, publish, renew func()) {
	defer reader.Close()
	events := 0
	count := func(Event) error {
		events++
		return nil
	}
	for want := range 3 {
		c.Must(reader.CatchUp(c.Context(), count))
		c.Equal("events", events, want)
		publish()
	}
	renew()
	publish()
	if err := reader.CatchUp(c.Context(), count); !errors.Is(err, ErrMadeAnew) {
		c.Errorf("after %d events, got %v", events, err)
	}
}

func TestAStreamThatIsMadeAnewIsNoticed(t *testing.T) {
	c, server := testenv.Checks{T: t}, natstest.Start(t, "")
	admin := server.JetStream(t)
	create := func() {
		_, err := admin.CreateStream(t.Context(), jetstream.StreamConfig{Name: "rows"})
		c.Must(err)
	}
	create()
	reader, err := NewNATS(server.URL, "rows")
	c.Must(err)
	wantRenewalNoticed(c, reader, func() {
		_, err := admin.Publish(t.Context(), "rows", nil)
		c.Must(err)
	}, func() {
		c.Must(admin.DeleteStream(t.Context(), "rows"))
		create()
	})
}

func TestATopicThatIsMadeAnewIsNoticed(t *testing.T) {
	c, server := testenv.Checks{T: t}, kafkatest.Start(t, kfake.SeedTopics(1, "rows"))
	reader, err := NewKafka("rows", kgo.SeedBrokers(server.Address))
	c.Must(err)
	wantRenewalNoticed(c, reader, func() {
		producer, err := kgo.NewClient(kgo.SeedBrokers(server.Address))
		c.Must(err)
		defer producer.Close()
		c.Must(producer.ProduceSync(t.Context(), &kgo.Record{Topic: "rows"}).FirstErr())
	}, func() {
		server.Request(t, &kmsg.DeleteTopicsRequest{TopicNames: []string{"rows"}, Topics: []kmsg.DeleteTopicsRequestTopic{{Topic: new("rows")}}})
		server.Request(t, &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{Topic: "rows", NumPartitions: 1, ReplicationFactor: 1}}})
	})
}
