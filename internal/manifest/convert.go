package manifest

import (
	"maps"

	"go.yaml.in/yaml/v3"
)

// converter turns YAML nodes into the values of package jsonvalue. It stops at
// its first problem.
type converter struct {
	from piece
	// nodesLeft and bytesLeft bound what aliases may expand to.
	nodesLeft, bytesLeft int
	problem              *Error
}

func newConverter(from piece) *converter {
	return &converter{from: from, nodesLeft: 100_000 + 10*len(from.text), bytesLeft: MaxBytes + len(from.text)}
}

func (c *converter) fail(node *yaml.Node, message string) {
	if c.problem == nil {
		c.problem = c.from.at(node.Line).Errorf("%s", message)
	}
}

// spend reports whether the conversion may go on with node.
func (c *converter) spend(node *yaml.Node) bool {
	c.nodesLeft--
	c.bytesLeft -= len(node.Value) + 1
	if c.nodesLeft < 0 || c.bytesLeft < 0 {
		c.fail(node, "aliases expand to far more than the document holds")
	}
	return c.problem == nil
}

func (c *converter) value(node *yaml.Node, depth int) any {
	if node = unalias(node); !c.spend(node) {
		return nil
	}
	if node.Kind == yaml.ScalarNode {
		value, err := scalarValue(node)
		if err != nil {
			c.fail(node, err.Error())
		}
		return value
	}
	if depth > MaxDepth { // which also ends an anchor that contains itself
		c.fail(node, tooDeep)
		return nil
	}
	if node.Kind == yaml.MappingNode {
		return c.mapping(node, depth)
	}
	list := make([]any, len(node.Content))
	for i, element := range node.Content {
		list[i] = c.value(element, depth+1)
	}
	return list
}

// mapping follows kubectl: whatever comes later wins, be it a key or a merge.
func (c *converter) mapping(node *yaml.Node, depth int) map[string]any {
	object := make(map[string]any, len(node.Content)/2)
	for key, value := range members(node) {
		if !c.spend(unalias(key)) {
			break
		}
		if isMerge(key) {
			c.merge(object, value, depth)
			continue
		}
		name, err := keyName(key)
		if err != nil {
			c.fail(key, err.Error())
		}
		object[name] = c.value(value, depth+1)
	}
	return object
}

func (c *converter) merge(into map[string]any, node *yaml.Node, depth int) {
	for _, source := range mergeSources(node) {
		merged, ok := c.value(source, depth+1).(map[string]any)
		if !ok {
			c.fail(source, "<< takes a mapping, or a list of mappings")
		}
		maps.Copy(into, merged)
	}
}
