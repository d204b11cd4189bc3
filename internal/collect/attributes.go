package collect

import (
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kollect/kollect/internal/config/compiled"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/inventory/format"
)

// An attribute that has no value in any row usually has a typing mistake in its
// path. A target starts by suspecting all, and clears each at its first value.

// attributesToCheck leaves out built-in profiles, whose paths are known to be right.
func attributesToCheck(spec *compiled.Target) map[string]struct{} {
	if spec.Profile == nil || spec.Profile.Builtin {
		return nil
	}
	names := map[string]struct{}{}
	for _, name := range spec.Profile.Program.Attributes() {
		names[name] = struct{}{}
	}
	return names
}

func (t *target) noteAttributes(c *Collector, row *inventory.Row) {
	if row == nil || len(t.emptyAttributes) == 0 {
		return
	}
	// A stub comes from an earlier run, which had cleared them all.
	if row.Attributes.IsZero() {
		clear(t.emptyAttributes)
	}
	// Attributes that we encoded always parse.
	_ = format.EachAttribute(row, func(name []byte, value jsontext.Value) {
		_, suspected := t.emptyAttributes[string(name)]
		if suspected && !isEmpty(value) {
			delete(t.emptyAttributes, string(name))
			c.changed[t] = struct{}{}
		}
	})
}

func isEmpty(value jsontext.Value) bool {
	switch string(value) {
	case "null", `""`, "[]", "{}":
		return true
	}
	return false
}
