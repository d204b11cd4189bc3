package bench

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
	"go.mongodb.org/mongo-driver/v2/bson"
	"go.mongodb.org/mongo-driver/v2/mongo"
	"go.mongodb.org/mongo-driver/v2/mongo/options"
	"go.mongodb.org/mongo-driver/v2/mongo/writeconcern"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/sink/all"
	"github.com/kollect/kollect/internal/sink/sinktest"
	"github.com/kollect/kollect/internal/testenv/kafkatest"
	"github.com/kollect/kollect/internal/testenv/mongotest"
	"github.com/kollect/kollect/internal/testenv/natstest"
)

// These benchmarks time the first export of 10,000 rows, beside a bare client
// that is handed the finished messages. Both connect, and make what they write to.
const bulkRows, bulkRounds = 10_000, 21

// bulkExport returns the first export to a new topic, stream or collection.
func bulkExport(b *testing.B, settingsFor func(name string) v1alpha1.SinkSettings, secret ...string) func(name string) {
	table := sinktest.Table(sinktest.Rows(bulkRows, "registry.example.com/team/app:1.2.3")...)
	return func(name string) {
		settings := settingsFor(name)
		sinktest.NewSink(all.Registry()[settings.Type], settings, secret...).Export(b, table)
	}
}

func bulkCompare(b *testing.B, export, bare func(name string)) {
	var ours, theirs time.Duration
	for b.Loop() {
		ours, theirs = alternately(bulkRounds, func(side, _ int) { []func(string){export, bare}[side](rand.Text()[:10]) })
	}
	b.ReportMetric(bulkRows/ours.Seconds(), "rows/s")
	b.ReportMetric(bulkRows/theirs.Seconds(), "bare-rows/s")
	b.ReportMetric(ours.Seconds()/theirs.Seconds(), "x-bare")
}

func BenchmarkFirstExportMongoDB(b *testing.B) {
	server := mongotest.Start(b)
	export := bulkExport(b, func(name string) v1alpha1.SinkSettings {
		return v1alpha1.SinkSettings{Type: "mongodb", MongoDB: &v1alpha1.MongoDBSettings{Database: name, Collection: "items"}}
	}, "uri", server.URI("writer"))
	export("sample")
	sample := server.Root.Database("sample").Collection("items")
	var documents []bson.Raw
	cursor, err := sample.Find(b.Context(), bson.M{})
	check(b, err)
	check(b, cursor.All(b.Context(), &documents))
	indexes, err := sample.Indexes().ListSpecifications(b.Context())
	check(b, err)

	bulkCompare(b, export, func(name string) {
		client, err := mongo.Connect(options.Client().ApplyURI(server.URI("writer")).SetWriteConcern(writeconcern.Majority()))
		check(b, err)
		items := client.Database(name).Collection("items")
		_, err = items.Indexes().CreateOne(b.Context(), mongo.IndexModel{Keys: indexes[1].KeysDocument, Options: options.Index().SetUnique(true)})
		check(b, err)
		_, err = items.InsertMany(b.Context(), documents, options.InsertMany().SetOrdered(false))
		check(b, err)
		check(b, client.Disconnect(b.Context()))
	})
}

func BenchmarkFirstExportKafka(b *testing.B) {
	server := kafkatest.Start(b)
	export := bulkExport(b, func(name string) v1alpha1.SinkSettings {
		return v1alpha1.SinkSettings{Type: "kafka", Kafka: &v1alpha1.KafkaSettings{Brokers: []string{server.Address}, Topic: name}}
	})
	export("sample")
	reader, err := kgo.NewClient(kgo.SeedBrokers(server.Address), kgo.ConsumeTopics("sample"))
	check(b, err)
	var sample []*kgo.Record
	for len(sample) < bulkRows+kafkatest.Partitions {
		fetches := reader.PollFetches(b.Context())
		check(b, fetches.Err())
		sample = append(sample, fetches.Records()...)
	}
	reader.Close()

	bulkCompare(b, export, func(name string) {
		client, err := kgo.NewClient(kgo.SeedBrokers(server.Address), kgo.DisableClientMetrics(), kgo.MaxBufferedRecords(len(sample)))
		check(b, err)
		defer client.Close()
		_, err = client.Request(b.Context(), &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: -1, ReplicationFactor: -1}}})
		check(b, err)
		noteFailure := func(_ *kgo.Record, err error) {
			if err != nil {
				b.Error(err)
			}
		}
		for _, record := range sample {
			client.Produce(b.Context(), &kgo.Record{Topic: name, Key: record.Key, Value: record.Value, Headers: record.Headers}, noteFailure)
		}
		// ProduceSync would mostly wait out the client's linger of 10 ms, which would flatter us.
		check(b, client.Flush(b.Context()))
	})
}

func BenchmarkFirstExportNATS(b *testing.B) {
	server := natstest.Start(b, "")
	export := bulkExport(b, func(name string) v1alpha1.SinkSettings {
		return v1alpha1.SinkSettings{Type: "nats", NATS: &v1alpha1.NATSSettings{URL: server.URL, Subject: name, Stream: name}}
	})
	export("sample")
	stream, err := server.JetStream(b).Stream(b.Context(), "sample")
	check(b, err)
	sample := make([]*jetstream.RawStreamMsg, bulkRows+1)
	for i := range sample {
		sample[i], err = stream.GetMsg(b.Context(), uint64(i+1))
		check(b, err)
	}

	bulkCompare(b, export, func(name string) {
		conn, err := nats.Connect(server.URL)
		check(b, err)
		defer conn.Close()
		client, err := jetstream.New(conn, jetstream.WithPublishAsyncErrHandler(func(_ jetstream.JetStream, _ *nats.Msg, err error) { b.Error(err) }))
		check(b, err)
		_, err = client.CreateStream(b.Context(), jetstream.StreamConfig{Name: name, Subjects: []string{name}})
		check(b, err)
		for _, message := range sample {
			_, err := client.PublishMsgAsync(&nats.Msg{Subject: name, Header: message.Header, Data: message.Data}, jetstream.WithStallWait(time.Minute))
			check(b, err)
		}
		<-client.PublishAsyncComplete()
	})
}
