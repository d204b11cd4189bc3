package upgrade

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/outlettest"
)

// A state file is tied to its server's address, and its ids to the UIDs of the
// Services. No real API server could have the same again, so a stand-in answers.
// Its port is below those that the system hands out.
const apiAddress = "127.0.0.1:26443"

// observer runs the binary against the stand-in.
type observer struct {
	testenv.Checks
	user *testenv.User
	// services has their names by namespace. Any other namespace is denied.
	services atomic.Pointer[map[string][]string]
}

func newObserver(c testenv.Checks) *observer {
	o := &observer{Checks: c, user: testenv.NewUser(c)}
	server := &httptest.Server{Listener: testenv.Listen(c, new(apiAddress)), Config: &http.Server{Handler: o}}
	server.StartTLS()
	c.Cleanup(server.Close)
	o.user.Write("discovery.yaml", "{instance: main, connection: prod, kubeconfig: kubeconfig, namespaces: [logs, metrics]}")
	o.user.Write("kubeconfig", `{current-context: a, contexts: [{name: a, context: {cluster: a, user: a}}], users: [{name: a, user: {token: a}}],
  clusters: [{name: a, cluster: {server: "`+server.URL+`", insecure-skip-tls-verify: true}}]}`)
	return o
}

func (o *observer) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	services := *o.services.Load()
	w.Header().Set("Content-Type", "application/json")
	if r.Method == http.MethodPost {
		var review struct {
			Spec struct{ ResourceAttributes struct{ Namespace string } }
		}
		if question, err := io.ReadAll(r.Body); err == nil && json.Unmarshal(question, &review) == nil {
			fmt.Fprintf(w, `{"status": {"allowed": %t}}`, services[review.Spec.ResourceAttributes.Namespace] != nil)
		}
		return
	}
	var items []string
	namespace := path.Base(path.Dir(r.URL.Path))
	for _, name := range services[namespace] {
		items = append(items, fmt.Sprintf(`{"metadata": {"namespace": %q, "name": %q, "uid": %[2]q}, "spec": {"ports": [{"port": 80}]}}`, namespace, name))
	}
	fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "ServiceList", "metadata": {"resourceVersion": "1"}, "items": [%s]}`, strings.Join(items, ","))
}

func (o *observer) scan(exit int, services map[string][]string) string {
	o.Helper()
	o.services.Store(&services)
	return o.user.Run(exit, "services", "observe", "--config", "discovery.yaml", "--state", "services.db", "-o", "json").Stdout
}

type view struct {
	Scope      string `json:"scope_ref"`
	Generation int
	Items      []item
}

type item struct {
	ID, Title string
	Evidence  struct{ State string }
}

func (o *observer) parse(result string) (parsed view) {
	o.Helper()
	o.Must(json.Unmarshal([]byte(result), &parsed))
	return parsed
}

func TestDiscoverysStateFile(t *testing.T) {
	services := map[string][]string{"logs": {"loki"}, "metrics": {"grafana", "prometheus"}}
	write := func(c testenv.Checks) files {
		o := newObserver(c)
		result := o.scan(0, services)
		fixture := database(c, o.user, "services.db")
		fixture["result.json"] = result
		return fixture
	}
	eachFixture(t, "discovery", write, func(c testenv.Checks, fixture files) {
		o := newObserver(c)
		o.user.Write("services.db", outlettest.Gunzip(c, fixture["services.db.gz"]))
		want := o.parse(fixture["result.json"])
		c.Equal("saved rows", len(want.Items), 3)
		want.Generation++
		c.Equal("with nothing changed", o.parse(o.scan(0, services)), want)

		want.Generation++
		for i, item := range want.Items {
			want.Items[i].Evidence.State = map[string]string{"logs/loki": "stale", "metrics/grafana": "withdrawn", "metrics/prometheus": "observed"}[item.Title]
		}
		c.Equal("with one denied and one deleted", o.parse(o.scan(1, map[string][]string{"metrics": {"prometheus"}})), want)
	})
}
