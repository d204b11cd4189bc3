package operator_test

import (
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
	"github.com/kollect/kollect/internal/testenv/operatortest"
	"github.com/kollect/kollect/internal/testenv/postgrestest"
)

// team is a namespace with an operator account, a database and a repository of
// its own, so that tests can run side by side.
type team struct {
	*cluster
	t        *testing.T
	name     string
	account  kubetest.Identity
	database postgrestest.Database
	repository
	// env is added to the environment of the operators that it starts.
	env []string
}

// newTeam also makes the other namespaces. The account may read ConfigMaps in them all.
func newTeam(t *testing.T, name string, others ...string) *team {
	m := &team{cluster: sharedCluster(t), t: t, name: name, database: postgrestest.Shared(t).Database(t), repository: newRepository(t)}
	namespaces := append(others, name)
	for _, namespace := range namespaces {
		m.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", namespace)+m.grant(namespace, "", "configmaps"))
	}
	m.account = operatortest.Account(t, m.Cluster, name, namespaces...)
	m.Apply(t, m.grant(name, "", "secrets")+m.secret("db", m.database.DSN))
	return m
}

func (m *team) start(flags ...string) *operatortest.Operator {
	m.t.Helper()
	return operatortest.StartWith(m.t, m.env, m.account, append([]string{"--tenant-mode", "--watch-namespaces", m.name}, flags...)...)
}

func (m *team) grant(namespace, group, resource string) string {
	verbs := "list, watch"
	if resource == "secrets" {
		verbs = "get, watch"
	}
	return fmt.Sprintf(`---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: %[3]s, namespace: %[1]s}
rules: [{apiGroups: [%[2]q], resources: [%[3]s], verbs: [%[5]s]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: %[3]s, namespace: %[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: %[3]s}
subjects: [{kind: ServiceAccount, name: %[4]s, namespace: kollect-system}]
`, namespace, group, resource, m.name, verbs)
}

func (m *team) secret(name, dsn string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Secret\nmetadata: {name: %s, namespace: %s}\nstringData: {dsn: %q}\n", name, m.name, dsn)
}

// manifest takes a kind without its prefix, and the members of the spec.
func manifest(kind, namespace, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: kollect.dev/v1alpha1\nkind: Kollect%s\nmetadata: {name: %s, namespace: %q}\nspec: {%s}\n", kind, name, namespace, spec)
}

func (m *team) object(kind, name, spec string) string { return manifest(kind, m.name, name, spec) }
func (m *team) path(name string) string               { return m.name + "/" + name }

func (m *team) apply(manifests ...string) {
	m.t.Helper()
	m.Apply(m.t, strings.Join(manifests, ""))
}

func (m *team) kubectl(args ...string) string {
	m.t.Helper()
	return m.Kubectl(m.t, append([]string{"--namespace", m.name}, args...)...)
}

const configMaps = `targetGVK: {version: v1, kind: ConfigMap}, attributes: [{name: value, path: $.data.value}]`

func (m *team) profile() string { return m.object("Profile", "maps", configMaps) }

func (m *team) target(name string, more ...string) string {
	return m.object("Target", name, strings.Join(append(more, "profileRef: maps"), ", "))
}

func postgres(secret, table string) string {
	return fmt.Sprintf("type: postgres, postgres: {databaseRef: {name: %s}, table: %s, history: true}", secret, table)
}

func (m *team) databaseSink() string { return m.object("DatabaseSink", "db", postgres("db", "items")) }

func (m *team) gitSink() string {
	return m.object("SnapshotSink", "git", fmt.Sprintf("type: git, endpoint: %q", m.url()))
}

func (m *team) inventory(more ...string) string {
	return m.object("Inventory", "all", strings.Join(append(more, "databaseSinkRefs: [{name: db}]"), ", "))
}

const alsoToGit = "snapshotSinkRefs: [{name: git}]"

// create makes ConfigMaps, each named as "name" or "namespace/name".
func (m *team) create(paths ...string) {
	m.t.Helper()
	for _, path := range paths {
		namespace, name, found := strings.Cut(path, "/")
		if !found {
			namespace, name = m.name, path
		}
		_, err := m.Client.CoreV1().ConfigMaps(namespace).Create(m.t.Context(),
			&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: name}, Data: map[string]string{"value": "1"}}, metav1.CreateOptions{})
		must(m.t, err)
	}
}

func awaitQuery(t *testing.T, database postgrestest.Database, query, want string) {
	t.Helper()
	testenv.Eventually(t, query, func() error {
		got, err := database.TryQuery(query)
		if err != nil {
			return err
		}
		return equal("the answer", strings.Join(strings.Fields(got), " "), want)
	})
}

// awaitRows takes the names of the objects that the database must hold, in order.
func (m *team) awaitRows(want string) {
	m.t.Helper()
	awaitQuery(m.t, m.database, "SELECT resource_name FROM items ORDER BY 1", want)
}

// awaitGaps takes the coverage that is not complete, as target|namespace|state|reason.
func (m *team) awaitGaps(want string) {
	m.t.Helper()
	awaitQuery(m.t, m.database, "SELECT target_name, namespace, state, reason FROM items_coverage WHERE state <> 'complete' ORDER BY 1, 2", want)
}

// lists counts the operator's lists of ConfigMaps.
func (m *team) lists() (count int) {
	for _, r := range m.requestsOf(m.t, m.name) {
		if r.Verb == "list" && r.ObjectRef.Resource == "configmaps" {
			count++
		}
	}
	return count
}

// ended names every row that has ever left the database, or been replaced in it.
func (m *team) ended() string {
	return strings.Join(strings.Fields(m.database.Query(m.t, "SELECT resource_name FROM items_history WHERE valid_to IS NOT NULL ORDER BY 1")), " ")
}

// repository is the path of a bare Git repository.
type repository string

func newRepository(t *testing.T) repository {
	r := repository(t.TempDir())
	_, err := r.git("init", "--bare", "--initial-branch=main")
	must(t, err)
	return r
}

func (r repository) url() string { return "file://" + string(r) }

func (r repository) git(args ...string) (string, error) {
	output, err := exec.Command("git", append([]string{"-C", string(r)}, args...)...).CombinedOutput()
	if err != nil {
		err = fmt.Errorf("git %s: %w: %s", args, err, output)
	}
	return string(output), err
}

// awaitFile returns a file of the branch main, once it has the phrase.
func (r repository) awaitFile(t *testing.T, path, phrase string) (content string) {
	t.Helper()
	testenv.Eventually(t, path+" in Git", func() (err error) {
		if content, err = r.git("show", "main:"+path); err == nil && !strings.Contains(content, phrase) {
			err = fmt.Errorf("%q is not in %s", phrase, content)
		}
		return err
	})
	return content
}

// fetch waits for the server to listen, and keeps no connection to it.
func fetch(t *testing.T, url string) string {
	t.Helper()
	var body []byte
	testenv.Eventually(t, url, func() error {
		response, err := (&http.Client{Transport: &http.Transport{DisableKeepAlives: true}}).Get(url)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		body, err = io.ReadAll(response.Body)
		return err
	})
	return string(body)
}

// awaitMetrics returns the first scrape that has all the phrases.
func awaitMetrics(t *testing.T, operator *operatortest.Operator, phrases ...string) (text string) {
	t.Helper()
	testenv.Eventually(t, "metrics", func() error {
		text = fetch(t, "http://"+operator.Metrics+"/metrics")
		for _, phrase := range phrases {
			if !strings.Contains(text, phrase) {
				return fmt.Errorf("%q is not in %s", phrase, text[max(0, strings.Index(text, "kollect_")):])
			}
		}
		return nil
	})
	return text
}
