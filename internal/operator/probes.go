package operator

import (
	"context"
	"errors"
	"reflect"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/operator/metrics"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/all"
)

const probeTimeout = 30 * time.Second

// probes runs connection tests outside the reconcilers, so that a sink which
// never answers holds up no other tenant's.
type probes struct {
	ctx         context.Context
	environment sink.Environment
	metrics     *metrics.Metrics

	mu     sync.Mutex
	latest map[key]*probe
}

// question is what a probe answers. A different one needs a new probe.
type question struct {
	uid         types.UID
	generation  int64
	requestedAt string
	sink        sink.Resolved
}

type probe struct {
	question
	cancel context.CancelFunc
	// annotated is whether the object had test-connection when it last asked.
	// Adding that asks anew, and removing it does not.
	annotated bool
	// answer is nil while the probe runs.
	answer *answer
}

type answer struct {
	verdict
	at   time.Time
	took time.Duration
}

func newProbes(ctx context.Context, environment sink.Environment, metrics *metrics.Metrics) *probes {
	return &probes{ctx: ctx, environment: environment, metrics: metrics, latest: map[key]*probe{}}
}

// ask returns the answer for an object as it is now. Until there is one it
// returns nil, and the object is woken when there is.
func (p *probes) ask(r *request, resolved sink.Resolved) *answer {
	requestedAt, _ := r.requestedAt()
	asked := question{r.object.GetUID(), r.object.GetGeneration(), requestedAt, resolved}
	annotated := v1alpha1.Annotated(r.object, v1alpha1.TestConnectionAnnotation)
	p.mu.Lock()
	defer p.mu.Unlock()
	if latest := p.latest[r.key]; latest != nil {
		if reflect.DeepEqual(latest.question, asked) && (latest.annotated || !annotated) {
			latest.annotated = annotated
			return latest.answer
		}
		latest.cancel()
	}
	ctx, cancel := context.WithTimeout(p.ctx, probeTimeout)
	started, wake := &probe{question: asked, cancel: cancel, annotated: annotated}, r.wake
	p.latest[r.key] = started
	go func() {
		defer cancel()
		began := time.Now()
		err := all.Probe(ctx, resolved, p.environment)
		if errors.Is(ctx.Err(), context.Canceled) {
			return
		}
		p.metrics.Probed(resolved.Settings.Type, err == nil)
		p.mu.Lock()
		started.answer = &answer{probeVerdict(err), time.Now(), time.Since(began)}
		p.mu.Unlock()
		wake()
	}()
	return nil
}

func (p *probes) forget(id key) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if latest := p.latest[id]; latest != nil {
		latest.cancel()
		delete(p.latest, id)
	}
}

func probeVerdict(err error) verdict {
	switch {
	case err == nil:
		return verdict{true, v1alpha1.ReasonConnectionOK, "the sink answered, and accepts the credentials"}
	case errors.Is(err, sink.ErrSecret):
		return verdict{reason: v1alpha1.ReasonSecretResolveFailed, message: err.Error()}
	}
	return verdict{reason: v1alpha1.ReasonConnectionTestFailed, message: err.Error()}
}

// probeSink reads a valid sink's Secrets, and asks for a probe.
func (o *operator) probeSink(ctx context.Context, r *request, object v1alpha1.Sink) *answer {
	read, done := o.secrets.reader(ctx, r.key, r.wake)
	defer done()
	resolved, err := sink.Resolve(object.GetNamespace(), object.GetName(), object.Settings(), read)
	if err != nil {
		o.probes.forget(r.key)
		return &answer{verdict: probeVerdict(err), at: time.Now()}
	}
	return o.probes.ask(r, resolved)
}

// stopProbing lets go of the probe, and of the Secrets that it needed.
func (o *operator) stopProbing(id key) {
	o.probes.forget(id)
	o.secrets.release(id)
}
