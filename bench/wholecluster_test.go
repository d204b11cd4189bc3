package bench

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

// The whole cluster has the proportions of Kubernetes' stated limit: 150,000
// Pods on 5,000 Nodes, under 15,000 Deployments.
const podsPerDeployment, podsPerNode = 10, 30

const podsPath = "/api/v1/pods"

var wholeClusterPaths = []string{podsPath, deploymentsPath, "/apis/apps/v1/replicasets", "/api/v1/services", "/api/v1/configmaps", "/api/v1/nodes", "/api/v1/namespaces"}

// podCount is $OBJECTS, but a tenth of the limit at the usual size.
func podCount(b testing.TB) int {
	if wantedSize(b) == usualSize {
		return 15_000
	}
	return wantedSize(b)
}

func nodeOf(i int) string      { return fmt.Sprintf("node-%05d", i) }
func podSuffixOf(i int) string { return fmt.Sprintf("-x%04d", i) }

var whole testenv.Shared[kubetest.Cluster]

// wholeCluster has Deployments with their ReplicaSets, Pods, Services and
// ConfigMaps in 1,000 namespaces, and Nodes.
func wholeCluster(b testing.TB) *kubetest.Cluster {
	large.Stop() // At the full size, the two do not fit into memory together.
	return whole.Get(b, func(b testing.TB) *kubetest.Cluster {
		// Left to itself, the API server of the full size passes 17 GiB.
		b.Setenv("GOMEMLIMIT", "15GiB")
		cluster := kubetest.Start(b)
		createNamespaces(b, cluster, 0, namespaces)
		uids := createApplication(b, cluster)
		pods := podCount(b)
		ofApplication := func(i int) []string {
			pairs := []string{nameOf(0), nameOf(i), namespaceOf(0), namespaceOf(i)}
			for _, kind := range []string{"deployment", "replicaset", "service", "configmap"} {
				pairs = append(pairs, uids[kind], numberedUID(uids[kind], i))
			}
			return pairs
		}
		named := "/" + namespaceOf(0) + "/" + nameOf(0)
		for key, listPath := range map[string]string{
			"/registry/deployments" + named:                  deploymentsPath,
			"/registry/replicasets" + named + "-" + template: "/apis/apps/v1/replicasets",
			"/registry/services/specs" + named:               "/api/v1/services",
			"/registry/configmaps" + named:                   "/api/v1/configmaps",
		} {
			copyInEtcd(b, cluster, key, listPath, pods/podsPerDeployment, func(i int, _ []byte) []string { return ofApplication(i) })
		}
		copyInEtcd(b, cluster, "/registry/minions/"+nodeOf(0), "/api/v1/nodes", pods/podsPerNode, func(i int, _ []byte) []string {
			return []string{nodeOf(0), nodeOf(i), uids["node"], numberedUID(uids["node"], i)}
		})
		copyInEtcd(b, cluster, "/registry/pods"+named+"-"+template+podSuffixOf(0), podsPath, pods, func(i int, _ []byte) []string {
			return append(ofApplication(i/podsPerDeployment),
				podSuffixOf(0), podSuffixOf(i%podsPerDeployment), nodeOf(0), nodeOf(i%(pods/podsPerNode)), uids["pod"], numberedUID(uids["pod"], i))
		})
		return cluster
	})
}

// template is the hash in the names of ReplicaSets and Pods.
const template = "7d9f8b6c5d"

// createApplication makes the first object of each kind, and returns their UIDs.
func createApplication(b testing.TB, cluster *kubetest.Cluster) map[string]string {
	namespace, name := namespaceOf(0), nameOf(0)
	uids := map[string]string{}
	create := func(kind, manifest string) {
		output, err := cluster.TryKubectl(b, manifest, "apply", "--server-side", "-f", "-", "-o=jsonpath={.metadata.uid}")
		if err != nil {
			b.Fatalf("%s: %s", kind, output.Stderr)
		}
		uids[kind] = output.Stdout
	}
	setStatus := func(kind, name, status string) {
		cluster.Kubectl(b, "-n", namespace, "patch", kind, name, "--subresource=status", "--field-manager=kubelet", "-p", "status: "+status)
	}
	ownedBy := func(kind, name string) string {
		return fmt.Sprintf("ownerReferences: [{apiVersion: apps/v1, kind: %s, name: %s, uid: %s, controller: true}]", kind, name, uids[strings.ToLower(kind)])
	}

	deployment := workload("apps/v1", "Deployment")
	create("deployment", deployment)
	replicaSet := name + "-" + template
	create("replicaset", strings.Replace(workload("apps/v1", "ReplicaSet"), "  name: "+name, "  name: "+replicaSet+"\n  "+ownedBy("Deployment", name), 1))
	create("service", fmt.Sprintf("{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s}, "+
		"spec: {clusterIP: None, selector: {app.kubernetes.io/name: %[2]s}, ports: [{name: http, port: 80, targetPort: 8080}]}}", namespace, name))
	create("configmap", fmt.Sprintf("{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: %s}, data: {config.yaml: %q}}",
		namespace, name, strings.Repeat("setting: a value of "+name+"\n", 30)))
	create("node", fmt.Sprintf("{apiVersion: v1, kind: Node, metadata: {name: %s, labels: {kubernetes.io/hostname: %[1]s, topology.kubernetes.io/zone: a}}}", nodeOf(0)))
	setStatus("node", nodeOf(0), "{capacity: {cpu: '16', memory: 64Gi, pods: '110'}, conditions: [{type: Ready, status: 'True'}], "+
		"nodeInfo: {kubeletVersion: v1.34.0, osImage: Linux, containerRuntimeVersion: 'containerd://2.1.0'}}")

	var parsed struct {
		Spec struct{ Template struct{ Spec map[string]any } }
	}
	check(b, yaml.Unmarshal([]byte(deployment), &parsed))
	parsed.Spec.Template.Spec["nodeName"] = nodeOf(0)
	spec, err := json.Marshal(parsed.Spec.Template.Spec)
	check(b, err)
	pod := replicaSet + podSuffixOf(0)
	create("pod", fmt.Sprintf("apiVersion: v1\nkind: Pod\nmetadata: {namespace: %s, name: %s, labels: {app.kubernetes.io/name: %s, team: %[1]s}, %[4]s}\nspec: %[5]s",
		namespace, pod, name, ownedBy("ReplicaSet", replicaSet), spec))
	var conditions, containers []string
	for _, condition := range []string{"PodReadyToStartContainers", "Initialized", "Ready", "ContainersReady", "PodScheduled"} {
		conditions = append(conditions, fmt.Sprintf("{type: %s, status: 'True', lastTransitionTime: '2026-01-01T00:00:00Z'}", condition))
	}
	for _, container := range []string{"app", "proxy"} {
		image := fmt.Sprintf("registry.example.com/%s/%s-%s", namespace, container, name)
		containers = append(containers, fmt.Sprintf("{name: %s, ready: true, started: true, restartCount: 0, image: '%s:1.24.3', imageID: '%[2]s@sha256:%[3]s', "+
			"containerID: 'containerd://%[3]s', state: {running: {startedAt: '2026-01-01T00:00:00Z'}}}", container, image, strings.Repeat("5e", 32)))
	}
	setStatus("pod", pod, fmt.Sprintf("{phase: Running, startTime: '2026-01-01T00:00:00Z', conditions: [%s], containerStatuses: [%s]}",
		strings.Join(conditions, ", "), strings.Join(containers, ", ")))
	return uids
}
