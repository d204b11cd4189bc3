package drift

import (
	"testing"
	"time"

	"github.com/kollect/kollect/internal/drift/compare"
)

func TestADifferenceIsNotDatedPastAVersionTooLargeToRecord(t *testing.T) {
	withData := func(data map[string]any) compare.Found { return compare.Found{Object: map[string]any{"data": data}} }
	wanted := withData(map[string]any{"a": "1"})
	compareWith := func(found compare.Found) compare.Result {
		return compare.Objects(wanted.Object, found, compare.Options{})
	}
	first, second := time.Unix(1, 0), time.Unix(2, 0)
	for name, now := range map[string]compare.Found{"changed": withData(map[string]any{"a": "2"}), "removed": withData(map[string]any{})} {
		t.Run(name, func(t *testing.T) {
			history := []version{{since: first, until: second, sinceKnown: true}, {Found: now, since: second, sinceKnown: true}}
			fields := withOrigins(compareWith(now).Differences, history, compareWith)
			if len(fields) != 1 || !fields[0].Since.Equal(second) || !fields[0].OrEarlier {
				t.Errorf("%+v", fields)
			}
		})
	}
}
