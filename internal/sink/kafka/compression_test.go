package kafka

import (
	"strings"
	"sync/atomic"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/sink/sinktest"
	"github.com/kollect/kollect/internal/testenv/kafkatest"
)

func TestEachCompressionReachesTheBatch(t *testing.T) {
	const codecBits = 7
	server := kafkatest.Start(t)
	// A batch that would not shrink is sent as it is, so any one may show the codec.
	var codecs atomic.Int32
	server.ControlKey(kmsg.Produce.Int16(), func(request kmsg.Request) (kmsg.Response, error, bool) {
		for _, partition := range request.(*kmsg.ProduceRequest).Topics[0].Partitions {
			var batch kmsg.RecordBatch
			if err := batch.ReadFrom(partition.Records); err != nil {
				t.Error(err)
			}
			codecs.Or(int32(batch.Attributes & codecBits))
		}
		return nil, nil, false
	})
	for compression, want := range map[string]int32{"none": 0, "gzip": 1, "snappy": 2, "": 2, "zstd": 4} {
		s := sinkOf(server)
		s.Settings.Serialization = &v1alpha1.Serialization{Compression: compression}
		s.Export(t, sinktest.Table(sinktest.Row("shop", "web", strings.Repeat("web:1", 200))))
		if got := codecs.Swap(0); got != want {
			t.Errorf("%q gave the codec %d, want %d", compression, got, want)
		}
	}
}
