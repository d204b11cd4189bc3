package collect

import (
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/source"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

// endings returns the names of the rows that have ended since the last call,
// each with its cause as an exporter would learn it.
func (f *following) endings(cursor *inventory.Cursor, before []*inventory.Row) map[string]inventory.Cause {
	causes := map[string]inventory.Cause{}
	for _, observed := range cursor.Take().Observed {
		at := slices.IndexFunc(before, func(row *inventory.Row) bool { return row.Key() == observed.Key })
		if observed.Cause == "" {
			continue
		}
		causes[before[at].Name] = observed.Cause
		if f.table.Witness().Gone(f.t.Context(), before[at:at+1])[observed.Key] {
			causes[before[at].Name] = inventory.Deleted
		}
	}
	return causes
}

func TestAWatchWithASelectorTellsDeletionFromLeaving(t *testing.T) {
	k := kubetest.Shared(t)
	manifests := kubetest.Namespace("causes", "")
	for _, name := range []string{"deleted", "relabelled", "opted-out", "undecided"} {
		manifests += configMap("causes", name, "causes: a", "1")
	}
	k.Apply(t, manifests)
	target := labelled("causes")
	target.Rules = []compiled.Rule{{Policy: policy("int(object.data.v) > 0")}}
	target.Namespaces.Only = []string{"causes"}
	f := follow(t, k.Identity, Options{}, target)
	f.await("t:causes/deleted=1 t:causes/opted-out=1 t:causes/relabelled=1 t:causes/undecided=1 | t:*=NotSelected t:causes=complete")

	before, cursor := f.table.Snapshot().Rows, f.table.Follow()
	k.Kubectl(t, "-n", "causes", "delete", "configmap", "deleted")
	k.Apply(t, configMap("causes", "relabelled", "", "1")+configMap("causes", "opted-out", "causes: a, kollect.dev/watch: disabled", "1")+
		configMap("causes", "undecided", "causes: a", "one"))
	f.await("t:causes/undecided=1 | t:*=NotSelected t:causes=MatchPolicyFailed-1")
	want := map[string]inventory.Cause{"deleted": inventory.Deleted, "relabelled": inventory.NoLongerCollected, "opted-out": inventory.NoLongerCollected}
	if got := f.endings(cursor, before); !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}

	k.Kubectl(t, "-n", "causes", "delete", "configmap", "opted-out")
	k.Apply(t, configMap("causes", "undecided", "causes: a", "2"))
	f.await("t:causes/undecided=2 | t:*=NotSelected t:causes=complete")
}

func TestAWatchThatHangsInSilenceStopsProving(t *testing.T) {
	k := kubetest.Shared(t)
	k.Apply(t, kubetest.Namespace("hung", "")+configMap("hung", "x", "", "1"))
	impatient := quickly
	impatient.silent = time.Second
	f := followWith(t, impatient, k.Identity, Options{}, targetOf("t", configMaps, "hung"))
	f.await("t:hung/x=1 | t:*=NotSelected t:hung=complete")
	f.mu.Lock()
	f.hung = true
	f.mu.Unlock()
	f.await("t:hung/x=1 | t:*=NotSelected t:hung=WatchBroken")
}

func TestTheTimeOfTheReadMovesOnlyWithNews(t *testing.T) {
	k := kubetest.Shared(t)
	k.Apply(t, kubetest.Namespace("news", ""))
	patient := quickly
	patient.broken = time.Hour
	f := followWith(t, patient, k.Identity, Options{}, targetOf("t", configMaps, "news"))
	f.await("| t:*=NotSelected t:news=complete")
	awaitReadAfter := func(moment time.Time) {
		testenv.Eventually(t, "a later read", func() error {
			if at := f.table.Witness().ReadAt(); at.Before(moment) {
				return fmt.Errorf("the last is of %v", at)
			}
			return nil
		})
	}
	changed := time.Now()
	k.Apply(t, configMap("news", "x", "", "1"))
	awaitReadAfter(changed)
	refreshed := time.Now()
	f.table.Witness().Refresh(refreshed)
	awaitReadAfter(refreshed)

	f.setCut(true)
	f.awaitWatches()
	cut := time.Now()
	k.Apply(t, configMap("news", "x", "", "2"))
	if at := f.table.Witness().ReadAt(); at.After(cut) {
		t.Errorf("a watch that is down is current as of %v", at)
	}
}

func TestAKindWithoutTheVerbWatchIsPolled(t *testing.T) {
	k := kubetest.Shared(t)
	k.Apply(t, kubetest.Namespace("polled", ""))
	as := k.Identity
	as.REST = k.Through(func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		switch {
		case request.URL.Path == "/api/v1":
			const onlyList = `{"groupVersion":"v1","resources":[{"name":"configmaps","kind":"ConfigMap","namespaced":true,"verbs":["list"]}]}`
			return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader(onlyList))}, nil
		case request.URL.Query().Has("watch") && strings.HasSuffix(request.URL.Path, "/configmaps"):
			t.Error("the kind was watched")
		}
		return server.RoundTrip(request)
	})
	f := follow(t, as, Options{}, targetOf("t", configMaps, "polled"))
	f.await("| t:*=NotSelected t:polled=complete")
	k.Apply(t, configMap("polled", "x", "", "1"))
	f.await("t:polled/x=1 | t:*=NotSelected t:polled=complete")
	f.takeLists()
	cursor, lists := f.table.Follow(), 0
	testenv.Eventually(t, "several lists", func() error {
		lists += len(f.takeLists())
		if lists < 12 {
			return fmt.Errorf("%d so far", lists)
		}
		return nil
	})
	if !cursor.UpToDate() {
		t.Errorf("the coverage has changed, to %s", describe(f.table))
	}
}

func TestATenantOverItsBudgetKeepsItsRowsAndHarmsNoOther(t *testing.T) {
	k := kubetest.Shared(t)
	large := func(name string) string {
		return configMap("greedy", name, "", strings.Repeat("a large value ", 64_000))
	}
	k.Apply(t, kubetest.Namespace("greedy", "")+kubetest.Namespace("modest", "")+configMap("modest", "x", "", "1")+configMap("greedy", "a-small", "", "1"))
	modest := targetOf("t", configMaps, "modest")
	modest.ID.Namespace = "modest"
	var greedy []*compiled.Target
	for i := range 12 {
		target := targetOf(fmt.Sprint("t", i), configMaps, "greedy")
		target.ID.Namespace = "greedy"
		greedy = append(greedy, target)
	}
	const budget = 16 << 20
	f := follow(t, k.Identity, Options{TenantBudget: budget}, append(greedy, modest)...)
	theirs := f.SetInventory(&compiled.Inventory{ID: inventory.ID{Name: "greedy"}, Targets: inventoryOf(greedy...).Targets})
	f.table = f.SetInventory(inventoryOf(modest))
	awaitGreedy := func(complete bool, leastRows int) {
		testenv.Eventually(t, "the greedy tenant's rows", func() error {
			snapshot, bytes := theirs.Snapshot(), int64(0)
			for _, row := range snapshot.Rows {
				bytes += sizeOf(row)
			}
			if bytes > budget {
				t.Fatalf("the tenant holds %d bytes", bytes)
			}
			if coverage := snapshot.Evidence.Coverage; coverage.Complete() != complete || len(snapshot.Rows) < leastRows {
				return fmt.Errorf("%d rows, and the coverage %v", len(snapshot.Rows), coverage)
			}
			return nil
		})
	}
	awaitGreedy(true, 12)

	k.Apply(t, large("b")+large("c")+large("d")+large("e"))
	awaitGreedy(false, 24)
	status, _ := f.TargetStatus(greedy[0].ID)
	if len(status.Gaps) != 1 || status.Gaps[0].Reason != inventory.ReasonOverBudget || !strings.Contains(status.Gaps[0].Message, fmt.Sprint(budget)) {
		t.Errorf("the gaps are %+v", status.Gaps)
	}
	k.Apply(t, configMap("modest", "x", "", "2"))
	f.await("modest/t:modest/x=2 | modest/t:*=NotSelected modest/t:modest=complete")

	// The object that is left was refused, and does not change again.
	k.Kubectl(t, "-n", "greedy", "delete", "configmap", "b", "c", "d")
	awaitGreedy(true, 24)
}

func TestAHelmReleaseHasTheRowOfItsHighestRevision(t *testing.T) {
	k := kubetest.Shared(t)
	revision := func(number int, status string) string {
		return configMap("helm", fmt.Sprint("web.v", number), fmt.Sprintf("owner: helm, name: web, version: '%d', status: %s", number, status), fmt.Sprint(number))
	}
	k.Apply(t, kubetest.Namespace("helm", "")+revision(9, "superseded")+revision(10, "deployed"))
	target := targetOf("t", configMaps, "helm")
	target.Profile.HelmReleases, target.Profile.Builtin, target.Labels = true, true, selector("owner=helm")
	f := follow(t, k.Identity, Options{}, target)
	const coverage = "| t:*=NotSelected t:helm=complete"
	f.await("t:helm/web=10 " + coverage)

	k.Apply(t, revision(11, "failed"))
	f.await("t:helm/web=11 " + coverage)
	k.Kubectl(t, "-n", "helm", "delete", "configmap", "web.v9", "web.v11")
	f.await("t:helm/web=10 " + coverage)

	plain := targetOf("t", configMaps, "helm")
	plain.Revision = "plain"
	f.SetTarget(plain)
	f.await("t:helm/web.v10=10 " + coverage)
	f.SetTarget(target)
	f.await("t:helm/web=10 " + coverage)

	before, cursor := f.table.Snapshot().Rows, f.table.Follow()
	k.Apply(t, revision(10, "uninstalled"))
	f.await(coverage)
	if got := f.endings(cursor, before); !maps.Equal(got, map[string]inventory.Cause{"web": inventory.Deleted}) {
		t.Errorf("the endings are %v", got)
	}
}

// expiringOnce has a list expire at its end, and lack its first object when it starts again.
type expiringOnce struct {
	source.Source
	expired bool
}

func (e *expiringOnce) List(ctx context.Context, query source.Query, visit func(source.Object)) (string, error) {
	if query.Resource.GroupVersionKind != configMaps {
		return e.Source.List(ctx, query, visit)
	}
	skip := e.expired
	version, err := e.Source.List(ctx, query, func(obj source.Object) {
		if !skip {
			visit(obj)
		}
		skip = false
	})
	if !e.expired {
		e.expired = true
		return "", source.ErrExpired
	}
	return version, err
}

func TestAFirstListThatStartsAgainEndsWhatItRecordedEarly(t *testing.T) {
	const count = 2*resultsPerRecord + 1
	var input strings.Builder
	for i := range count {
		input.WriteString(configMap("a", fmt.Sprint("x", i), "", "1"))
	}
	files := loadFiles(t, input.String())
	if rows := rowsFrom(t, files, targetOf("t", configMaps)); len(rows) != count {
		t.Errorf("a list gave %d rows, want %d", len(rows), count)
	}
	rows := rowsFrom(t, &expiringOnce{Source: files}, targetOf("t", configMaps))
	if len(rows) != count-1 || strings.Contains(rows[0], `"name":"x0"`) {
		t.Errorf("a list that started again gave %d rows, from %s", len(rows), rows[0])
	}
}

// cutShort has a list of ConfigMaps fail after its first object.
type cutShort struct {
	source.Source
	cause error
}

func (c cutShort) List(ctx context.Context, query source.Query, visit func(source.Object)) (string, error) {
	if query.Resource.GroupVersionKind != configMaps {
		return c.Source.List(ctx, query, visit)
	}
	objects, _, err := source.ListAll(ctx, c.Source, query, func(kept []source.Object, obj source.Object) []source.Object {
		return append(kept, obj)
	})
	if err != nil {
		return "", err
	}
	visit(objects[0])
	return "", c.cause
}

func TestAListThatIsCutShortGivesNoRowOfAnOlderRevision(t *testing.T) {
	input := configMap("a", "web.v1", "owner: helm, name: web, version: '1'", "1") +
		configMap("a", "web.v2", "owner: helm, name: web, version: '2'", "2")
	files := loadFiles(t, input)
	for _, c := range []struct {
		name     string
		releases bool
		cause    error
		rows     int
	}{
		{"releases", true, source.ErrStalled, 0},
		{"plain objects", false, source.ErrStalled, 1},
		{"releases beside an unreadable file", true, source.ErrInputUnreadable, 1},
	} {
		target := targetOf("t", configMaps)
		target.Profile.HelmReleases = c.releases
		collector := New(cutShort{files, c.cause}, Options{})
		collector.SetTarget(target)
		table := collector.SetInventory(inventoryOf(target))
		must(0, collector.Once(t.Context()))
		if got := table.Snapshot(); len(got.Rows) != c.rows || got.Evidence.Coverage.Complete() {
			t.Errorf("%s: got %s, want %d rows and a gap", c.name, describe(table), c.rows)
		}
	}
}
