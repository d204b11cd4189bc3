package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

const resourceProfile = `
apiVersion: kollect.dev/v1alpha1
kind: KollectProfile
metadata: {name: whole}
spec:
  targetGVK: {group: apps, version: v1, kind: Deployment}
  export: {mode: Resource}
`

// collection is a way to collect a cluster, and what it costs.
type collection struct {
	cluster *kubetest.Cluster
	// paths are the lists that its baseline downloads.
	paths []string
	flags []string

	baseline      time.Duration
	first, second cost
	rows          int
	// storeBytes is the size of the store with its cache, and jsonBytes that of the lists as JSON.
	storeBytes, jsonBytes int
}

var addedRows = regexp.MustCompile(`\+(\d+) ~0 -0`)

// collectTwice runs into a new store, and then again with nothing changed.
func (c *collection) collectTwice(b *testing.B) (first, second cost) {
	user := testenv.NewUser(b, "KUBECONFIG="+c.cluster.Kubeconfig)
	store := filepath.Join(user.Dir, "store.db")
	args := append([]string{"collect", "--store", store}, c.flags...)

	first, process := measure(b, user.Command(args...))
	added := addedRows.FindStringSubmatch(process.Stderr.String())
	if added == nil {
		b.Fatalf("the first run wrote no rows:\n%s", process.Stderr.String())
	}
	c.rows, _ = strconv.Atoi(added[1])

	second, process = measure(b, user.Command(args...))
	if summary := process.Stderr.String(); !strings.Contains(summary, "No change since the last run") {
		b.Fatalf("the second run wrote rows:\n%s", summary)
	}
	c.storeBytes = fileSize(b, store)
	cached, err := filepath.Glob(store + ".cache/*")
	check(b, err)
	for _, path := range cached {
		c.storeBytes += fileSize(b, path)
	}
	check(b, os.Remove(store))
	return first, second
}

func fileSize(b *testing.B, path string) int {
	file, err := os.Stat(path)
	check(b, err)
	return int(file.Size())
}

// against takes turns with a baseline, so that both meet the same noise.
func (c *collection) against(b *testing.B, baseline func(testing.TB, *kubetest.Cluster, ...string) (time.Duration, int)) {
	_, c.jsonBytes = download(b, c.cluster, c.paths...) // which also warms the server
	var baselines []time.Duration
	var firsts, seconds []cost
	for range turns(b) {
		took, _ := baseline(b, c.cluster, c.paths...)
		first, second := c.collectTwice(b)
		baselines = append(baselines, took)
		firsts = append(firsts, first)
		seconds = append(seconds, second)
	}
	c.baseline, c.first, c.second = median(baselines), typical(firsts), typical(seconds)
	b.ReportMetric(float64(c.rows), "rows")
	b.ReportMetric(float64(c.jsonBytes)/(1<<20), "json-MiB")
	b.ReportMetric(float64(c.storeBytes)/(1<<20), "store-MiB")
	b.ReportMetric(c.baseline.Seconds(), "baseline-s")
	b.ReportMetric(c.first.wall.Seconds(), "collect-s")
	b.ReportMetric(c.first.cpu.Seconds(), "collect-cpu-s")
	b.ReportMetric(c.second.cpu.Seconds(), "second-cpu-s")
}

func (c *collection) peakMiB() float64 { return max(c.first.peakMiB, c.second.peakMiB) }

func (c *collection) reportWholeObjects(b *testing.B, name string) {
	reportGoal(b, name+": time against the JSON download", c.first.wall.Seconds()/c.baseline.Seconds(), 1.2, "×")
	reportGoal(b, fmt.Sprintf("%s: peak memory with %d rows", name, c.rows), c.peakMiB(), 100+float64(c.rows)*2/1024, " MiB")
	reportGoal(b, name+": the store against the JSON", float64(c.storeBytes)/float64(c.jsonBytes), 0.1, "×")
	reportGoal(b, name+": CPU of a second run against the first", c.second.cpu.Seconds()/c.first.cpu.Seconds(), 0.5, "×")
}

func BenchmarkScaleDefaults(b *testing.B) {
	c := collection{cluster: wholeCluster(b), paths: wholeClusterPaths}
	for b.Loop() {
		c.against(b, wire)
		reportGoal(b, fmt.Sprintf("Defaults on %d Pods: time against the wire", podCount(b)), c.first.wall.Seconds()/c.baseline.Seconds(), 1.25, "×")
		reportGoal(b, "Defaults: peak memory", c.peakMiB(), 300, " MiB")
	}
}

func BenchmarkScaleAll(b *testing.B) {
	c := collection{cluster: wholeCluster(b), paths: wholeClusterPaths, flags: []string{"--all"}}
	for b.Loop() {
		c.against(b, download)
		c.reportWholeObjects(b, "--all")
	}
}
