// Package operator_test runs the built operator, under the role that is
// shipped, against a real API server, PostgreSQL and Git.
package operator_test

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
	"github.com/kollect/kollect/internal/testenv/operatortest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

// cluster has the CRDs, and logs every request of an operator.
type cluster struct {
	*kubetest.Cluster
	objects  client.Client
	auditLog string
}

var shared testenv.Shared[cluster]

func sharedCluster(t *testing.T) *cluster {
	return shared.Get(t, func(t testing.TB) *cluster {
		dir := t.TempDir()
		c, policy := &cluster{auditLog: filepath.Join(dir, "audit.log")}, filepath.Join(dir, "policy.yaml")
		must(t, os.WriteFile(policy, []byte(`
apiVersion: audit.k8s.io/v1
kind: Policy
omitStages: [RequestReceived]
rules: [{level: None, userGroups: ["system:masters"]}, {level: Metadata}]`), 0o600))
		c.Cluster = kubetest.Start(t, "audit-policy-file="+policy, "audit-log-path="+c.auditLog)
		operatortest.Install(t, c.Cluster)
		scheme := runtime.NewScheme()
		must(t, v1alpha1.AddToScheme(scheme))
		var err error
		c.objects, err = client.New(c.REST, client.Options{Scheme: scheme})
		must(t, err)
		return c
	})
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// request is an entry of the audit log.
type request struct {
	Stage, Verb, RequestURI string
	User                    struct{ Username string }
	ObjectRef               struct{ Resource, Name string }
}

func (c *cluster) requestsOf(t *testing.T, account string) (requests []request) {
	file, err := os.Open(c.auditLog)
	must(t, err)
	defer file.Close()
	for lines := bufio.NewScanner(file); lines.Scan(); {
		var next request
		// The last line may be half written.
		if json.Unmarshal(lines.Bytes(), &next) == nil && next.User.Username == "system:serviceaccount:kollect-system:"+account {
			requests = append(requests, next)
		}
	}
	return requests
}

// await waits until check passes for an object whose status is of its current generation.
func await[T any, P interface {
	*T
	v1alpha1.Reconciled
}](t *testing.T, c *cluster, path string, check func(P) error) P {
	t.Helper()
	key := client.ObjectKey{Name: path}
	if namespace, name, found := strings.Cut(path, "/"); found {
		key = client.ObjectKey{Namespace: namespace, Name: name}
	}
	var object P
	testenv.Eventually(t, fmt.Sprintf("%T %s", object, path), func() error {
		object = new(T)
		if err := c.objects.Get(t.Context(), key, object); err != nil {
			return err
		}
		if object.Observed().ObservedGeneration != object.GetGeneration() {
			return fmt.Errorf("generation %d is not observed yet", object.GetGeneration())
		}
		return check(object)
	})
	return object
}

// awaitConditions takes conditions as "Ready True Collecting". On an inventory
// the type may be a sink's name.
func awaitConditions[T any, P interface {
	*T
	v1alpha1.Reconciled
}](t *testing.T, c *cluster, path string, wanted ...string) P {
	t.Helper()
	return await(t, c, path, func(object P) error {
		conditions := append([]metav1.Condition{}, object.Observed().Conditions...)
		if inventory, is := any(object).(v1alpha1.Inventory); is {
			for _, export := range inventory.InventoryStatus().SinkExports {
				for _, condition := range export.Conditions {
					condition.Type = export.Name
					conditions = append(conditions, condition)
				}
			}
		}
		for _, want := range wanted {
			got := meta.FindStatusCondition(conditions, strings.Fields(want)[0])
			if got == nil || fmt.Sprint(got.Type, " ", got.Status, " ", got.Reason) != want {
				return fmt.Errorf("want %s, have %+v", want, conditions)
			}
		}
		ready := meta.FindStatusCondition(conditions, "Ready")
		if degraded := meta.FindStatusCondition(conditions, "Degraded"); degraded != nil && (degraded.Status != "True" || ready.Status != "False" || ready.Reason != degraded.Reason) {
			t.Fatalf("%s: Degraded and Ready disagree: %+v", path, conditions)
		}
		return nil
	})
}

var (
	awaitTarget           = awaitConditions[v1alpha1.KollectTarget]
	awaitClusterTarget    = awaitConditions[v1alpha1.KollectClusterTarget]
	awaitInventory        = awaitConditions[v1alpha1.KollectInventory]
	awaitClusterInventory = awaitConditions[v1alpha1.KollectClusterInventory]
	awaitSnapshotSink     = awaitConditions[v1alpha1.KollectSnapshotSink]
	awaitDatabaseSink     = awaitConditions[v1alpha1.KollectDatabaseSink]
	awaitConnectionTest   = awaitConditions[v1alpha1.KollectConnectionTest]
)

func (c *cluster) awaitWarning(t *testing.T, namespace, reason, phrase string) {
	t.Helper()
	testenv.Eventually(t, "the event "+reason, func() error {
		events, err := c.Client.CoreV1().Events(namespace).List(t.Context(), metav1.ListOptions{})
		if err != nil {
			return err
		}
		var seen []string
		for _, event := range events.Items {
			if event.Type == corev1.EventTypeWarning && event.Reason == reason && strings.Contains(event.Message, phrase) {
				return nil
			}
			seen = append(seen, event.Reason+": "+event.Message)
		}
		return fmt.Errorf("none with %q among %q", phrase, seen)
	})
}

func equal[T comparable](what string, got, want T) error {
	if got != want {
		return fmt.Errorf("%s: got %v, want %v", what, got, want)
	}
	return nil
}

func contains(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(text, phrase) {
			t.Errorf("%q is not in:\n%.3000s", phrase, text)
		}
	}
}

func messageOf(object v1alpha1.Reconciled, condition string) string {
	return meta.FindStatusCondition(object.Observed().Conditions, condition).Message
}
