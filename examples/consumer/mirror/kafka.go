package mirror

import (
	"context"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Kafka reads a topic from its beginning.
type Kafka struct {
	client *kgo.Client
	topic  string
	// id tells the topic from a later one of its name.
	id [16]byte
	// next is the offset to come, by partition.
	next map[int32]int64
}

// NewKafka takes the client's options for brokers, TLS and SASL.
func NewKafka(topic string, options ...kgo.Opt) (*Kafka, error) {
	client, err := kgo.NewClient(append(options, kgo.ConsumeTopics(topic), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()))...)
	return &Kafka{client: client, topic: topic, next: map[int32]int64{}}, err
}

// Close disconnects.
func (k *Kafka) Close() { k.client.Close() }

// CatchUp passes on the events up to the topic's present end.
func (k *Kafka) CatchUp(ctx context.Context, apply func(Event) error) error {
	const first, last = -2, -1 // the protocol's names for a partition's two ends
	starts, err := k.offsets(ctx, first)
	if err != nil {
		return err
	}
	ends, err := k.offsets(ctx, last)
	if err != nil {
		return err
	}
	for partition, end := range ends {
		for max(k.next[partition], starts[partition]) < end {
			if err := k.poll(ctx, apply); err != nil {
				return err
			}
		}
	}
	return nil
}

func (k *Kafka) poll(ctx context.Context, apply func(Event) error) error {
	fetches := k.client.PollFetches(ctx)
	for record := range fetches.RecordsAll() {
		event := Event{Attributes: map[string]string{}, Partition: record.Partition, Body: record.Value}
		for _, header := range record.Headers {
			event.Attributes[strings.TrimPrefix(header.Key, "ce_")] = string(header.Value)
		}
		if err := apply(event); err != nil {
			return err
		}
		k.next[record.Partition] = record.Offset + 1
	}
	return fetches.Err()
}

func (k *Kafka) offsets(ctx context.Context, which int64) (map[int32]int64, error) {
	metadata, err := (&kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: &k.topic}}}).RequestWith(ctx, k.client)
	if err != nil {
		return nil, err
	}
	wanted := kmsg.ListOffsetsRequestTopic{Topic: k.topic}
	for _, topic := range metadata.Topics {
		if err := kerr.ErrorForCode(topic.ErrorCode); err != nil {
			return nil, err
		}
		if len(k.next) > 0 && topic.TopicID != k.id {
			return nil, ErrMadeAnew
		}
		k.id = topic.TopicID
		for _, partition := range topic.Partitions {
			wanted.Partitions = append(wanted.Partitions, kmsg.ListOffsetsRequestTopicPartition{Partition: partition.Partition, CurrentLeaderEpoch: -1, Timestamp: which})
		}
	}
	request := kmsg.NewPtrListOffsetsRequest()
	request.Topics = append(request.Topics, wanted)
	response, err := request.RequestWith(ctx, k.client)
	if err != nil {
		return nil, err
	}
	offsets := map[int32]int64{}
	for _, topic := range response.Topics {
		for _, partition := range topic.Partitions {
			if err := kerr.ErrorForCode(partition.ErrorCode); err != nil {
				return nil, err
			}
			offsets[partition.Partition] = partition.Offset
		}
	}
	return offsets, nil
}
