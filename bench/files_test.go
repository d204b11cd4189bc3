package bench

import (
	"bufio"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

// BenchmarkScaleFromFiles reads a List of Deployments as `kubectl get` writes
// it, with the default profiles, into a new store.
func BenchmarkScaleFromFiles(b *testing.B) {
	cluster := kubetest.Start(b)
	cluster.Apply(b, kubetest.Namespace(namespaceOf(0), "")+"\n---\n"+workload("apps/v1", "Deployment"))
	asJSON := cluster.Kubectl(b, "get", "deployment", nameOf(0), "-n", namespaceOf(0), "-o", "json")
	asYAML, err := yaml.JSONToYAML([]byte(asJSON))
	check(b, err)
	indented := "- " + strings.ReplaceAll(strings.TrimSpace(string(asYAML)), "\n", "\n  ") + "\n"

	for _, format := range []struct{ name, start, item, between, end string }{
		{"json", `{"apiVersion": "v1", "items": [`, asJSON, ",", `], "kind": "List"}`},
		{"yaml", "apiVersion: v1\nitems:\n", indented, "", "kind: List\n"},
	} {
		b.Run(format.name, func(b *testing.B) {
			path := filepath.Join(b.TempDir(), "dump."+format.name)
			file, err := os.Create(path)
			check(b, err)
			out, uid := bufio.NewWriter(file), uidPattern.FindString(format.item)
			before := format.start
			for i := range objects(b) {
				item := strings.NewReplacer(nameOf(0), nameOf(i), namespaceOf(0), namespaceOf(i), uid, fmt.Sprintf("%s%08x", uid[:28], i)).Replace(format.item)
				_, _ = out.WriteString(before + item) // Flush reports it
				before = format.between
			}
			_, _ = out.WriteString(format.end)
			check(b, out.Flush())
			check(b, file.Close())

			for b.Loop() {
				var runs []cost
				for range turns(b) {
					run, _ := measure(b, testenv.NewUser(b).Command("collect", "--from", path))
					runs = append(runs, run)
				}
				took := typical(runs)
				b.ReportMetric(took.cpu.Seconds(), "collect-cpu-s")
				reportGoal(b, fmt.Sprintf("--from on %d objects as %s: peak memory", objects(b), format.name), took.peakMiB, 250, " MiB")
			}
		})
	}
}
