package notify

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/kollect/kollect/internal/store"
)

// ErrPending is what a run with Once returns if a message could not be sent.
var ErrPending = errors.New("some messages are still to be sent")

// Options say what to follow.
type Options struct {
	Store *store.Store
	Rules []*Rule
	// StateDir holds the cursors.
	StateDir string
	// Once sends what is pending, without waiting for a digest or a retry, and returns.
	Once     bool
	Observer Observer
}

// Observer is told what the rules do. Its methods are called concurrently.
type Observer interface {
	// Began is for a rule's first run, which tells of no earlier change.
	Began(rule string)
	// Following comes once every rule has its cursor.
	Following()
	Sent(rule, id string)
	// Failed has a retry of 0 if there is none in this run.
	Failed(rule string, cause error, retry time.Duration)
	Warn(rule string, cause error)
}

// Run follows the store until ctx ends, or with Once until nothing is pending.
func Run(ctx context.Context, options Options) error {
	changes := &feed{store: options.Store}
	client := newClient()
	defer client.CloseIdleConnections()

	var followers []*follower
	for _, rule := range options.Rules {
		f := &follower{
			Options: &options, rule: rule, feed: changes, client: client,
			matcher: matcher{rule: rule, warn: func(cause error) { options.Observer.Warn(rule.Name, cause) }},
			pace:    rate.NewLimiter(rate.Every(rule.digestEvery), promptMessages),
		}
		err := f.begin(ctx)
		if f.file != nil {
			defer f.file.close()
		}
		if err != nil {
			return fmt.Errorf("rule %s: %w", rule.Name, err)
		}
		followers = append(followers, f)
	}
	options.Observer.Following()

	var running sync.WaitGroup
	failures := make([]error, len(followers))
	for i, f := range followers {
		running.Go(func() {
			if !options.Once {
				f.follow(ctx)
				return
			}
			if err := f.drain(ctx); err != nil {
				options.Observer.Failed(f.rule.Name, err, 0)
				failures[i] = err
			}
		})
	}
	running.Wait()
	if errors.Join(failures...) != nil {
		return ErrPending
	}
	return nil
}

// Preview visits the changes since a time that a rule would have told of.
func Preview(ctx context.Context, snapshot *store.Snapshot, rule *Rule, since time.Time, warn func(error), visit func(Match) error) error {
	if rule.selector == nil {
		return nil
	}
	matching := matcher{rule: rule, warn: warn}
	query, err := matching.query()
	if err != nil {
		return err
	}
	query.Since = since
	return snapshot.Changes(ctx, query, func(change store.Change) error {
		if match, wanted := matching.match(change); wanted {
			return visit(match)
		}
		return nil
	})
}
