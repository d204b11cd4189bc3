package recent

import (
	"strconv"
	"strings"
	"sync"
	"testing"
)

func TestKeysThatShareASlotKeepTheirOwnValues(t *testing.T) {
	var cache Cache[string]
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() {
			for i := range 20 * slots {
				key := "key-" + strconv.Itoa(i%(3*slots))
				fromString, fromBytes := cache.Of(key, strings.ToUpper), cache.OfBytes([]byte(key), strings.ToUpper)
				if want := strings.ToUpper(key); fromString != want || fromBytes != want {
					t.Errorf("%s gave %s and %s", key, fromString, fromBytes)
					return
				}
			}
		})
	}
	readers.Wait()
}

func TestOnlyShortKeysAreRemembered(t *testing.T) {
	for length, want := range map[int]int{0: 1, longest: 1, longest + 1: 2} {
		var cache Cache[int]
		calls := 0
		count := func(string) int { calls++; return calls }
		key := strings.Repeat("x", length)
		cache.Of(key, count)
		cache.OfBytes([]byte(key), count)
		if calls != want {
			t.Errorf("a key of %d bytes was worked out %d times, want %d", length, calls, want)
		}
	}
}
