package sinks

import (
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
	"github.com/twmb/franz-go/pkg/kmsg"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink/sinktest"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
	"github.com/kollect/kollect/internal/testenv/outlettest"
)

// story has what a user can reach of sinktest's conformance suite. Each step
// goes on from the one before.
type story struct {
	*fleet
	web, old, db, awkward *inventory.Row
}

func conform(f *fleet) {
	here, there := f.namespaces[0], f.namespaces[1]
	s := &story{
		fleet: f, web: f.put(f.target, here, "web", "a"), old: f.put(f.target, here, "old", "1"), db: f.put(f.target, there, "db", "1"),
		awkward: f.put(f.optional, there, strings.Repeat("n", 253), "=1+1", func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.TerminationGracePeriodSeconds = new(int64(math.MaxInt64))
			d.Annotations = map[string]string{
				"app.kubernetes.io/name": "yes", "0": "012", "empty": "", "null": "null", "date": "2026-01-01",
				"text": "line\r\nline\t\"\\ \x1b[31m ☃ 😀 <&> '); DROP TABLE x; --",
			}
		}),
	}
	streams := s.createStreams()
	s.aPreviewWritesNothing()
	s.onlyChangesAreWritten()
	copies := s.followStreams()
	s.aRestartIsQuiet()
	s.deniedRowsStayUntilProof(copies)
	s.anotherWriterMustTakeOver()
	s.theLastRowLeavesOneClusterAlone()
	if now := s.describeStreams(); now != streams {
		s.Errorf("the streams were made as\n%s\nand are now\n%s", streams, now)
	}
}

// createStreams makes them as kollect would not, and describes them.
func (s *story) createStreams() string {
	s.kafka().Request(s, &kmsg.CreateTopicsRequest{Topics: []kmsg.CreateTopicsRequestTopic{{
		Topic: outlettest.Stream, NumPartitions: 2, ReplicationFactor: 1,
		Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "cleanup.policy", Value: new("delete")}, {Name: "retention.ms", Value: new("86400001")}},
	}}})
	_, err := s.nats().JetStream(s).CreateStream(s.Context(), jetstream.StreamConfig{Name: outlettest.Stream, Subjects: []string{outlettest.Stream, "other"}, MaxMsgs: 5000})
	s.Must(err)
	described := s.describeStreams()
	testenv.WantPhrases(s, described, "retention.ms:86400001", "MaxMsgs:5000")
	return described
}

func (s *story) describeStreams() string {
	described := s.kafka().Request(s, &kmsg.DescribeConfigsRequest{Resources: []kmsg.DescribeConfigsRequestResource{{
		ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: outlettest.Stream,
	}}})
	topic := map[string]string{}
	for _, config := range described.(*kmsg.DescribeConfigsResponse).Resources[0].Configs {
		if config.Value != nil {
			topic[config.Name] = *config.Value
		}
	}
	stream, err := s.nats().JetStream(s).Stream(s.Context(), outlettest.Stream)
	s.Must(err)
	return fmt.Sprintf("%v\n%+v", topic, stream.CachedInfo().Config)
}

// untouched returns a check that the sinks are written no row of a cluster.
func (s *story) untouched(outlets []outlet, cluster, by string) func() {
	var before []outlettest.Held
	for _, o := range outlets {
		before = append(before, o.Read(s, cluster))
	}
	return func() {
		s.Helper()
		for i, o := range outlets {
			s.Equal(o.Name+" after "+by, o.Read(s, cluster), before[i])
		}
	}
}

func (s *story) aPreviewWritesNothing() {
	s.preview(4)
	for _, o := range s.outlets {
		if held := o.Read(s, "prod"); held.Rows != nil || held.Coverage != nil {
			s.Fatalf("a preview left %+v in %s", held, o.Name)
		}
	}
}

// onlyChangesAreWritten takes a row from A to B and back.
func (s *story) onlyChangesAreWritten() {
	watch := s.watch()
	s.await(s.outlets, "prod", s.web, s.old, s.db, s.awkward)
	for _, image := range []string{"b", "a"} {
		// Events of one watch arrive in order, so by the time that the new image is
		// in the sinks, the label before it has had its effect.
		s.put(s.target, s.old.Namespace, s.old.Name, "1", func(d *appsv1.Deployment) { d.Labels["unread"] = image })
		s.web = s.put(s.target, s.web.Namespace, s.web.Name, image)
		s.await(s.outlets, "prod", s.web, s.old, s.db, s.awkward)
	}
	if code := watch.Stop(syscall.SIGTERM); code != 0 {
		s.Errorf("the watch ended with %d", code)
	}
	for _, o := range s.outlets {
		if events := o.Read(s, "prod").Stamp; isStream(o) && events != strconv.Itoa(4+2) {
			s.Errorf("four rows, two images and two unread labels sent %s events to %s", events, o.Name)
		}
	}
}

func (s *story) aRestartIsQuiet() {
	defer s.untouched(s.readBack(), "prod", "a restart")()
	s.once()
}

func (s *story) deniedRowsStayUntilProof(awaitCopies func(...*inventory.Row)) {
	s.remove(s.old, s.db)
	s.deny(s.db.Namespace)
	s.once()
	s.await(s.outlets, "prod", s.web, s.db, s.awkward)
	awaitCopies(s.web, s.db, s.awkward)
	s.aRestartIsQuiet()

	s.deny()
	s.once()
	s.await(s.outlets, "prod", s.web, s.awkward)
	awaitCopies(s.web, s.awkward)
}

// anotherWriterMustTakeOver finds its cluster's name used by a run on files.
// That name begins with the first cluster's, to catch a match by prefix.
func (s *story) anotherWriterMustTakeOver() {
	other := testenv.NewUser(s, "KOLLECT_STORE=none")
	other.Write("config.yaml", s.sinks()+s.inventory(sinktest.World{}))
	theirs := strings.Replace(kubetest.Deployment(s.web.Namespace, "theirs", "1"), "labels: {", "labels: {target: "+s.target.Name+", ", 1)
	other.Pipe(theirs, 0, collect("--from", "-", "--cluster", "prod-2")...)
	for _, o := range s.outlets {
		s.Equal(o.Name, images(s.T, o, "prod-2"), []string{"theirs=1"})
	}
	s.takeOver("prod-2", s.untouched(s.readBack(), "prod-2", "a second writer"))
	s.await(s.outlets, "prod-2", s.web, s.awkward)
	s.await(s.outlets, "prod", s.web, s.awkward)
}

func (s *story) theLastRowLeavesOneClusterAlone() {
	defer s.watch().Stop(syscall.SIGTERM)
	s.remove(s.awkward)
	s.await(s.outlets, "prod", s.web)
	s.remove(s.web)
	s.await(s.outlets, "prod")
	s.await(s.outlets, "prod-2", s.web, s.awkward)
}

var consumer testenv.Shared[string]

func consumerCommand(t testing.TB, args ...string) *exec.Cmd {
	return exec.Command(*consumer.Get(t, func(t testing.TB) *string {
		path := filepath.Join(t.TempDir(), "consumer")
		if output, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, filepath.Join(testenv.Root(), "examples", "consumer")).CombinedOutput(); err != nil {
			t.Fatalf("building the consumer: %v\n%s", err, output)
		}
		return &path
	}), args...)
}

// followStreams has the example consumer keep a file of each stream, and
// returns a way to wait for rows there.
func (s *story) followStreams() func(...*inventory.Row) {
	followers := map[string]*testenv.Process{}
	for _, args := range [][]string{{"-kafka", s.kafka().Address, "-topic", outlettest.Stream}, {"-nats", s.nats().URL, "-stream", outlettest.Stream}} {
		path := filepath.Join(s.TempDir(), "rows.ndjson")
		followers[path] = testenv.Start(s, consumerCommand(s, append(args, "-follow", path)...))
	}
	return func(want ...*inventory.Row) {
		s.Helper()
		for path, follower := range followers {
			testenv.Eventually(s, "the consumer", func() error {
				if lines, _ := os.ReadFile(path); spell(outlettest.ParseRows(s, string(lines))) != spell(want) {
					return fmt.Errorf("%v has\n%swant\n%s%s", follower.Cmd.Args, lines, spell(want), &follower.Stderr)
				}
				return nil
			})
		}
	}
}
