package sinks

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/sink/sinktest"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
	"github.com/kollect/kollect/internal/testenv/operatortest"
)

// product is `kollect collect`, or the operator. It exports as the cluster prod,
// unless it is given another name.
type product interface {
	// user is who the API server takes it for.
	user() string
	// configure is for a product that is not running.
	configure(sinktest.World)
	// preview has every sink say what it would do with that many new rows.
	preview(rows int)
	// watch runs until it is stopped.
	watch() *testenv.Process
	// once returns when every sink is in step, and the process has ended.
	once()
	// takeOver is refused by every sink that can be read back, calls refused,
	// and then has them all accept it.
	takeOver(cluster string, refused func())
}

func TestTheCLI(t *testing.T)      { prove(t, newCLI, *seed) }
func TestTheOperator(t *testing.T) { prove(t, newOperator, *seed+1) }

// prove runs one test at a time, since an operator takes up every inventory.
func prove(t *testing.T, newProduct func(*fleet) product, seed uint64) {
	t.Parallel()
	t.Run("Conformance", func(t *testing.T) { conform(newFleet(t, newProduct)) })
	t.Run("Model", func(t *testing.T) { playModel(newFleet(t, newProduct), seed) })
}

type cli struct {
	f          *fleet
	shell      *testenv.User
	kubeconfig string
}

func newCLI(f *fleet) product {
	return cli{f, testenv.NewUser(f, "KOLLECT_STORE=none"), f.cluster.User(f, f.name).Kubeconfig}
}

func (c cli) user() string { return c.f.name }

func (c cli) configure(world sinktest.World) {
	c.shell.Write("config.yaml", c.f.sinks()+c.f.inventory(world))
}

func (c cli) args(cluster string, flags ...string) []string {
	return append(collect("--kubeconfig", c.kubeconfig, "--cluster", cluster), flags...)
}

func (c cli) preview(rows int) {
	c.configure(sinktest.World{})
	summary := c.shell.Run(0, c.args("prod", "--dry-run")...).Stderr
	if strings.Count(summary, fmt.Sprintf("would gain %d, change 0 and lose 0", rows)) != len(c.f.outlets) {
		c.f.Errorf("the dry run says:\n%s", summary)
	}
}

func (c cli) watch() *testenv.Process {
	process := c.shell.Start(c.args("prod", "--watch")...)
	c.f.Cleanup(func() {
		if c.f.Failed() {
			c.f.Logf("a watch said:\n%.4000s", &process.Stderr)
		}
	})
	return process
}

func (c cli) once() {
	c.f.Helper()
	testenv.WantPhrases(c.f, c.shell.Run(min(len(c.f.denied), 1), c.args("prod")...).Stderr, "NOT error:")
}

func (c cli) takeOver(cluster string, refused func()) {
	if refusal := c.shell.Run(1, c.args(cluster)...).Stderr; strings.Count(refusal, "WriterConflict") != len(c.f.readBack()) {
		c.f.Errorf("the second writer is told:\n%s", refusal)
	}
	refused()
	c.shell.Run(0, c.args(cluster, "--take-over")...)
}

type operator struct {
	f       *fleet
	account kubetest.Identity
}

var installed testenv.Shared[kubetest.Identity]

func newOperator(f *fleet) product {
	o := operator{f, *installed.Get(f, func(t testing.TB) *kubetest.Identity {
		operatortest.Install(t, f.cluster)
		return new(operatortest.Account(t, f.cluster, "kollect"))
	})}
	f.cluster.Grant(f, o.user(), f.name, "*", "secrets")
	f.Cleanup(func() {
		// The next test's operator must not find this inventory, whose servers are gone.
		_, _ = f.cluster.TryKubectl(f, "", "patch", "kcinv", f.name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`)
		f.cluster.Kubectl(f, "delete", "--ignore-not-found", "--wait=false", "kcinv/"+f.name, "kctgt/"+f.target.Name, "kctgt/"+f.optional.Name)
	})
	return o
}

func (operator) user() string { return "system:serviceaccount:" + operatortest.Namespace + ":kollect" }

func (o operator) configure(world sinktest.World) {
	o.f.cluster.Apply(o.f, o.f.sinks()+o.f.inventory(world))
	if world.Dropped {
		o.f.cluster.Kubectl(o.f, "delete", "--ignore-not-found", "kctgt", o.f.optional.Name)
	}
}

func (o operator) start(cluster string) *operatortest.Operator {
	return operatortest.Start(o.f, o.account, "--cluster", cluster, "--removal-grace", "0s")
}

func (o operator) watch() *testenv.Process { return o.start("prod").Process }

// preview probes the sinks too.
func (o operator) preview(int) {
	const sinks = "ksnap,kdb,kevt"
	o.f.cluster.Apply(o.f, o.f.sinks())
	o.f.cluster.Kubectl(o.f, "-n", o.f.name, "annotate", sinks, "--all", "kollect.dev/preview=true", "kollect.dev/test-connection=true")
	running := o.watch()
	var said string
	testenv.Eventually(o.f, "previews and probes", func() error {
		said = o.f.cluster.Kubectl(o.f, "-n", o.f.name, "get", sinks, "-o", "jsonpath={.items[*].status}")
		if strings.Count(said, v1alpha1.ReasonConnectionOK) != len(o.f.outlets) || strings.Count(said, "renderedAt") != len(o.f.outlets) {
			return fmt.Errorf("the sinks say %s", said)
		}
		return nil
	})
	testenv.WantPhrases(o.f, said, "inventory/prod/team-a/api.json", "sampleCommitSubject", "CREATE TABLE", "expectedIndexKeys", `"topic":"inventory"`)
	running.Stop(syscall.SIGTERM)
	o.configure(sinktest.World{})
}

var sinkInStep = regexp.MustCompile(`(?m)^kollect_export_last_success_timestamp_seconds\{.*\} [1-9]`)

// finish stops an operator once every sink is in step.
func (o operator) finish(running *operatortest.Operator) {
	o.f.Helper()
	testenv.Eventually(o.f, "every sink to be in step", func() error {
		response, err := http.Get("http://" + running.Metrics + "/metrics")
		if err != nil {
			return err
		}
		defer response.Body.Close()
		text, err := io.ReadAll(response.Body)
		if found := sinkInStep.FindAll(text, -1); len(found) != len(o.f.outlets) {
			return fmt.Errorf("only these are: %s", found)
		}
		return err
	})
	if code := running.Stop(syscall.SIGTERM); code != 0 {
		o.f.Errorf("the operator ended with %d", code)
	}
}

func (o operator) once() { o.finish(o.start("prod")) }

func (o operator) takeOver(cluster string, refused func()) {
	running := o.start(cluster)
	o.f.awaitStatus(v1alpha1.ReasonPartiallySynced, o.f.readBack(), v1alpha1.ReasonWriterConflict)
	refused()
	o.f.cluster.Kubectl(o.f, "annotate", "kcinv", o.f.name, "kollect.dev/take-over=true")
	o.finish(running)
}

// awaitStatus waits for the reason of the inventory's Ready, and until exactly
// these sinks are not synced, each for one of those reasons.
func (f *fleet) awaitStatus(ready string, failing []outlet, reasons ...string) {
	f.Helper()
	testenv.Eventually(f, "the status "+ready, func() error {
		text, err := f.cluster.Client.RESTClient().Get().AbsPath("/apis/kollect.dev/v1alpha1/kollectclusterinventories", f.name).DoRaw(f.Context())
		f.Must(err)
		var object v1alpha1.KollectClusterInventory
		f.Must(json.Unmarshal(text, &object))
		well := slices.ContainsFunc(object.Status.Conditions, func(c metav1.Condition) bool { return c.Type == "Ready" && c.Reason == ready })
		for _, export := range object.Status.SinkExports {
			if slices.ContainsFunc(failing, func(o outlet) bool { return o.Ref() == export.Name }) {
				well = well && slices.Contains(reasons, export.Conditions[0].Reason)
			} else {
				well = well && export.Conditions[0].Status == metav1.ConditionTrue
			}
		}
		if !well || len(object.Status.SinkExports) != len(f.outlets) {
			return fmt.Errorf("the status is %+v", object.Status)
		}
		return nil
	})
}
