// Package delay is the waiting between tries.
package delay

import (
	"context"
	"math/rand/v2"
	"time"
)

// Jitter returns between half of wait and all of it, so that those who failed
// together do not try again together.
func Jitter(wait time.Duration) time.Duration { return wait/2 + rand.N(wait/2+1) }

// Sleep returns ctx's error if that ends before the time has passed.
func Sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
