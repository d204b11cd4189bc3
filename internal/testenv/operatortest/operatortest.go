// Package operatortest runs the built operator against a real API server, with
// the role that is shipped and no more.
package operatortest

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/kollect/kollect/deploy/crds"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

// Namespace is the operator's own.
const Namespace = "kollect-system"

// Install adds the CRDs, and the roles of deploy/rbac, bound to nobody.
func Install(t testing.TB, cluster *kubetest.Cluster) {
	t.Helper()
	roles, err := os.ReadFile(filepath.Join(testenv.Root(), "deploy", "rbac", "role.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	cluster.Apply(t, fmt.Sprintf("{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n%s%s", Namespace, roles, crds.YAML()))
	// `kubectl wait` fails on a CRD that has no conditions yet.
	testenv.Eventually(t, "the CRDs to be served", func() error {
		_, err := cluster.TryKubectl(t, "", "wait", "--for=condition=Established", "crd", "--all")
		return err
	})
}

// Account returns a credential of a service account in the operator's
// namespace. It has the shipped role in the given namespaces, or with none
// across the cluster.
func Account(t testing.TB, cluster *kubetest.Cluster, name string, namespaces ...string) kubetest.Identity {
	t.Helper()
	binding := func(kind, namespace, role string) string {
		return fmt.Sprintf(`---
apiVersion: rbac.authorization.k8s.io/v1
kind: %s
metadata: {name: %s, namespace: %q}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: %s, name: kollect}
subjects: [{kind: ServiceAccount, name: %[2]s, namespace: %[5]s}]
`, kind, name, namespace, role, Namespace)
	}
	bindings := binding("RoleBinding", Namespace, "Role")
	for _, namespace := range namespaces {
		bindings += binding("RoleBinding", namespace, "ClusterRole")
	}
	if len(namespaces) == 0 {
		bindings += binding("ClusterRoleBinding", "", "ClusterRole")
	}
	cluster.Apply(t, bindings)
	account := cluster.User(t, "system:serviceaccount:"+Namespace+":"+name)
	account.Kubectl(t, "config", "set-context", "--current", "--namespace", Namespace)
	return account
}

// Operator is a running `kollect operator`.
type Operator struct {
	*testenv.Process
	// Metrics is the address of /metrics, which is plain HTTP by default, and
	// Health that of /healthz.
	Metrics, Health string
}

// Start returns once the operator is ready. It has no webhooks, may use local
// sinks, and listens only on loopback; later flags override that. Its log is
// shown if the test fails.
func Start(t testing.TB, as kubetest.Identity, flags ...string) *Operator {
	t.Helper()
	return StartWith(t, nil, as, flags...)
}

// StartWith is Start with more variables in the environment, as NAME=value.
func StartWith(t testing.TB, env []string, as kubetest.Identity, flags ...string) *Operator {
	t.Helper()
	health, metrics := testenv.FreeAddress(t), testenv.FreeAddress(t)
	process := testenv.NewUser(t, env...).Start(append([]string{
		"operator", "--kubeconfig", as.Kubeconfig, "--validating-webhooks-enabled=false", "--allow-local-sinks",
		"--health-probe-bind-address", health, "--metrics-bind-address", metrics, "--metrics-secure=false",
	}, flags...)...)
	t.Cleanup(func() {
		if t.Failed() {
			log := regexp.MustCompile(`.*"msg":"Starting .*\n`).ReplaceAllString(process.Stderr.String(), "")
			t.Logf("the end of the operator's log:\n%s", log[max(0, len(log)-6000):])
		}
	})
	testenv.Eventually(t, "the operator to be ready", func() error {
		response, err := http.Get("http://" + health + "/readyz")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("/readyz: %s", response.Status)
		}
		return nil
	})
	return &Operator{process, metrics, health}
}
