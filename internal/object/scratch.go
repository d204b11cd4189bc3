package object

// Scratch lets one object after the other use the same maps and lists. Making
// them anew and collecting them is a third of the cost of reading a cluster.
// With a nil Scratch, each object has its own.
type Scratch struct {
	maps []map[string]any
	used int
	// items is cut into lists.
	items []any
}

const (
	// largestReused keeps one object's vast map from slowing every later one, since
	// clearing and ranging over a map cost its capacity.
	largestReused = 64
	// sharedItems is more than the lists of most objects have together.
	sharedItems = 512
)

// Reset ends the life of the maps and lists that it gave.
func (s *Scratch) Reset() {
	if s == nil {
		return
	}
	for i, used := range s.maps[:s.used] {
		if len(used) > largestReused {
			s.maps[i] = map[string]any{}
		}
		clear(s.maps[i])
	}
	s.used = 0
	clear(s.items)
	s.items = s.items[:0]
}

// Map returns an empty map.
func (s *Scratch) Map() map[string]any {
	if s == nil {
		return map[string]any{}
	}
	if s.used == len(s.maps) {
		s.maps = append(s.maps, map[string]any{})
	}
	s.used++
	return s.maps[s.used-1]
}

// List returns an empty list with room for count items.
func (s *Scratch) List(count int) []any {
	if s == nil || len(s.items)+count > sharedItems {
		return make([]any, 0, count)
	}
	if s.items == nil {
		s.items = make([]any, 0, sharedItems)
	}
	start := len(s.items)
	s.items = s.items[:start+count]
	return s.items[start : start : start+count]
}
