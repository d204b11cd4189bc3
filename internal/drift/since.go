package drift

import (
	"reflect"
	"slices"

	"github.com/kollect/kollect/internal/drift/compare"
)

// withOrigins dates each difference by the oldest version from which the field
// has had its present value without a break.
func withOrigins(differences []compare.Difference, history []version, compareWith func(compare.Found) compare.Result) []Field {
	fields := make([]Field, len(differences))
	// open holds the fields that were the same in every version so far.
	var open []*Field
	for i, d := range differences {
		fields[i] = Field{Field: d.Field, Pointer: d.Pointer, Wanted: Value{d.Wanted}, Found: Value{d.Found}, Origin: Origin{Manager: d.Manager}}
		open = append(open, &fields[i])
	}
	writers := map[*Field][]string{}
	for _, past := range slices.Backward(unbroken(history)) {
		// A version that was too large to record may have had the same values.
		if past.Object == nil {
			for _, field := range open {
				field.OrEarlier = !field.Since.IsZero()
				delete(writers, field)
			}
			break
		}
		then := compareWith(past.Found).Differences
		open = slices.DeleteFunc(open, func(field *Field) bool {
			return !slices.ContainsFunc(then, func(d compare.Difference) bool {
				return d.Field == field.Field && reflect.DeepEqual(d.Found, field.Found.Any)
			})
		})
		if len(open) == 0 {
			break
		}
		for _, field := range open {
			field.Since, field.OrEarlier = past.since, !past.sinceKnown
			writers[field] = past.writers
		}
	}
	// A field that was removed has no owner, but the version that lost it has writers.
	for field, names := range writers {
		if field.Manager == "" && len(names) == 1 {
			field.Manager = names[0]
		}
	}
	return fields
}

// unbroken returns the last versions, back to where the object was last absent.
func unbroken(history []version) []version {
	for i := len(history) - 1; i > 0; i-- {
		if !history[i-1].until.Equal(history[i].since) {
			return history[i:]
		}
	}
	return history
}

func whenDeleted(history []version) Origin {
	if len(history) == 0 || !history[len(history)-1].deleted {
		return Origin{}
	}
	return Origin{Since: history[len(history)-1].until}
}

func whenCreated(history []version) Origin {
	if len(history) == 0 {
		return Origin{}
	}
	first := unbroken(history)[0]
	return Origin{Since: first.since, OrEarlier: !first.sinceKnown}
}
