package extract

import (
	"errors"
	"strconv"
	"strings"

	"github.com/kollect/kollect/internal/object"
)

// removal is a tree of locations, by member name or decimal index. A nil child
// is removed. All go at once, so that no removal shifts another's index.
type removal map[string]removal

func (r removal) add(location []string) {
	step := location[0]
	child, known := r[step]
	switch {
	case len(location) == 1:
		r[step] = nil
	case !known:
		r[step] = removal{}
		r[step].add(location[1:])
	case child != nil:
		child.add(location[1:])
	}
}

// from returns value without the locations, and does not change it. Missing
// ones are ignored.
func (r removal) from(value any, scratch *object.Scratch) any {
	if len(r) == 0 {
		return value
	}
	switch value := value.(type) {
	case map[string]any:
		kept := scratch.Map()
		for name, member := range value {
			if child, touched := r[name]; !touched {
				kept[name] = member
			} else if child != nil {
				kept[name] = child.from(member, scratch)
			}
		}
		return kept
	case []any:
		kept := make([]any, 0, len(value))
		for i, element := range value {
			if child, touched := r[strconv.Itoa(i)]; !touched {
				kept = append(kept, element)
			} else if child != nil {
				kept = append(kept, child.from(element, scratch))
			}
		}
		return kept
	}
	return value
}

// CheckPointer reports what is wrong with an entry of prune.jsonPointers.
func CheckPointer(pointer string) error {
	_, err := parsePointer(pointer)
	return err
}

func parsePointer(pointer string) ([]string, error) {
	rest, rooted := strings.CutPrefix(pointer, "/")
	if !rooted {
		return nil, errors.New("a JSON pointer starts with /, as in /metadata/labels")
	}
	if strings.Count(rest, "~") != strings.Count(rest, "~0")+strings.Count(rest, "~1") {
		return nil, errors.New("in a JSON pointer, write ~0 for ~ and ~1 for /")
	}
	location := strings.Split(rest, "/")
	for i, step := range location {
		location[i] = strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")
	}
	return location, nil
}
