package kubetest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/kollect/kollect/internal/testenv"
)

// Namespace returns a Namespace's manifest. Metadata is more members of its
// metadata, in YAML's flow style.
func Namespace(name, metadata string) string {
	return fmt.Sprintf("---\napiVersion: v1\nkind: Namespace\nmetadata: {name: %s, %s}\n", name, metadata)
}

// Deployment returns the manifest of a Deployment whose container is "app".
func Deployment(namespace, name, image string) string {
	return fmt.Sprintf(`---
apiVersion: apps/v1
kind: Deployment
metadata: {namespace: %s, name: %s, labels: {app: %[2]s}}
spec:
  selector: {matchLabels: {app: %[2]s}}
  template:
    metadata: {labels: {app: %[2]s}}
    spec:
      containers: [{name: app, image: "%s"}]
`, namespace, name, image)
}

// Reader returns the manifests that let a user read everything in a namespace.
// Both objects are called reader-<user>.
func Reader(user, namespace string) string {
	return fmt.Sprintf(`---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {namespace: %[2]s, name: reader-%[1]s}
rules: [{apiGroups: ["*"], resources: ["*"], verbs: [get, list, watch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {namespace: %[2]s, name: reader-%[1]s}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: reader-%[1]s}
subjects: [{kind: User, name: %[1]s}]
`, user, namespace)
}

// InstallCRD serves a namespaced kind of any content, and waits until discovery
// shows it. Its version is v1, unless the group is given as group/version.
func (c *Cluster) InstallCRD(t testing.TB, group, kind, plural string) {
	t.Helper()
	group, version, _ := strings.Cut(group, "/")
	c.Apply(t, fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: %[3]s.%[1]s
  annotations: {api-approved.kubernetes.io: "unapproved, for a test"}
spec:
  group: %[1]s
  names: {kind: %[2]s, plural: %[3]s}
  scope: Namespaced
  versions:
    - {name: %[4]s, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`, group, kind, plural, cmp.Or(version, "v1")))
	testenv.Eventually(t, "the kind "+kind, func() error {
		_, err := c.TryKubectl(t, "", "get", plural+"."+group)
		return err
	})
}

// Interceptor sees a request on its way to the server, and may answer it itself.
type Interceptor func(request *http.Request, server http.RoundTripper) (*http.Response, error)

// Through returns a configuration whose requests pass the interceptor.
func (i Identity) Through(intercept Interceptor) *rest.Config {
	config := rest.CopyConfig(i.REST)
	config.Wrap(func(server http.RoundTripper) http.RoundTripper { return intercepted{intercept, server} })
	return config
}

type intercepted struct {
	intercept Interceptor
	server    http.RoundTripper
}

func (i intercepted) RoundTrip(request *http.Request) (*http.Response, error) {
	return i.intercept(request, i.server)
}
