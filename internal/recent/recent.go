// Package recent remembers what was last worked out from short texts. The
// objects of a cluster repeat the same names, images and quantities over and
// over, so most of the work on them has been done a moment before.
package recent

import (
	"hash/maphash"
	"strings"
	"sync/atomic"
)

const (
	slots = 1024
	// longest bounds a key, and so the memory of a cache.
	longest = 512
)

// Cache has one slot for each hash of a key, and a newer key takes it over. That
// needs no lock and no list of ages, which would cost more than a hit saves.
// The zero value is ready, and it is safe for concurrent use. Values are shared,
// so they must never change.
type Cache[V any] struct {
	slots [slots]atomic.Pointer[entry[V]]
}

type entry[V any] struct {
	key   string
	value V
}

var seed = maphash.MakeSeed()

// Of returns compute(key). Every call must give the same function.
func (c *Cache[V]) Of(key string, compute func(string) V) V {
	if len(key) > longest {
		return compute(key)
	}
	slot := &c.slots[maphash.String(seed, key)%slots]
	if known := slot.Load(); known != nil && known.key == key {
		return known.value
	}
	// The key may be a part of a long text, which must not be kept alive.
	return fill(slot, strings.Clone(key), compute)
}

// OfBytes is Of for a key that becomes a string only if it is new.
func (c *Cache[V]) OfBytes(key []byte, compute func(string) V) V {
	if len(key) > longest {
		return compute(string(key))
	}
	slot := &c.slots[maphash.Bytes(seed, key)%slots]
	if known := slot.Load(); known != nil && known.key == string(key) {
		return known.value
	}
	return fill(slot, string(key), compute)
}

func fill[V any](slot *atomic.Pointer[entry[V]], key string, compute func(string) V) V {
	value := compute(key)
	slot.Store(&entry[V]{key, value})
	return value
}
