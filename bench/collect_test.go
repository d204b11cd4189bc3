package bench

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

// maxForKubectl keeps its pipeline within memory: at 100,000 it needs over 16 GiB.
const maxForKubectl = 20_000

func profileFor(group, kind string) string {
	return fmt.Sprintf("apiVersion: kollect.dev/v1alpha1\nkind: KollectProfile\nmetadata: {name: workloads}\nspec:\n  targetGVK: {group: %s, version: v1, kind: %s}%s", group, kind, fourAttributes)
}

// collectOnce is a first run, which writes every row into a new store.
func collectOnce(b *testing.B, cluster *kubetest.Cluster, config string, wantRows int) cost {
	user := testenv.NewUser(b, "KUBECONFIG="+cluster.Kubeconfig)
	took, process := measure(b, user.Command("collect", "--config", user.Write("config.yaml", config)))
	if summary := process.Stderr.String(); !strings.Contains(summary, fmt.Sprintf("+%d ~0 -0", wantRows)) {
		b.Fatalf("want %d rows:\n%s", wantRows, summary)
	}
	return took
}

// againstDownload takes turns with the baseline, so that both meet the same noise.
func againstDownload(b *testing.B, cluster *kubetest.Cluster, path, config string) cost {
	_, jsonBytes := download(b, cluster, path) // which also warms the server
	var (
		downloads, wires []time.Duration
		runs             []cost
	)
	for range turns(b) {
		took, _ := download(b, cluster, path)
		downloads, runs = append(downloads, took), append(runs, collectOnce(b, cluster, config, objects(b)))
		if path == deploymentsPath { // a custom resource has no protobuf
			took, _ = wire(b, cluster, path)
			wires = append(wires, took)
		}
	}
	ours := typical(runs)
	if wires != nil {
		name := fmt.Sprintf("Four attributes of %d Deployments: time against ", objects(b))
		reportGoal(b, name+"the wire", ours.wall.Seconds()/median(wires).Seconds(), 1.15, "×")
		reportGoal(b, name+"the JSON download", ours.wall.Seconds()/median(downloads).Seconds(), 0.8, "×")
	}
	b.ReportMetric(float64(jsonBytes/objects(b)), "bytes/object")
	b.ReportMetric(median(downloads).Seconds(), "download-s")
	b.ReportMetric(ours.wall.Seconds(), "collect-s")
	b.ReportMetric(ours.wall.Seconds()/median(downloads).Seconds(), "collect/download")
	b.ReportMetric(ours.cpu.Seconds(), "collect-cpu-s")
	b.ReportMetric(ours.peakMiB, "peak-MiB")
	return ours
}

func BenchmarkScaleFourAttributes(b *testing.B) {
	cluster := largeCluster(b)
	for b.Loop() {
		ours := againstDownload(b, cluster, deploymentsPath, profileFor("apps", "Deployment"))
		if objects(b) > maxForKubectl {
			continue
		}
		pipeline := exec.Command("bash", "-o", "pipefail", "-c", `"$0" get deployments -A -o json | "$1" -c '.items[] |
			.spec.template.spec.containers as $c | {namespace: .metadata.namespace, name: .metadata.name, uid: .metadata.uid,
			image: $c[0].image, images: [$c[].image], containers: ($c | length), labels: .metadata.labels}'`,
			testenv.Program(b, "kubernetes", "kubectl"), testenv.Program(b, "jq", "jq"))
		pipeline.Env = []string{"KUBECONFIG=" + cluster.Kubeconfig, "HOME=" + filepath.Dir(cluster.Kubeconfig)}
		theirs, process := measure(b, pipeline)
		if lines := strings.Count(process.Stdout.String(), "\n"); lines != objects(b) {
			b.Fatalf("kubectl and jq printed %d lines", lines)
		}
		b.ReportMetric(theirs.wall.Seconds(), "kubectl+jq-s")
		b.ReportMetric(theirs.cpu.Seconds(), "kubectl+jq-cpu-s")
		b.ReportMetric(theirs.cpu.Seconds()/ours.cpu.Seconds(), "kubectl+jq/collect-cpu")
	}
}

func BenchmarkScaleResourceMode(b *testing.B) {
	config := testenv.NewUser(b).Write("whole.yaml", resourceProfile)
	c := collection{cluster: largeCluster(b), paths: []string{deploymentsPath}, flags: []string{"--config", config}}
	for b.Loop() {
		c.against(b, download)
		c.reportWholeObjects(b, "Resource mode")
	}
}

// BenchmarkCollectCustomResource has a cluster of its own, so that the shared
// one's server does not carry these objects for the other benchmarks.
func BenchmarkCollectCustomResource(b *testing.B) {
	cluster := kubetest.Start(b)
	cluster.Apply(b, kubetest.Namespace(namespaceOf(0), ""))
	cluster.InstallCRD(b, "bench.example", "Rollout", "rollouts")
	multiply(b, cluster, "bench.example/v1", "Rollout", "/registry/bench.example/rollouts", rolloutsPath)
	for b.Loop() {
		againstDownload(b, cluster, rolloutsPath, profileFor("bench.example", "Rollout"))
	}
}

func BenchmarkCollectManyTargets(b *testing.B) {
	const targets = 200
	target := func(name string, namespaces ...string) string {
		return fmt.Sprintf("---\napiVersion: kollect.dev/v1alpha1\nkind: KollectTarget\nmetadata: {name: %s}\nspec: {profileRef: workloads, includedNamespaces: [%s]}\n", name, strings.Join(namespaces, ","))
	}
	cluster, profile := largeCluster(b), profileFor("apps", "Deployment")
	var (
		names []string
		each  string
	)
	for i := range targets {
		names, each = append(names, namespaceOf(i)), each+target(namespaceOf(i), namespaceOf(i))
	}
	rows := objects(b) / namespaces * targets
	for b.Loop() {
		var one, many []cost
		for range turns(b) {
			one, many = append(one, collectOnce(b, cluster, profile+target("all", names...), rows)), append(many, collectOnce(b, cluster, profile+each, rows))
		}
		b.ReportMetric(typical(one).peakMiB, "one-target-MiB")
		b.ReportMetric(typical(many).peakMiB, "200-targets-MiB")
		b.ReportMetric(typical(many).peakMiB/typical(one).peakMiB, "200/one")
	}
}
