// Package index is the one place that knows what the documented attributes
// mean: which images a row names, and which objects it refers to. The stores
// file each version under the terms that follow from them.
//
// A profile may use the same names for other things, so a value of another
// shape is ignored.
package index

import (
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/inventory/format"
	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/recent"
)

// Decode returns those of a row's attributes that this package reads. It skips
// the others, which may hold a whole object. The values must not be changed.
func Decode(row *inventory.Row) map[string]any {
	wanted := map[string]any{}
	// A damaged row names nothing. The query that meets it says so.
	_ = format.EachAttribute(row, func(name []byte, value jsontext.Value) {
		if at := slices.Index(attributeNames, string(name)); at >= 0 {
			wanted[attributeNames[at]] = recentValues.OfBytes(value, parseValue)
		}
	})
	return wanted
}

// recentValues spares parsing the same containers for each Pod of a workload.
var recentValues recent.Cache[any]

func parseValue(text string) any {
	value, _ := object.Parse([]byte(text))
	return value
}

var attributeNames = []string{"containers", "images", "image", "imageVolumes", "owners", "references", "node", "neededBy", "selector"}

// Derived returns the images and the links as the JSON that the SQL views read,
// or "" if there are none. An empty member is left out, and so reads as NULL.
func Derived(attributes map[string]any) string {
	derived := map[string]any{}
	add := func(list string, members map[string]any) {
		for name, value := range members {
			if value == "" {
				delete(members, name)
			}
		}
		elements, _ := derived[list].([]any)
		derived[list] = append(elements, members)
	}
	for _, image := range Images(attributes) {
		add("images", map[string]any{
			"container": image.Container, "init": image.Init, "image": image.Image, "running": image.Running,
			"registry": image.Registry, "repository": image.Repository, "tag": image.Tag, "digest": image.Digest,
		})
	}
	for _, link := range Links(attributes) {
		add("links", map[string]any{"relation": string(link.Relation), "id": link.ID})
	}
	if len(derived) == 0 {
		return ""
	}
	text, _ := object.Append(nil, derived) // Strings and booleans always encode.
	return string(text)
}

// elementsOf lets a single value stand for a list of one.
func elementsOf(value any) []any {
	if list, isList := value.([]any); isList {
		return list
	}
	return []any{value}
}
