package bench

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/encoding/protowire"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

const (
	namespaces      = 1000
	deploymentsPath = "/apis/apps/v1/deployments"
	rolloutsPath    = "/apis/bench.example/v1/rollouts"
)

// The i-th Deployment is nameOf(i), in namespaceOf(i).
func namespaceOf(i int) string { return fmt.Sprintf("team-%04d", i%namespaces) }
func nameOf(i int) string      { return fmt.Sprintf("service-%06d", i) }

// fourAttributes is the spec.attributes of the profile that is measured.
const fourAttributes = `
  attributes:
    - {name: image, path: "$.spec.template.spec.containers[0].image"}
    - {name: images, path: "$.spec.template.spec.containers[*].image"}
    - {name: containers, path: "cel:size(object.spec.template.spec.containers)"}
    - {name: labels, path: "$.metadata.labels"}
`

var large testenv.Shared[kubetest.Cluster]

// largeCluster has objects(b) Deployments of about 8 KB in 1,000 namespaces.
// Benchmarks share it.
func largeCluster(b testing.TB) *kubetest.Cluster {
	whole.Stop()
	return large.Get(b, func(b testing.TB) *kubetest.Cluster {
		cluster := kubetest.Start(b)
		createNamespaces(b, cluster, 0, namespaces)
		multiply(b, cluster, "apps/v1", "Deployment", "/registry/deployments", deploymentsPath)
		return cluster
	})
}

func createNamespaces(b testing.TB, cluster *kubetest.Cluster, from, until int) {
	var creating errgroup.Group
	creating.SetLimit(8)
	for i := from; i < until; i++ {
		creating.Go(func() error {
			namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("team-%04d", i)}}
			_, err := cluster.Client.CoreV1().Namespaces().Create(context.Background(), namespace, metav1.CreateOptions{})
			return err
		})
	}
	check(b, creating.Wait())
}

func workload(apiVersion, kind string) string {
	var env strings.Builder
	for _, name := range strings.Fields("LOG_LEVEL LOG_FORMAT HTTP_PORT REGION CACHE_URL QUEUE_URL OTEL_ENDPOINT FEATURE_FLAGS POOL_SIZE TIMEOUT RETRY_LIMIT ZONE") {
		fmt.Fprintf(&env, "{name: %s, value: a-setting-of-%s}, ", name, nameOf(0))
	}
	container := func(name string, port int) string {
		return fmt.Sprintf(`
        - name: %[1]s
          image: registry.example.com/%[3]s/%[1]s-%[4]s:1.24.3
          args: [--listen=:%[2]d, --config=/etc/%[1]s/config.yaml]
          ports: [{name: %[1]s, containerPort: %[2]d}]
          env: [%[5]s]
          resources: {requests: {cpu: 100m, memory: 128Mi}, limits: {memory: 256Mi}}
          readinessProbe: {httpGet: {path: /ready, port: %[2]d}}
          livenessProbe: {httpGet: {path: /live, port: %[2]d}}
          securityContext: {runAsNonRoot: true, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: config, mountPath: /etc/%[1]s}]`, name, port, namespaceOf(0), nameOf(0), &env)
	}
	return fmt.Sprintf(`
apiVersion: %[1]s
kind: %[2]s
metadata:
  namespace: %[3]s
  name: %[4]s
  labels: {app.kubernetes.io/name: %[4]s, app.kubernetes.io/version: 1.24.3, app.kubernetes.io/managed-by: Helm, team: %[3]s}
  annotations: {meta.helm.sh/release-name: %[4]s, meta.helm.sh/release-namespace: %[3]s, deployment.kubernetes.io/revision: "7"}
spec:
  replicas: 3
  selector: {matchLabels: {app.kubernetes.io/name: %[4]s}}
  template:
    metadata:
      labels: {app.kubernetes.io/name: %[4]s, team: %[3]s}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "9090"}
    spec:
      serviceAccountName: %[4]s
      volumes: [{name: config, configMap: {name: %[4]s}}]
      containers:%[5]s%[6]s
`, apiVersion, kind, namespaceOf(0), nameOf(0), container("app", 8080), container("proxy", 9090))
}

var uidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)

// multiply fills the cluster with objects(b) workloads of one kind.
func multiply(b testing.TB, cluster *kubetest.Cluster, apiVersion, kind, prefix, listPath string) {
	cluster.Apply(b, workload(apiVersion, kind))
	copyInEtcd(b, cluster, fmt.Sprintf("%s/%s/%s", prefix, namespaceOf(0), nameOf(0)), listPath, objects(b), func(i int, original []byte) []string {
		uid := string(uidPattern.Find(original))
		return []string{nameOf(0), nameOf(i), namespaceOf(0), namespaceOf(i), uid, numberedUID(uid, i)}
	})
}

func numberedUID(uid string, i int) string {
	if i == 0 {
		return uid
	}
	return fmt.Sprintf("%s%08x", uid[:28], i)
}

// copyInEtcd copies what the API server stored under a key, straight in etcd.
// Admitting 100,000 objects one by one would take most of an hour, and the server
// serves the copies like any object. Replacements gives the old and new texts of
// the i-th copy, in pairs. Each must keep its length, which protobuf has on the wire.
func copyInEtcd(b testing.TB, cluster *kubetest.Cluster, key, listPath string, count int, replacements func(i int, original []byte) []string) {
	var stored struct{ Kvs []struct{ Value []byte } }
	etcd(b, cluster, "range", map[string]any{"key": []byte(key)}, &stored)
	original := stored.Kvs[0].Value

	const perTransaction = 100
	lastKey := key
	for first := 1; first < count; first += perTransaction {
		var puts []any
		for i := first; i < min(first+perTransaction, count); i++ {
			replacer := strings.NewReplacer(replacements(i, original)...)
			lastKey = replacer.Replace(key)
			puts = append(puts, map[string]any{"request_put": map[string]any{"key": []byte(lastKey), "value": []byte(replacer.Replace(string(original)))}})
		}
		etcd(b, cluster, "txn", map[string]any{"success": puts}, new(any))
	}

	// Resource version 0 is answered from the server's cache, once that has them.
	last := cluster.Client.RESTClient().Get().AbsPath(listPath).Param("resourceVersion", "0").Param("fieldSelector", "metadata.name="+path.Base(lastKey))
	for deadline := time.Now().Add(20 * time.Minute); ; time.Sleep(time.Second) {
		list, err := last.DoRaw(context.Background())
		if err == nil && bytes.Contains(list, []byte(path.Base(lastKey))) {
			return
		}
		if time.Now().After(deadline) {
			b.Fatalf("%s is not served: %v", lastKey, err)
		}
	}
}

func etcd(b testing.TB, cluster *kubetest.Cluster, call string, request, reply any) {
	body, err := json.Marshal(request)
	check(b, err)
	response, err := http.Post(cluster.Plane.Etcd.URL.JoinPath("v3", "kv", call).String(), "application/json", bytes.NewReader(body))
	check(b, err)
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		text, _ := io.ReadAll(response.Body)
		b.Fatalf("etcd %s: %s", call, text)
	}
	check(b, json.NewDecoder(response.Body).Decode(reply))
}

// download is a baseline: the list as JSON in pages of 500, uncompressed, which
// is the faster on loopback, and parsed no further than the next token.
func download(b testing.TB, cluster *kubetest.Cluster, paths ...string) (took time.Duration, size int) {
	return downloadAs(b, cluster, runtime.ContentTypeJSON, paths, func(page []byte) string {
		_, after, _ := bytes.Cut(page, []byte(`"continue":"`))
		token, _, _ := bytes.Cut(after, []byte(`"`))
		return string(token)
	})
}

// wire is the same as protobuf, which is the fastest way to get whole objects.
func wire(b testing.TB, cluster *kubetest.Cluster, paths ...string) (took time.Duration, size int) {
	const magicBytes, rawField, metadataField = 4, 2, 1
	return downloadAs(b, cluster, runtime.ContentTypeProtobuf, paths, func(page []byte) string {
		var metadata metav1.ListMeta
		check(b, metadata.Unmarshal(protobufField(protobufField(page[magicBytes:], rawField), metadataField)))
		return metadata.Continue
	})
}

// protobufField finds a field in a message that has only fields with a length.
func protobufField(message []byte, wanted protowire.Number) []byte {
	for {
		number, _, tagLength := protowire.ConsumeTag(message)
		value, length := protowire.ConsumeBytes(message[tagLength:])
		if number == wanted {
			return value
		}
		message = message[tagLength+length:]
	}
}

// downloadAs reads the lists side by side, as kollect does.
func downloadAs(b testing.TB, cluster *kubetest.Cluster, accept string, paths []string, tokenIn func(page []byte) string) (took time.Duration, size int) {
	config := rest.CopyConfig(cluster.REST)
	config.DisableCompression = true
	client, err := rest.HTTPClientFor(config)
	check(b, err)
	getPage := func(address string, page *bytes.Buffer) error {
		request, err := http.NewRequest(http.MethodGet, address, nil)
		if err != nil {
			return err
		}
		request.Header.Set("Accept", accept)
		response, err := client.Do(request)
		if err != nil {
			return err
		}
		defer response.Body.Close()
		page.Reset()
		_, err = page.ReadFrom(response.Body)
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("%s: %.300s", response.Status, page)
		}
		return err
	}

	var (
		listing errgroup.Group
		total   atomic.Int64
	)
	started := time.Now()
	for _, path := range paths {
		listing.Go(func() error {
			var page bytes.Buffer
			for token := ""; ; {
				if err := getPage(strings.TrimSuffix(config.Host, "/")+path+"?limit=500&continue="+url.QueryEscape(token), &page); err != nil {
					return err
				}
				total.Add(int64(page.Len()))
				token = tokenIn(page.Bytes())
				if token == "" {
					return nil
				}
			}
		})
	}
	check(b, listing.Wait())
	return time.Since(started), int(total.Load())
}
