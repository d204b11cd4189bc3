package operator_test

import (
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/testenv"
)

func (m *team) awaitWatches(resource string, want int) {
	m.t.Helper()
	testenv.Eventually(m.t, "watches of "+resource, func() error {
		open := 0
		for _, r := range m.requestsOf(m.t, m.name) {
			if r.Verb == "watch" && r.ObjectRef.Resource == resource {
				open += map[string]int{"ResponseStarted": 1, "ResponseComplete": -1}[r.Stage]
			}
		}
		return equal("open watches", open, want)
	})
}

func TestATargetStartsWhenItsCRDAppears(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "late")
	m.create("a")
	m.apply(m.grant(m.name, "late.example.com", "widgets"), m.object("Target", "widgets", "profileRef: widgets"),
		m.object("Profile", "widgets", "targetGVK: {group: late.example.com, version: v1, kind: Widget}, attributes: [{name: kind, path: $.kind}]"),
		m.profile(), m.target("maps"), m.databaseSink(), m.inventory())
	m.start()
	awaitTarget(t, m.cluster, m.path("widgets"), "Degraded True KindNotFound")
	m.awaitRows("a")
	m.InstallCRD(t, "late.example.com", "Widget", "widgets")
	m.apply("{apiVersion: late.example.com/v1, kind: Widget, metadata: {name: w, namespace: late}}")
	awaitTarget(t, m.cluster, m.path("widgets"), "Ready True Collecting")
	m.awaitRows("a w")
}

func TestAHundredTargetsShareOneWatch(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "hundred")
	m.create("a")
	m.apply(m.profile())
	pprof := testenv.FreeAddress(t)
	operator := m.start("--enable-pprof", "--pprof-bind-address", pprof)
	goroutines := func() (count int, stacks string) {
		stacks = fetch(t, "http://"+pprof+"/debug/pprof/goroutine?debug=1")
		_, err := fmt.Sscanf(stacks, "goroutine profile: total %d", &count)
		must(t, err)
		return count, stacks
	}
	cycle := func(targets int) {
		for i := range targets {
			must(t, m.objects.Create(t.Context(), &v1alpha1.KollectTarget{
				ObjectMeta: metav1.ObjectMeta{Namespace: m.name, Name: fmt.Sprint("target-", i)}, Spec: v1alpha1.TargetSpec{ProfileRef: "maps"},
			}))
		}
		awaitMetrics(t, operator, fmt.Sprintf(`kollect_collected_objects{gvk="v1/ConfigMap",profile="hundred/maps"} %d`+"\n", targets))
		m.awaitWatches("configmaps", 1)
		must(t, m.objects.DeleteAllOf(t.Context(), &v1alpha1.KollectTarget{}, client.InNamespace(m.name)))
		m.awaitWatches("configmaps", 0)
	}
	cycle(1) // starts what lasts: the controllers, and the reader of Namespaces
	before, _ := goroutines()
	cycle(100)
	testenv.Eventually(t, "the goroutines to end", func() error {
		if after, stacks := goroutines(); after > before {
			return fmt.Errorf("%d, and there were %d:\n%s", after, before, stacks)
		}
		return nil
	})
}

func TestAnIdleOperatorWritesOnlyItsLease(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "idle")
	m.create("a", "b")
	m.apply(m.secret("unused", "x"), m.target("maps"), m.object("Target", "orphan", "profileRef: none"), m.gitSink(),
		m.object("Profile", "maps", configMaps+", metrics: [{name: sum, path: value, labels: [value]}]"),
		m.object("DatabaseSink", "db", postgres("db", "items")+", connectionTest: true"), m.inventory(alsoToGit, "exportMinInterval: 1s"))
	operator := m.start("--leader-elect", "--leader-election-id", m.name)
	awaitInventory(t, m.cluster, m.path("all"), "Ready True Exported")
	awaitTarget(t, m.cluster, m.path("maps"), "Ready True Collecting")
	awaitDatabaseSink(t, m.cluster, m.path("db"), "ConnectionVerified True ConnectionOK")
	m.awaitWarning(t, m.name, "ProfileNotFound", "none")

	// Counts are written at most every 5 s, so a loop would show within 6.
	// Access reviews are questions, though they are sent as a create.
	writes := func() []request {
		return slices.DeleteFunc(m.requestsOf(t, m.name), func(r request) bool {
			return slices.Contains([]string{"get", "list", "watch"}, r.Verb) || slices.Contains([]string{"leases", "selfsubjectaccessreviews"}, r.ObjectRef.Resource)
		})
	}
	before, since := len(writes()), time.Now()
	testenv.Eventually(t, "6 s without a write", func() error {
		time.Sleep(time.Second)
		if now := writes(); len(now) > before {
			before, since = len(now), time.Now()
			return fmt.Errorf("it wrote %+v", now[len(now)-1])
		}
		return equal("long enough", time.Since(since) > 6*time.Second, true)
	})
	for _, r := range m.requestsOf(t, m.name) {
		if r.ObjectRef.Resource == "secrets" && r.ObjectRef.Name != "db" {
			t.Errorf("it asked for a Secret that no sink refers to: %s", r.RequestURI)
		}
	}

	m.kubectl("patch", "configmap", "a", "-p", `{"data":{"value":"2"}}`)
	metrics := awaitMetrics(t, operator,
		`kollect_inventory_items{name="all",namespace="idle"} 2`,
		`kollect_informer_objects{group="",resource="configmaps",version="v1"} 2`,
		`kollect_coverage_partitions{state="not_scanned"} 1`,
		`kollect_export_rows_total{op="upsert",sink_type="postgres"} 3`,
		`kollect_export_pending_rows{sink="idle/snapshot/git"} 0`,
		`kollect_export_duration_seconds_count{sink_type="git"}`,
		`kollect_export_lag_seconds_count{sink_type="postgres"}`,
		`kollect_export_bytes_total{sink_type="git"}`,
		`kollect_sink_connection_test_total{result="success",type="postgres"} 1`,
		`kollect_custom_resource_series{gvk="v1/ConfigMap",profile="idle/maps",series="sum"} 3`,
		`kollect_custom_resource_labeled_series{gvk="v1/ConfigMap",profile="idle/maps",series="sum",value="2"} 2`)
	if strings.Contains(metrics, `kollect_export_bytes_total{sink_type="git"} 0`+"\n") {
		t.Error("no bytes are counted for Git")
	}
	promtool := exec.Command(testenv.Program(t, "promtool", "promtool"), "check", "metrics")
	promtool.Stdin = strings.NewReader(metrics)
	if output, err := promtool.CombinedOutput(); err != nil {
		t.Errorf("promtool check metrics: %v\n%s", err, output)
	}
}
