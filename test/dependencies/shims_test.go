package dependencies

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

// site is an installation with an owner of its own in the shared cluster.
type site struct {
	*testenv.User
	*kubetest.Cluster
	t         *testing.T
	dir, name string
}

// newSite declares db, cache and the bootstrap vault, in a namespace of the site's name.
func newSite(t *testing.T, name string) site {
	cluster := kubetest.Shared(t)
	s := site{testenv.NewUser(t, "KUBECONFIG="+cluster.Kubeconfig), cluster, t, "product", name}
	s.Write("product/dependencies/app.yaml", fmt.Sprintf(`dependencies:
- {name: db, namespace: %[1]s, port: 5432, why: State}
- {name: cache, namespace: %[1]s, port: 6379, why: Speed}
- {name: vault, namespace: %[1]s, port: 8200, why: Secrets, bootstrap: true}`, name))
	return s
}

func (s site) has(addresses string) { s.Write("site.yaml", "addresses: {"+addresses+"}") }

func (s site) run(exit int, verb string, flags ...string) testenv.Output {
	s.t.Helper()
	return s.Run(exit, append([]string{"dependencies", verb, "--dir", s.dir, "--installation", "site.yaml", "--owner", s.name}, flags...)...)
}

// versions returns the resourceVersion of everything that a shim is made of.
func (s site) versions() map[string]string {
	s.t.Helper()
	versions := map[string]string{}
	for kind, path := range map[string]string{"service": "/api/v1/services", "endpoints": "/api/v1/endpoints", "slice": "/apis/discovery.k8s.io/v1/endpointslices"} {
		text, err := s.Client.RESTClient().Get().AbsPath(path).SetHeader("Accept", "application/json").DoRaw(s.t.Context())
		if err != nil {
			s.t.Fatal(err)
		}
		for _, item := range decode[metav1.PartialObjectMetadataList](s.t, string(text)).Items {
			versions[kind+" "+item.Namespace+"/"+item.Name] = item.ResourceVersion
		}
	}
	return versions
}

// changes fails unless action adds, changes or removes exactly those objects.
func (s site) changes(want string, action func()) {
	s.t.Helper()
	before := s.versions()
	action()
	var changed []string
	for name, version := range s.versions() {
		if before[name] != version {
			changed = append(changed, name)
		}
		delete(before, name)
	}
	for name := range before {
		changed = append(changed, "-"+name)
	}
	if slices.Sort(changed); strings.Join(changed, ", ") != want {
		s.t.Errorf("changed %q, want %q", strings.Join(changed, ", "), want)
	}
}

func TestWithNoAddressesNothingIsListedOrApplied(t *testing.T) {
	s := newSite(t, "none")
	s.has("")
	s.changes("", func() {
		for _, flags := range [][]string{nil, {"--installation", "site.yaml"}} {
			for _, verb := range []string{"list", "render", "apply"} {
				if output := s.Run(0, append([]string{"dependencies", verb, "--dir", example("product")}, flags...)...); output.Stdout != "" {
					t.Errorf("%s printed %s", verb, output.Stdout)
				}
			}
		}
	})
}

func TestTheExampleOnARealServer(t *testing.T) {
	s := newSite(t, "example")
	s.dir = example("product")
	addresses, err := os.ReadFile(example("installation.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	s.Write("site.yaml", string(addresses))
	s.Kubectl(t, "apply", "-f", example("services.yaml"))
	all := func(state string) string {
		return strings.ReplaceAll("data/bao *, ai/ollama-cpu *, ai/ollama-gpu *, data/minio *, data/postgresql *, platform/registry-cache *", "*", state)
	}
	s.changes("", func() { wantStates(t, s.run(0, "apply", "--dry-run"), all("created")) })
	wantStates(t, s.run(0, "apply"), all("created"))
	wantStates(t, s.run(0, "check"), all("ok"))

	// kubectl's table of endpoints says what list does.
	listed, live := map[string]string{}, map[string]string{}
	for _, d := range decode[[]struct {
		Name, Namespace string
		Addresses       []string
	}](t, s.Run(0, "dependencies", "list", "--dir", s.dir, "--installation", "site.yaml", "-o", "json").Stdout) {
		listed[d.Namespace+"/"+d.Name] = strings.Join(d.Addresses, ",")
	}
	for line := range strings.Lines(s.Kubectl(t, "get", "endpoints", "-A", "--no-headers", "-l", "kollect.dev/owner=example")) {
		cells := strings.Fields(line)
		live[cells[0]+"/"+cells[1]] = cells[2]
	}
	if diff := cmp.Diff(listed, live); diff != "" || len(listed) != 6 {
		t.Error(len(listed), diff)
	}

	// The inventory marks shims, and the cluster's Services give the 19 monitors.
	rows := s.Run(0, "collect", "--profile", "services", "-n", "data", "-o", "ndjson").Stdout
	wantIn(t, rows, `"neededBy":["authentik","litellm","temporal"]`)
	wantIn(t, rows, `"why":"Every Secret is filled from it"`)
	if shims := strings.Count(rows, `"shim":true`); shims != 3 {
		t.Errorf("%d shims in %s", shims, rows)
	}
	monitors := s.Run(0, "probes", "render", "--format", "autokuma", "--dir", s.dir, "--installation", "site.yaml",
		"--extra", example("extra.yaml"), "--salt-file", s.Write("salt", "x"))
	wantIn(t, monitors.Stderr, "monitors: 19")

	s.changes("", func() { wantStates(t, s.run(0, "apply"), all("unchanged")) })
	s.Write("site.yaml", strings.Replace(string(addresses), "192.0.2.10, port: 6432", "192.0.2.99, port: 7432", 1))
	s.changes("endpoints data/postgresql, slice data/postgresql-ipv4", func() { s.run(0, "apply") })

	s.Kubectl(t, "patch", "endpoints", "bao", "-n", "data", "--type=json", "-p", `[{"op":"replace","path":"/subsets/0/addresses/0/ip","value":"192.0.2.66"}]`)
	s.Kubectl(t, "delete", "service", "minio", "-n", "data")
	s.Write("site.yaml", strings.Replace(string(addresses), "registry-cache:", "#", 1))
	wantStates(t, s.run(1, "check"),
		"data/bao drifted, ai/ollama-cpu ok, ai/ollama-gpu ok, data/minio missing, data/postgresql drifted, platform/registry-cache undeclared")
	wantStates(t, s.run(0, "apply", "--prune"),
		"data/bao configured, ai/ollama-cpu unchanged, ai/ollama-gpu unchanged, data/minio created, data/postgresql configured, platform/registry-cache pruned")
	s.run(0, "check")
}

func TestAServiceThatKollectDidNotMakeIsNeverTouched(t *testing.T) {
	s := newSite(t, "foreign")
	s.has("vault: {host: 192.0.2.1}")
	s.run(0, "apply", "--create-namespaces")
	s.Apply(t, `
{apiVersion: v1, kind: List, items: [
 {apiVersion: v1, kind: Service, metadata: {name: db, namespace: foreign, labels: {kollect.dev/dependency: "true", kollect.dev/owner: foreign}}, spec: {ports: [{port: 1}]}},
 {apiVersion: v1, kind: Endpoints, metadata: {name: cache, namespace: foreign}},
 {apiVersion: v1, kind: Service, metadata: {name: vault, namespace: foreign}, spec: {selector: {app: moved-into-the-cluster}}}]}`)
	s.changes("", func() {
		s.has("db: {host: 192.0.2.1}, cache: {host: 192.0.2.1}, vault: {host: 192.0.2.2}")
		wantStates(t, s.run(1, "apply"), "foreign/vault conflict, foreign/cache conflict, foreign/db conflict")
		s.has("")
		wantStates(t, s.run(0, "apply", "--prune"), "")
	})
}

func TestPruningNeedsProof(t *testing.T) {
	s := newSite(t, "prune")
	s.has("db: {host: 192.0.2.1}")
	wantIn(t, s.run(2, "apply").Stderr, "there is no namespace prune")
	s.changes("", func() { wantStates(t, s.run(0, "apply", "--create-namespaces", "--dry-run"), "prune/db created") })
	s.run(0, "apply", "--create-namespaces")
	s.changes("", func() {
		wantStates(t, s.run(1, "apply", "--owner", "other"), "prune/db conflict")
		wantStates(t, s.run(0, "apply", "--owner", ""), "prune/db unchanged")
		wantStates(t, s.run(1, "check", "--owner", "other"), "prune/db conflict")
		wantIn(t, s.run(2, "apply", "--prune", "--dir", t.TempDir()).Stderr, "cannot prune")
		s.has("cache: {secretRef: {name: absent, key: HOST}}")
		wantIn(t, s.run(2, "apply", "--prune").Stderr, "there is no Secret default/absent")
		s.has("cache: {host: 192.0.2.1}, vault: {host: 192.0.2.1, port: 0}")
		wantIn(t, s.run(2, "apply", "--prune").Stderr, "site.yaml:1: ")
		s.Write("site.yaml", "")
		wantIn(t, s.run(2, "apply", "--prune").Stderr, "cannot prune")
		s.has("")
		wantIn(t, s.run(2, "apply", "--prune", "--owner", "").Stderr, "--prune needs")
		wantStates(t, s.run(0, "apply", "--prune", "--owner", "other"), "")
		wantStates(t, s.run(0, "apply", "--prune", "--dry-run"), "prune/db pruned")
	})
	s.changes("-endpoints prune/db, -service prune/db, -slice prune/db-ipv4", func() { s.run(0, "apply", "--prune") })
}

func TestBootstrapShimsComeBeforeSecretsAreNeeded(t *testing.T) {
	s := newSite(t, "secret")
	s.has("vault: {host: 192.0.2.1}, db: {secretRef: {namespace: secret, name: site, key: DB}}")
	wantStates(t, s.run(1, "apply", "--create-namespaces"), "secret/vault created, secret/db failed")
	secrets := s.Client.CoreV1().Secrets("secret")
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Name: "site"}, StringData: map[string]string{"DB": "hunter2"}}
	if _, err := secrets.Create(t.Context(), secret, metav1.CreateOptions{}); err != nil {
		t.Fatal(err)
	}
	if output := s.run(2, "render"); output.Stdout != "" || strings.Contains(output.Stderr, "hunter2") || !strings.Contains(output.Stderr, "is a host name") {
		t.Error(output)
	}
	secret.StringData["DB"] = "192.0.2.7, 192.0.2.8\n"
	if _, err := secrets.Update(t.Context(), secret, metav1.UpdateOptions{}); err != nil {
		t.Fatal(err)
	}
	// What render prints is what apply would make.
	s.Apply(t, s.run(0, "render").Stdout)
	wantStates(t, s.run(0, "check"), "secret/vault ok, secret/db ok")
	wantIn(t, s.Kubectl(t, "get", "endpoints", "db", "-n", "secret"), "192.0.2.7:5432,192.0.2.8:5432")
}

func TestAddressFamiliesComeAndGo(t *testing.T) {
	s := newSite(t, "family")
	s.has("db: {hosts: [192.0.2.1, '2001:db8::1']}")
	s.changes("endpoints family/db, service family/db, slice family/db-ipv4, slice family/db-ipv6", func() { s.run(0, "apply", "--create-namespaces") })
	s.has("db: {host: '2001:db8::1'}")
	s.changes("-slice family/db-ipv4, endpoints family/db", func() { wantStates(t, s.run(1, "apply"), "family/db unroutable") })
	wantIn(t, s.run(1, "check").Stdout, "the cluster has only IPv4")
}

func TestAnEditedServiceIsPutRight(t *testing.T) {
	s := newSite(t, "edited")
	s.has("db: {host: 192.0.2.1}")
	s.run(0, "apply", "--create-namespaces")
	s.Kubectl(t, "patch", "service", "db", "-n", "edited", "--type=merge", "-p",
		`{"metadata":{"annotations":{"kollect.dev/why":"x","theirs":"kept"}},"spec":{"type":"NodePort","ports":[{"name":"tcp","port":1}]}}`)
	wantIn(t, s.run(1, "check").Stdout, "spec.ports, spec.type in Service")
	s.changes("", func() { s.run(0, "apply", "--dry-run") })
	s.changes("service edited/db", func() { wantStates(t, s.run(0, "apply"), "edited/db configured") })
	s.Write("product/dependencies/app.yaml", "dependencies: [{name: db, namespace: edited, port: 5433, why: State}]")
	wantStates(t, s.run(0, "apply"), "edited/db configured")
	s.run(0, "check")
	if got := s.Kubectl(t, "get", "service", "db", "-n", "edited", "-o", "jsonpath={.metadata.annotations.theirs} {.spec.ports[*].targetPort}"); got != "kept 5433" {
		t.Error(got)
	}
}
