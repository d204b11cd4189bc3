package chart_test

import (
	"debug/elf"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kollect/kollect/internal/testenv"
)

// runPod does the kubelet's part: it starts the Deployment's container, with
// its arguments and a token of its ServiceAccount, and waits until it is ready.
func (r release) runPod(t *testing.T) *testenv.Process {
	t.Helper()
	deployment, err := r.cluster.Client.AppsV1().Deployments(r.namespace).Get(t.Context(), r.name, metav1.GetOptions{})
	must(t, err)
	spec := deployment.Spec.Template.Spec
	// Pod security judges pods. Of a Deployment it only warns.
	_, err = r.cluster.Client.CoreV1().Pods(r.namespace).Create(t.Context(),
		&corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "trial"}, Spec: spec}, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
	must(t, err)

	token := strings.TrimSpace(r.cluster.Kubectl(t, "-n", r.namespace, "create", "token", spec.ServiceAccountName))
	command := r.unconfined
	if canConfine(t) {
		command = r.confined
	}
	cmd := command(t, token)
	cmd.Args = append(cmd.Args, spec.Containers[0].Args...)
	process := testenv.Start(t, cmd)
	t.Cleanup(func() {
		if log := process.Stderr.String(); t.Failed() {
			t.Logf("the end of the log of %s:\n%s", r.namespace, log[max(0, len(log)-3000):])
		}
	})
	testenv.Eventually(t, "the pod to be ready", func() error {
		response, err := http.Get(fmt.Sprintf("http://127.0.0.1:%d%s", spec.Containers[0].Ports[0].ContainerPort, spec.Containers[0].ReadinessProbe.HTTPGet.Path))
		if err != nil {
			return err
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return fmt.Errorf("the probe gives %s", response.Status)
		}
		return nil
	})
	return process
}

// canConfine needs root, to change the root directory, and a static binary.
func canConfine(t *testing.T) bool {
	t.Helper()
	binary, err := elf.Open(testenv.Binary(t))
	must(t, err)
	defer binary.Close()
	return os.Geteuid() == 0 && binary.Section(".interp") == nil
}

// confined runs as the image does: as user 65532, in a root that it cannot
// write to and that holds only the binary and the pod's credential.
func (r release) confined(t *testing.T, token string) *exec.Cmd {
	t.Helper()
	root := t.TempDir()
	account := filepath.Join(root, "var/run/secrets/kubernetes.io/serviceaccount")
	must(t, os.MkdirAll(account, 0o755))
	for name, content := range map[string]string{"token": token, "namespace": r.namespace, "ca.crt": string(r.cluster.REST.CAData)} {
		must(t, os.WriteFile(filepath.Join(account, name), []byte(content), 0o444))
	}
	must(t, exec.Command("cp", testenv.Binary(t), filepath.Join(root, "kollect")).Run())
	must(t, exec.Command("chmod", "-R", "a=rX", root).Run())
	server, err := url.Parse(r.cluster.REST.Host)
	must(t, err)
	return &exec.Cmd{
		Path: "/kollect", Args: []string{"/kollect"}, Dir: "/",
		Env:         []string{"KUBERNETES_SERVICE_HOST=" + server.Hostname(), "KUBERNETES_SERVICE_PORT=" + server.Port(), "AWS_EC2_METADATA_DISABLED=true"},
		SysProcAttr: &syscall.SysProcAttr{Chroot: root, Credential: &syscall.Credential{Uid: 65532, Gid: 65532}},
	}
}

func (r release) unconfined(t *testing.T, token string) *exec.Cmd {
	t.Helper()
	user := testenv.NewUser(t)
	user.Write(".kube/config", fmt.Sprintf(`current-context: pod
contexts: [{name: pod, context: {cluster: pod, user: pod, namespace: %s}}]
clusters: [{name: pod, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: pod, user: {token: %s}}]
`, r.namespace, r.cluster.REST.Host, user.Write("ca.crt", string(r.cluster.REST.CAData)), token))
	return user.Command()
}
