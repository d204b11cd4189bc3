package testenv

import (
	"os"
	"slices"
	"sync"
	"testing"
)

var atExit struct {
	sync.Mutex
	stops []func()
}

// Main is the TestMain of a package whose tests share a server or the binary.
func Main(m *testing.M) {
	code := m.Run()
	for _, stop := range slices.Backward(atExit.stops) {
		stop()
	}
	os.Exit(code)
}

// AtExit has Main call stop after the last test.
func AtExit(stop func()) {
	atExit.Lock()
	defer atExit.Unlock()
	atExit.stops = append(atExit.stops, stop)
}

// Shared is something that the first test to ask for it starts for them all.
type Shared[T any] struct {
	mu    sync.Mutex
	value *T
	stops []func()
}

// Get returns the value. The testing.TB that start is given defers its
// clean-ups, and the removal of its directories, to the end of Main.
func (s *Shared[T]) Get(t testing.TB, start func(testing.TB) *T) *T {
	t.Helper()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.value == nil {
		// What start itself shares must outlive it, so this is registered last.
		defer AtExit(s.Stop)
		s.value = start(packageScope{t, &s.stops})
	}
	return s.value
}

// Stop cleans up now. The next Get starts anew.
func (s *Shared[T]) Stop() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, stop := range slices.Backward(s.stops) {
		stop()
	}
	s.value, s.stops = nil, nil
}

type packageScope struct {
	testing.TB
	stops *[]func()
}

func (p packageScope) Cleanup(stop func()) { *p.stops = append(*p.stops, stop) }

func (p packageScope) TempDir() string {
	dir, err := os.MkdirTemp("", "kollect-test-")
	if err != nil {
		p.Fatal(err)
	}
	p.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
