package operator_test

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/operatortest"
)

func TestTargetsSayWhatIsWrong(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "targets")
	m.create("a")
	m.apply(m.profile(), m.target("maps", "resourceRules: [{gvk: {version: v1, kind: ConfigMap}}]"),
		m.object("Profile", "failing", strings.Replace(configMaps, "data.value", "data.absent", 1)), m.object("Target", "failing", "profileRef: failing"),
		m.object("Profile", "pods", "targetGVK: {version: v1, kind: Pod}, attributes: [{name: node, path: $.spec.nodeName}]"), m.object("Target", "pods", "profileRef: pods"),
		m.target("unknown", "includedNamespaces: [default], watchMode: OptIn"),
		m.object("Inventory", "all", "targetRefs: [maps]"))
	operator := m.start("--trusted-namespaces", m.name)

	status := awaitTarget(t, m.cluster, m.path("maps"), "Ready True Collecting", "Synced True Collecting").Status
	must(t, equal("the summary", fmt.Sprint(status.CollectedCount, status.MatchedNamespaces, status.CollectedCountUpdatedAt != nil), "1 [targets] true"))
	must(t, equal("namespaces and rules", fmt.Sprint(status.MatchedNamespaceCount, status.EffectiveNamespaceCount, status.ActiveResourceRules), "1 1 1"))
	status = awaitTarget(t, m.cluster, m.path("failing"), "Ready True Collecting", "Synced False ExtractionFailed").Status
	must(t, equal("rows and failures", fmt.Sprint(status.CollectedCount, status.ExtractionFailures), "1 1"))
	contains(t, status.LastExtractionError, "targets/a", "value")
	awaitMetrics(t, operator, `kollect_extraction_errors_total{profile="targets/failing"} 1`)
	awaitTarget(t, m.cluster, m.path("pods"), "Degraded True Forbidden")
	contains(t, m.kubectl("get", "ktgt", "pods", "-o", "json"), `"collectedCount": 0`)
	m.awaitWarning(t, m.name, "Forbidden", "pods")
	awaitTarget(t, m.cluster, m.path("unknown"), "Degraded True NamespacesUnknown")
	summary := awaitInventory(t, m.cluster, m.path("all"), "Ready True NoExport", "Synced True NoExport").Status
	must(t, equal("the summary", fmt.Sprint(summary.ItemCount, summary.TargetCount, summary.Complete), "1 1 true"))

	m.apply(m.object("Profile", "failing", configMaps))
	awaitTarget(t, m.cluster, m.path("failing"), "Synced True Collecting")

	before := m.lists()
	m.kubectl("annotate", "ktgt", "maps", "kollect.dev/requestedAt=now")
	await(t, m.cluster, m.path("maps"), func(target *v1alpha1.KollectTarget) error {
		return equal("the echo, and a new list", fmt.Sprint(target.Status.LastHandledRequestedAt, " ", m.lists() > before), "now true")
	})

	t.Log("a status that may not be written is counted")
	m.kubectl("delete", "rolebinding", m.name)
	asked := 0
	testenv.Eventually(t, "the authorizer to notice", func() error {
		asked++
		m.kubectl("annotate", "--overwrite", "ktgt", "maps", fmt.Sprint("kollect.dev/requestedAt=", asked))
		return equal("counted", strings.Contains(awaitMetrics(t, operator), `kollect_reconcile_errors_total{error_class="forbidden",kind="KollectTarget"}`), true)
	})
}

func TestInventoriesSayHowEachSinkIsDoing(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "sinks")
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	defer silent.Close()
	m.create("a")
	m.apply(m.profile(), m.target("maps"), m.databaseSink(),
		m.secret("closed", "postgres://u:p@"+testenv.FreeAddress(t)+"/d"), m.object("DatabaseSink", "closed", postgres("closed", "items")),
		m.secret("silent", "postgres://u:p@"+silent.Addr().String()+"/d?connect_timeout=600"), m.object("DatabaseSink", "silent", postgres("silent", "items")),
		m.secret("rotated", strings.Replace(m.database.DSN, "@", "wrong@", 1)), m.object("DatabaseSink", "rotated", postgres("rotated", "rotated")),
		m.object("DatabaseSink", "keyless", postgres("later", "keyless")),
		m.object("DatabaseSink", "paused", postgres("db", "paused")+", suspend: true"),
		m.object("Inventory", "slow", "databaseSinkRefs: [{name: silent}]"),
		m.object("Inventory", "failing", "databaseSinkRefs: [{name: closed}]"),
		m.object("Inventory", "all", "databaseSinkRefs: [{name: db}, {name: absent}, {name: rotated}, {name: keyless}, {name: paused}]"))
	operator := m.start()

	awaitInventory(t, m.cluster, m.path("slow"), "Ready False Progressing", "Synced False Progressing", "Reconciling True Progressing")
	awaitInventory(t, m.cluster, m.path("failing"), "Degraded True ExportFailed")
	m.awaitWarning(t, m.name, "ExportFailed", "database/closed")
	status := awaitInventory(t, m.cluster, m.path("all"), "Ready True PartiallySynced", "Synced False PartiallySynced",
		"database/db True Exported", "database/absent False SinkNotFound", "database/rotated False ExportTerminal",
		"database/keyless False SecretResolveFailed", "database/paused False Suspended").Status
	must(t, equal("the checksum of one row", status.SinkExports[0].LastChecksum, strings.TrimSpace(m.database.Query(t, "SELECT row_hash FROM items"))))
	must(t, equal("timed", status.LastExportTime != nil && status.SinkExports[0].LastExportTime != nil, true))

	metrics := awaitMetrics(t, operator, `kollect_sink_errors_total{reason="SecretResolveFailed",sink_type="postgres"}`, `kollect_sink_errors_total{reason="SinkNotFound",sink_type="unknown"}`)
	must(t, equal("a suspended sink counts as failing", strings.Contains(metrics, `reason="Suspended"`), false))

	m.apply(m.secret("rotated", m.database.DSN), m.secret("later", m.database.DSN))
	awaitInventory(t, m.cluster, m.path("all"), "database/rotated True Exported", "database/keyless True Exported")

	m.apply(m.object("DatabaseSink", "rotated", postgres("rotated", "moved")))
	m.awaitWarning(t, m.name, "DataLeftBehind", "stays in table public.rotated")
	m.apply(m.inventory("exportMinInterval: 0s"))
	m.awaitWarning(t, m.name, "DataLeftBehind", "no longer refers to database/keyless")
	awaitInventory(t, m.cluster, m.path("all"), "Ready True Exported")
	awaitQuery(t, m.database, "SELECT resource_name FROM rotated UNION ALL SELECT resource_name FROM keyless", "a a")

	m.database.Exec(t, "DELETE FROM items")
	m.kubectl("annotate", "kinv", "all", "kollect.dev/requestedAt=now")
	m.awaitRows("a")
	await(t, m.cluster, m.path("all"), func(i *v1alpha1.KollectInventory) error {
		return equal("the echo", i.Status.LastHandledRequestedAt, "now")
	})

	m.apply(m.inventory("suspend: true"))
	awaitInventory(t, m.cluster, m.path("all"), "Degraded True Suspended")
	m.kubectl("delete", "configmap", "a")
	awaitMetrics(t, operator, `kollect_inventory_items{name="all",namespace="sinks"} 0`)
	m.awaitRows("a")
	m.apply(m.inventory())
	m.awaitRows("")

	awaitInventory(t, m.cluster, m.path("failing"), "database/closed False CircuitOpen")
	awaitMetrics(t, operator, `kollect_sink_circuit_open{sink="sinks/database/closed"} 1`, `kollect_sink_errors_total{reason="ExportFailed",sink_type="postgres"}`,
		`kollect_export_rows_total{op="delete",sink_type="postgres"} 1`)
}

func TestAnotherWritersDataIsLeftUntilItIsTakenOver(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "writer")
	m.create("a")
	setUp := m.secret("db", m.database.DSN) + m.profile() + m.target("maps") + m.databaseSink() + m.inventory()
	user := testenv.NewUser(t)
	user.Run(0, "collect", "--cluster", "default", "--store", "none", "--config", user.Write("config.yaml", setUp),
		"--from", user.Write("objects.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: earlier, namespace: writer}, data: {value: x}}"))
	m.apply(setUp)
	m.start()
	awaitInventory(t, m.cluster, m.path("all"), "Degraded True ExportFailed", "database/db False WriterConflict")
	m.awaitRows("earlier")

	m.kubectl("annotate", "kinv", "all", "kollect.dev/take-over=true")
	m.awaitRows("a")
	await(t, m.cluster, m.path("all"), func(i *v1alpha1.KollectInventory) error {
		return equal("still annotated", v1alpha1.Annotated(i, v1alpha1.TakeOverAnnotation), false)
	})
}

func TestSinksAreProbedAndPreviewedOnRequest(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "probes")
	m.apply(m.databaseSink(), m.gitSink(), m.secret("closed", "postgres://u:p@"+testenv.FreeAddress(t)+"/d"),
		m.object("DatabaseSink", "closed", postgres("closed", "items")+", tls: {insecureSkipVerify: true}"),
		m.object("DatabaseSink", "keyless", postgres("later", "items")+", connectionTest: true"))
	operator := m.start()
	if sink := awaitDatabaseSink(t, m.cluster, m.path("db"), "Ready True Accepted"); len(sink.Status.Conditions) != 1 {
		t.Errorf("a sink was probed unasked: %+v", sink.Status.Conditions)
	}
	awaitDatabaseSink(t, m.cluster, m.path("keyless"), "ConnectionVerified False SecretResolveFailed")
	m.apply(m.secret("later", m.database.DSN))
	awaitDatabaseSink(t, m.cluster, m.path("keyless"), "ConnectionVerified True ConnectionOK")

	t.Log("the annotation is not answered by an earlier probe")
	m.kubectl("annotate", "kdb/keyless", "kollect.dev/test-connection=true")
	await(t, m.cluster, m.path("keyless"), func(sink *v1alpha1.KollectDatabaseSink) error { return equal("annotations", len(sink.Annotations), 0) })
	contains(t, awaitMetrics(t, operator), `kollect_sink_connection_test_total{result="success",type="postgres"} 2`+"\n")

	m.kubectl("annotate", "kdb/db", "kdb/closed", "kollect.dev/test-connection=true")
	awaitDatabaseSink(t, m.cluster, m.path("db"), "ConnectionVerified True ConnectionOK")
	await(t, m.cluster, m.path("db"), func(sink *v1alpha1.KollectDatabaseSink) error { return equal("annotations", len(sink.Annotations), 0) })
	failed := awaitDatabaseSink(t, m.cluster, m.path("closed"), "ConnectionVerified False ConnectionTestFailed", "TLSInsecure True InsecureSkipVerify")
	must(t, equal("annotations after a failure", len(failed.Annotations), 1))

	m.kubectl("annotate", "ksnap/git", "kollect.dev/requestedAt=now")
	await(t, m.cluster, m.path("git"), func(sink *v1alpha1.KollectSnapshotSink) error {
		return equal("the echo", sink.Status.LastHandledRequestedAt, "now")
	})
	awaitSnapshotSink(t, m.cluster, m.path("git"), "ConnectionVerified True ConnectionOK")

	m.kubectl("annotate", "kdb/db", "kdb/closed", "ksnap/git", "kollect.dev/preview=true")
	previewed := func(want bool) func(*v1alpha1.KollectDatabaseSink) error {
		return func(sink *v1alpha1.KollectDatabaseSink) error {
			return equal("a preview", sink.Status.Preview != nil, want)
		}
	}
	contains(t, await(t, m.cluster, m.path("db"), previewed(true)).Status.Preview.Postgres.ExpectedDDL, "CREATE TABLE", "items")
	contains(t, fmt.Sprint(await(t, m.cluster, m.path("closed"), previewed(true)).Status.Preview.Warnings), "insecureSkipVerify")
	git := await(t, m.cluster, m.path("git"), func(sink *v1alpha1.KollectSnapshotSink) error {
		return equal("a preview", sink.Status.Preview != nil, true)
	})
	must(t, equal("the path", git.Status.Preview.ObjectPath, "inventory/default/team-a/api.yaml"))
	contains(t, m.kubectl("get", "ksnap/git", "-o", "yaml"), "renderedAt: ", "inputSampleSource: synthetic", "serializationFormat: yaml")
	m.kubectl("annotate", "kdb/db", "kollect.dev/preview-")
	await(t, m.cluster, m.path("db"), previewed(false))
}

func TestConnectionTestsProbeOnceAndExpire(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "tests")
	m.apply(m.object("ConnectionTest", "early", "sinkRef: {databaseSinkRef: db}"),
		m.object("ConnectionTest", "ambiguous", "sinkRef: {databaseSinkRef: db, eventSinkRef: db}"),
		m.object("ConnectionTest", "paused", "sinkRef: {databaseSinkRef: db}, suspend: true"))
	operator := m.start()
	awaitConnectionTest(t, m.cluster, m.path("early"), "Ready False SinkNotFound", "ConnectionVerified False SinkNotFound")
	awaitConnectionTest(t, m.cluster, m.path("ambiguous"), "Ready False InvalidSinkRef", "ConnectionVerified False InvalidSinkRef")

	m.apply(m.databaseSink())
	test := awaitConnectionTest(t, m.cluster, m.path("early"), "Ready True ProbeSucceeded", "ConnectionVerified True ConnectionOK")
	must(t, equal("completed, and timed", test.Status.Completed && test.Status.CompletedAt != nil && test.Status.LatencyMs != nil, true))
	must(t, equal("the owner", m.kubectl("get", "kconntest/early", "-o", "jsonpath={.metadata.ownerReferences[0].kind}"), "KollectDatabaseSink"))
	must(t, equal("a suspended test is complete", awaitConnectionTest(t, m.cluster, m.path("paused"), "Degraded True Suspended").Status.Completed, false))

	m.apply(m.object("ConnectionTest", "unowned", "sinkRef: {databaseSinkRef: db}, ownerSink: false"))
	must(t, equal("owners", len(awaitConnectionTest(t, m.cluster, m.path("unowned"), "Ready True ProbeSucceeded").OwnerReferences), 0))

	m.apply(m.object("ConnectionTest", "brief", "sinkRef: {databaseSinkRef: db}, ttlSecondsAfterFinished: 0"))
	testenv.Eventually(t, "the test to expire", func() error {
		return equal("gone", apierrors.IsNotFound(m.objects.Get(t.Context(), client.ObjectKey{Namespace: m.name, Name: "brief"}, test)), true)
	})
	awaitMetrics(t, operator, `kollect_sink_connection_test_total{result="success",type="postgres"} 3`+"\n")

	m.kubectl("annotate", "kconntest/early", "kollect.dev/requestedAt=again")
	await(t, m.cluster, m.path("early"), func(test *v1alpha1.KollectConnectionTest) error {
		return equal("the echo", test.Status.LastHandledRequestedAt, "again")
	})
	awaitMetrics(t, operator, `kollect_sink_connection_test_total{result="success",type="postgres"} 4`+"\n")

	t.Log("each reference looks for its own kind of sink")
	m.apply(m.gitSink(), m.object("ConnectionTest", "snapshot", "sinkRef: {snapshotSinkRef: git}"), m.object("ConnectionTest", "event", "sinkRef: {eventSinkRef: db}"))
	awaitConnectionTest(t, m.cluster, m.path("snapshot"), "Ready True ProbeSucceeded")
	contains(t, messageOf(awaitConnectionTest(t, m.cluster, m.path("event"), "Ready False SinkNotFound"), "Ready"), "KollectEventSink")
	contains(t, strings.Join(strings.Fields(m.kubectl("get", "kconntest")), " "), "NAME SINK VERIFIED AGE", "snapshot snapshot/git True", "event event/db False")

	t.Log("a test that a scope held back is made once the scope is gone")
	m.apply(m.object("Scope", "slow", "minExportInterval: 1h"), m.object("DatabaseSink", "eager", postgres("db", "items")+", exportMinInterval: 1s"))
	awaitDatabaseSink(t, m.cluster, m.path("eager"), "Degraded True InvalidSpec")
	m.apply(m.object("ConnectionTest", "held", "sinkRef: {databaseSinkRef: eager}"))
	awaitConnectionTest(t, m.cluster, m.path("held"), "Ready False ConnectionTestFailed")
	m.kubectl("delete", "kscope", "slow")
	awaitConnectionTest(t, m.cluster, m.path("held"), "Ready True ProbeSucceeded")
}

func TestSecureMetricsNeedAPermittedToken(t *testing.T) {
	t.Parallel()
	m := newTeam(t, "scrape")
	m.kubectl("create", "serviceaccount", "prometheus")
	token := strings.TrimSpace(m.kubectl("create", "token", "prometheus"))
	operator := operatortest.Start(t, operatortest.Account(t, m.Cluster, "reviewer"), "--tenant-mode", "--watch-namespaces", m.name, "--metrics-secure")
	// The certificate is one that the operator made up at its start.
	scraper := &http.Client{Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}, DisableKeepAlives: true}}
	awaitStatus := func(token string, want int) {
		t.Helper()
		testenv.Eventually(t, "a scrape", func() error {
			request, _ := http.NewRequest(http.MethodGet, "https://"+operator.Metrics+"/metrics", nil)
			request.Header.Set("Authorization", "Bearer "+token)
			response, err := scraper.Do(request)
			if err != nil {
				return err
			}
			defer response.Body.Close()
			return equal("the status", response.StatusCode, want)
		})
	}
	awaitStatus("", http.StatusUnauthorized)
	awaitStatus("made-up", http.StatusUnauthorized)
	awaitStatus(token, http.StatusForbidden)
	m.kubectl("create", "clusterrole", "scrape", "--verb=get", "--non-resource-url=/metrics")
	m.kubectl("create", "clusterrolebinding", "scrape", "--clusterrole=scrape", "--serviceaccount=scrape:prometheus")
	awaitStatus(token, http.StatusOK)
}
