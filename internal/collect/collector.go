package collect

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/collect/seen"
	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/source"
)

// Options are fixed for a collector's life.
type Options struct {
	// Follow watches after listing, and retries what fails. It needs a
	// source.Live.
	Follow bool
	// Within are the only namespaces to look at. Nothing is proved about any
	// other, nor about cluster-scoped kinds. To put namespaces out of a target's
	// reach for good, use its filter.
	Within []string
	// Fallback are the namespaces to try if neither a kind nor Namespaces can
	// be listed across the cluster.
	Fallback []string
	// PruneAbsentKinds treats a built-in profile whose kind does not exist as a
	// target that is no longer configured.
	PruneAbsentKinds bool
	// InDoubt says that the source may have lost objects without saying so.
	InDoubt bool
	// ReadAt, if set, is when a source that never changes began to be read.
	ReadAt time.Time
	// TenantBudget bounds the bytes of the rows of one namespace's targets
	// together. Targets without a namespace have no bound, and nor does 0 set one.
	TenantBudget int64
	// Resync is the time between full lists of what is watched; 0 means never.
	Resync time.Duration
	// Workers bounds how many objects are extracted at once; 0 means GOMAXPROCS.
	Workers int
	// Seen, if not nil, lets lists pass over unchanged objects, whose rows may then
	// be stubs. It is for a single run.
	Seen *seen.Cache
	// OnChange is told that a target's status may have changed. It must not block.
	OnChange func(inventory.TargetID)
}

// timing is a field of the collector so that tests need not wait.
type timing struct {
	// access is the time between access reviews.
	access time.Duration
	// broken is how long a watch may be down before its partitions stop being
	// complete, and silent how long it may seem to be up without a word.
	broken, silent time.Duration
	// turn is the time between access reviews where very many namespaces are denied.
	turn time.Duration
	// poll is the time between lists of a kind that cannot be watched.
	poll time.Duration
	// firstRetry doubles up to lastRetry.
	firstRetry, lastRetry time.Duration
}

var defaultTiming = timing{
	access:     30 * time.Second,
	broken:     30 * time.Second,
	silent:     150 * time.Second,
	turn:       time.Second,
	poll:       30 * time.Second,
	firstRetry: 250 * time.Millisecond,
	lastRetry:  10 * time.Second,
}

func (t timing) nextRetry(last time.Duration) time.Duration {
	return min(max(2*last, t.firstRetry), t.lastRetry)
}

// Collector collects. Its methods do no I/O, and may be called at any time.
type Collector struct {
	source  source.Source
	live    source.Live // nil unless following
	options Options
	timing  timing
	workers chan struct{}
	waiting atomic.Int64
	read    atomic.Int64
	// denied counts the reflectors that wait for a permission.
	denied  atomic.Int64
	running sync.WaitGroup
	// progressed receives after each update.
	progressed chan struct{}

	// mu guards all below, and all that they point to.
	mu              sync.Mutex
	ctx             context.Context // nil unless running
	startedAt       time.Time
	namespaces      namespaces
	namespaceReader *namespaceReader
	rightsReader    *rightsReader
	targets         map[inventory.TargetID]*target
	tenants         map[string]*tenant
	views           map[inventory.ID]*view
	kinds           map[schema.GroupVersionKind]*kind
	watches         map[watchKey]*sharedWatch
	// needsPlan and changed are what the update in progress has left to do.
	needsPlan bool
	changed   map[*target]struct{}
}

// New returns a collector that does nothing until Run or Once.
func New(from source.Source, options Options) *Collector {
	if options.Workers <= 0 {
		options.Workers = runtime.GOMAXPROCS(0)
	}
	c := &Collector{
		source:     from,
		options:    options,
		timing:     defaultTiming,
		workers:    make(chan struct{}, options.Workers),
		progressed: make(chan struct{}, 1),
		targets:    map[inventory.TargetID]*target{},
		tenants:    map[string]*tenant{},
		views:      map[inventory.ID]*view{},
		kinds:      map[schema.GroupVersionKind]*kind{},
		watches:    map[watchKey]*sharedWatch{},
		changed:    map[*target]struct{}{},
	}
	if options.Follow {
		c.live = from.(source.Live)
	}
	return c
}

// Run collects until ctx ends. The tables then stay as they are.
func (c *Collector) Run(ctx context.Context) {
	c.update(func() {
		c.ctx = ctx
		c.startedAt = time.Now()
		c.needsPlan = true
	})
	<-ctx.Done()
	c.update(func() { c.ctx = nil })
	c.running.Wait()
}

// Once collects until every target has been listed or has failed. Its only
// error is the end of ctx.
func (c *Collector) Once(ctx context.Context) error {
	running, stop := context.WithCancel(ctx)
	var run sync.WaitGroup
	defer run.Wait()
	defer stop()
	run.Go(func() { c.Run(running) })
	for !c.synced() {
		select {
		case <-c.progressed:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	return ctx.Err()
}

func (c *Collector) synced() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.targets {
		if !t.synced {
			return false
		}
	}
	return true
}

// SetTarget registers a target, or replaces it. Its rows stay as they are
// until it has been listed anew.
func (c *Collector) SetTarget(spec *compiled.Target) {
	c.update(func() {
		t := c.targets[spec.ID]
		switch {
		case t == nil:
			t = newTarget(spec, c.tenantOf(spec.ID))
			c.targets[spec.ID] = t
			c.refreshMembers()
		case t.spec.Revision == spec.Revision && t.spec.Paused == spec.Paused && t.spec.Denied == spec.Denied:
			return
		}
		t.spec = spec
		t.plans = nil
		t.emptyAttributes = attributesToCheck(spec)
		c.needsPlan = true
	})
}

// RemoveTarget stops a target. That proves nothing: what becomes of its rows in
// the sinks is for each inventory to say.
func (c *Collector) RemoveTarget(id inventory.TargetID) {
	c.update(func() {
		t := c.targets[id]
		if t == nil {
			return
		}
		delete(c.targets, id)
		t.subscriptions = nil
		c.leaveTenant(t)
		c.refreshMembers()
		c.needsPlan = true
	})
}

func (c *Collector) refreshMembers() {
	for _, v := range c.views {
		v.refreshMembers()
	}
}

// SetInventory registers an inventory, or replaces it, and returns its table,
// which is the same for as long as the ID is registered.
func (c *Collector) SetInventory(spec *compiled.Inventory) (table *inventory.Table) {
	c.update(func() {
		v := c.views[spec.ID]
		if v == nil {
			v = newView(c)
			c.views[spec.ID] = v
		}
		v.setSpec(spec)
		table = v.table
		c.needsPlan = true
	})
	return table
}

// RemoveInventory stops updating an inventory's table, and leaves it as it is.
func (c *Collector) RemoveInventory(id inventory.ID) {
	c.update(func() {
		if v := c.views[id]; v != nil {
			v.frozenAt = v.readAt()
			delete(c.views, id)
		}
	})
}

// update makes a change and all that follows from it under one lock, so that
// no table ever shows a state in between, such as one that looks synced.
func (c *Collector) update(change func()) {
	c.mu.Lock()
	change()
	if c.needsPlan {
		c.needsPlan = false
		c.plan()
	}
	var changed []inventory.TargetID
	for t := range c.changed {
		if t.coverageDirty {
			t.updateCoverage()
		}
		changed = append(changed, t.spec.ID)
	}
	for _, v := range c.views {
		v.publish()
	}
	for t := range c.changed {
		t.touched = nil
		t.coverageDirty = false
	}
	clear(c.changed)
	c.mu.Unlock()

	notify(c.progressed)
	if c.options.OnChange != nil {
		for _, id := range changed {
			c.options.OnChange(id)
		}
	}
}

// report is update for the goroutines that spawn starts. It drops the change
// once ctx has ended: a request that was cancelled says nothing of the cluster.
func (c *Collector) report(ctx context.Context, change func()) {
	c.update(func() {
		if ctx.Err() == nil {
			change()
		}
	})
}

// spawn runs work until the returned function is called, or the collector stops.
func (c *Collector) spawn(work func(context.Context)) context.CancelFunc {
	ctx, stop := context.WithCancel(c.ctx)
	c.running.Go(func() { work(ctx) })
	return stop
}

// notify leaves a signal in a channel of capacity 1, unless one waits already.
func notify(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}
