package operator_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"syscall"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
)

func TestFlagsNarrowScrubAndRelist(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "flags", "flags-in", "flags-out")
	m.create("unnamed", "flags-in/included", "flags-out/excluded")
	m.apply(m.profile(), m.target("maps"), m.databaseSink(), m.inventory())
	m.start("--trusted-namespaces", m.name, "--default-included-namespaces", "flags-in,flags-out", "--default-excluded-namespaces", "flags-out",
		"--scrub-keys", "value", "--informer-resync-period", "1s")
	awaitQuery(t, m.database, "SELECT resource_name, payload -> 'attributes' ->> 'value' FROM items", "included|[redacted]")

	before := m.lists()
	testenv.Eventually(t, "more lists, with nothing changed", func() error { return equal("relisted", m.lists() > before+1, true) })
}

func TestFlagsBoundSizesWorkersAndTheLog(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "bounds", "bounds-other")
	for i := range 10 {
		m.create(fmt.Sprint("map-", i), fmt.Sprint("bounds-other/map-", i))
	}
	m.apply(m.profile(), m.target("maps"), m.gitSink(), m.object("Inventory", "all", alsoToGit+", targetRefs: [maps]"), m.object("Inventory", "large", "maxExportBytes: 1001"))
	m.env = []string{"GOMAXPROCS=4"} // by default that many workers, and no queue
	operator := m.start("--max-export-bytes=1000", "--max-concurrent-reconciles=3", "--collect-dispatch-workers=1", "--log-level=warn",
		"--trusted-namespaces", m.name, "--informer-resync-period=1s")

	m.awaitFile(t, "inventory/default/bounds/all.manifest.json", "all.part-")
	contains(t, messageOf(awaitInventory(t, m.cluster, m.path("large"), "Degraded True InvalidSpec"), "Degraded"), "use 1 to 1000")
	awaitMetrics(t, operator, `controller_runtime_max_concurrent_reconciles{controller="inventory"} 3`)
	must(t, equal("/healthz", fetch(t, "http://"+operator.Health+"/healthz"), "ok"))

	t.Log("two namespaces whose objects are slow to extract take turns")
	m.apply(m.object("Profile", "slow", `targetGVK: {version: v1, kind: ConfigMap}, attributes: [{name: n1, path: "cel:lists.range(200).map(a, lists.range(200).filter(b, a == b)).size()"}]`),
		m.object("Target", "slow", "profileRef: slow, includedNamespaces: [bounds, bounds-other]"))
	awaitMetrics(t, operator, "kollect_collect_dispatch_queue_depth 1\n")

	if log := operator.Stderr.String(); !strings.Contains(log, `"level":"WARN"`) || strings.Contains(log, `"level":"INFO"`) {
		t.Errorf("want warnings, and nothing less:\n%.2000s", log)
	}
}

func TestASinkGetsTheOperatorsCloudIdentityOnlyByTheFlag(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "ambient")
	var signatures testenv.Buffer
	bucket := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = fmt.Fprintln(&signatures, r.Header.Get("Authorization"))
		w.WriteHeader(http.StatusForbidden)
	}))
	defer bucket.Close()
	m.apply(m.object("SnapshotSink", "lake", fmt.Sprintf("type: s3, endpoint: '%s/lake', options: {region: us-east-1}, connectionTest: true", bucket.URL)))
	m.env = []string{"AWS_ACCESS_KEY_ID=OPERATORSOWN", "AWS_SECRET_ACCESS_KEY=only-for-tests"}

	operator := m.start()
	refused := awaitSnapshotSink(t, m.cluster, m.path("lake"), "ConnectionVerified False SecretResolveFailed")
	contains(t, messageOf(refused, "ConnectionVerified"), "--allow-ambient-credentials")
	must(t, equal("requests without the flag", signatures.String(), ""))

	operator.Stop(syscall.SIGKILL)
	m.start("--allow-ambient-credentials")
	awaitSnapshotSink(t, m.cluster, m.path("lake"), "ConnectionVerified False ConnectionTestFailed")
	contains(t, signatures.String(), "Credential=OPERATORSOWN/")
}
