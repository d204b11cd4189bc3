package runner

import (
	"context"
	"errors"
	"testing"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/source"
)

// oneDeletion is a cluster with nothing in it, whose watch reports a deletion.
type oneDeletion struct{ source.Live }

func (oneDeletion) List(context.Context, source.Query, func(source.Object)) (string, error) {
	return "1", nil
}

func (oneDeletion) Watch(_ context.Context, _ source.Query, _ string, opened func(), visit func(source.Object, bool)) (string, error) {
	opened()
	visit(source.Object{}, true)
	return "2", nil
}

func TestOnlyTheClusterThatAWatchBeganOnProvesAnything(t *testing.T) {
	down := errors.New("no answer")
	for name, test := range map[string]struct {
		began, now   string
		fault, wants error
	}{
		"the same cluster":          {began: "a", now: "a"},
		"another cluster":           {began: "a", now: "b", wants: errAnotherCluster},
		"no answer":                 {began: "a", fault: down, wants: down},
		"a permission that is lost": {began: "a"},
		"known only by its address": {fault: down},
	} {
		var ended error
		p := &pin{
			Live: oneDeletion{}, writer: inventory.Writer{ID: test.began}, end: func(cause error) { ended = cause },
			identify: func(context.Context) (inventory.Writer, error) { return inventory.Writer{ID: test.now}, test.fault },
		}
		if _, err := p.List(t.Context(), source.Query{}, nil); !errors.Is(err, test.wants) {
			t.Errorf("%s: the list gives %v", name, err)
		}
		var opened, deleted bool
		version, err := p.Watch(t.Context(), source.Query{}, "1", func() { opened = true }, func(source.Object, bool) { deleted = true })
		if trusted := test.wants == nil; !errors.Is(err, test.wants) || opened != trusted || deleted != trusted || (version == "2") != trusted {
			t.Errorf("%s: the watch gives %v at version %s; opened %t, deleted %t", name, err, version, opened, deleted)
		}
		if (ended != nil) != errors.Is(test.wants, errAnotherCluster) {
			t.Errorf("%s: the run is ended by %v", name, ended)
		}
	}
}
