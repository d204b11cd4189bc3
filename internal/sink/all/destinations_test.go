package all

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/sink"
)

func stream() sink.Resolved {
	return sink.Resolved{Name: "events", Settings: v1alpha1.SinkSettings{
		Family: v1alpha1.EventFamily, Type: v1alpha1.SinkKafka, Kafka: &v1alpha1.KafkaSettings{Brokers: []string{"kafka.test:9092"}, Topic: "inventory"},
	}}
}

func first(environment sink.Environment, sinks ...sink.Resolved) export.Destination {
	return Destinations(Inventory{Sinks: sinks}, environment)[0]
}

func TestAStreamNeedsAChosenClusterName(t *testing.T) {
	named := stream()
	named.Settings.Cluster = "prod"
	for _, test := range []struct {
		destination export.Destination
		want        error
	}{
		{first(sink.CLIEnvironment("from-a-context", false), stream()), sink.ErrUnnamedCluster},
		{first(sink.CLIEnvironment("prod", true), stream()), nil},
		{first(sink.Environment{}, named), nil},
	} {
		if _, err := test.destination.Open(t.Context()); !errors.Is(err, test.want) {
			t.Errorf("%s: got %v, want %v", test.destination.Location, err, test.want)
		}
	}
}

func TestOnlyWhatABackendReadsReopensIt(t *testing.T) {
	before := first(sink.Environment{}, stream())
	for name, test := range map[string]struct {
		edit           func(*sink.Resolved)
		reopens, moves bool
	}{
		"interval": {func(r *sink.Resolved) { r.Interval, r.Settings.ExportMinInterval = time.Minute, "1m" }, false, false},
		"secret":   {func(r *sink.Resolved) { r.Credentials.Data = map[string][]byte{"password": {0xff}} }, true, false},
		"limit":    {func(r *sink.Resolved) { r.MaxBytes = 4096 }, true, false},
		"topic":    {func(r *sink.Resolved) { r.Settings.Kafka.Topic = "other" }, true, true},
		"cluster":  {func(r *sink.Resolved) { r.Settings.Cluster = "other" }, true, true},
	} {
		edited := stream()
		test.edit(&edited)
		if after := first(sink.Environment{}, edited); (after.Revision != before.Revision) != test.reopens || (after.Location != before.Location) != test.moves {
			t.Errorf("%s: went from %+v to %+v", name, before, after)
		}
	}
	if first(sink.Environment{}, stream(), sink.Resolved{Settings: v1alpha1.SinkSettings{Type: v1alpha1.SinkS3}}).Revision == before.Revision {
		t.Error("a stream that gains an object store is not reopened, so its large rows stay left out")
	}
}

func TestPreviewsNeedNoServerAndNoSecret(t *testing.T) {
	topic, err := Registry().Preview(stream(), sink.Environment{})
	if err != nil || topic.Kafka.Topic != "inventory" || len(topic.Warnings) != 1 || topic.ProvisioningMode != "ensure" {
		t.Errorf("got %+v, %v", topic, err)
	}
	collection, err := Registry().Preview(sink.Resolved{Settings: v1alpha1.SinkSettings{Type: v1alpha1.SinkMongoDB}}, sink.Environment{})
	if err != nil || len(collection.MongoDB.ExpectedIndexKeys) != 6 || len(collection.Warnings) != 0 {
		t.Errorf("got %+v, %v", collection, err)
	}
}

func TestASnapshotSinkMovesOnlyIfItsDataStaysBehind(t *testing.T) {
	const repository = `"type": "gitlab", "endpoint": "https://git.test/a.git`
	request := func(fields string) string {
		return repository + `", "gitlab": {"mergeRequest": {"mode": "merge_request", ` + fields + `}}`
	}
	// The specs of a line name one place, and each line another.
	seen := map[string]bool{}
	for _, specs := range [][]string{
		{repository + `"`, repository + `#branch=main"`, repository + `#branch=x", "git": {"branch": "main"}`, repository + `", "layout": {"mode": "split"}`},
		{repository + `#branch=x"`, repository + `", "git": {"branch": "x"}`},
		{request(`"targetBranch": "main"`), request(`"targetBranch": "main", "branchPrefix": "kollect/"`)},
		{request(`"targetBranch": "trunk"`)},
		{request(`"targetBranch": "main", "branchPrefix": "audit"`)},
		{`"type": "s3", "endpoint": "s3://lake"`, `"type": "s3", "endpoint": "s3://lake", "pathTemplate": "{namespace}/{name}.json"`},
		{`"type": "s3", "endpoint": "s3://lake/prefix"`},
	} {
		for i, spec := range specs {
			var object v1alpha1.KollectSnapshotSink
			if err := json.Unmarshal([]byte("{"+spec+"}"), &object.Spec); err != nil {
				t.Fatal(err)
			}
			location := first(sink.Environment{}, sink.Resolved{Settings: object.Settings()}).Location
			if seen[location] != (i > 0) {
				t.Errorf("%s is at %s", spec, location)
			}
			seen[location] = true
		}
	}
}
