// Package protobuf decodes the API server's protobuf straight into the value
// that its JSON would have given, as far as a mask keeps it.
//
// The generated decoders would build the whole typed object, which must then be
// converted; this skips an unread field by its length. The field numbers and
// JSON names come from the tags of the generated types.
package protobuf

import (
	"encoding/json"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/recent"
)

// Message describes a generated struct.
type Message struct {
	// byNumber has nil for a number that is not in use.
	byNumber []*field
	// byName has the members of its JSON object, those of inlined structs too.
	byName map[string]*field
	// nullable are the members that JSON has as null when protobuf lacks them.
	nullable []string
}

func (m *Message) fieldOf(number protowire.Number) *field {
	if int(number) >= len(m.byNumber) {
		return nil
	}
	return m.byNumber[number]
}

type field struct {
	name string
	// inline marks a struct whose members JSON has in the parent.
	inline bool
	// omitsZero is set if JSON leaves out the zero value that protobuf carries.
	omitsZero bool
	// jsonOnly marks a field that protobuf does not carry.
	jsonOnly bool
	shape    shape
	element  element
}

type shape int

const (
	single shape = iota
	repeated
	keyed
)

// element is the type of a field, or of its items: a scalar, a message, or opaque.
type element struct {
	scalar  reflect.Kind // reflect.Slice for bytes
	message *Message
	// opaque has its own encodings, as a time or a quantity does.
	opaque reflect.Type
	// recent is nil unless the opaque type is worth it.
	recent *recent.Cache[decoded]
}

type unmarshaler interface{ Unmarshal([]byte) error }

var described = struct {
	sync.Mutex
	messages map[reflect.Type]*Message
}{messages: map[reflect.Type]*Message{}}

// Describe returns the description of the struct that sample points to.
func Describe(sample any) *Message {
	described.Lock()
	defer described.Unlock()
	return describeStruct(reflect.TypeOf(sample).Elem())
}

func describeStruct(structType reflect.Type) *Message {
	if message, done := described.messages[structType]; done {
		return message
	}
	message := &Message{byName: map[string]*field{}}
	described.messages[structType] = message
	for member := range structType.Fields() {
		if member.IsExported() && member.Tag.Get("json") != "-" {
			message.add(member)
		}
	}
	return message
}

func (m *Message) add(member reflect.StructField) {
	options := strings.Split(member.Tag.Get("json"), ",")
	omitEmpty, omitZero := slices.Contains(options[1:], "omitempty"), slices.Contains(options[1:], "omitzero")
	f := &field{name: options[0], inline: options[0] == "" && member.Anonymous, jsonOnly: true}
	if f.name == "" {
		f.name = member.Name
	}
	if tag := strings.Split(member.Tag.Get("protobuf"), ","); len(tag) > 1 {
		if number, err := strconv.Atoi(tag[1]); err == nil {
			for len(m.byNumber) <= number {
				m.byNumber = append(m.byNumber, nil)
			}
			m.byNumber[number] = f
			f.jsonOnly = false
		}
	}

	kind, itemType := member.Type.Kind(), member.Type
	switch {
	case isOpaque(itemType):
	case kind == reflect.Slice && itemType.Elem().Kind() != reflect.Uint8:
		f.shape, itemType = repeated, itemType.Elem()
	case kind == reflect.Map:
		f.shape, itemType = keyed, itemType.Elem()
	}
	f.element = describeElement(itemType)
	f.omitsZero = kind != reflect.Pointer && (omitZero || omitEmpty && kind != reflect.Struct)

	if f.inline && f.element.message != nil {
		for name, inner := range f.element.message.byName {
			promoted := *inner
			promoted.jsonOnly = inner.jsonOnly || f.jsonOnly
			m.byName[name] = &promoted
		}
		return
	}
	m.byName[f.name] = f
	if !omitEmpty && !omitZero && (kind == reflect.Pointer || kind == reflect.Slice || kind == reflect.Map) {
		m.nullable = append(m.nullable, f.name)
	}
}

func describeElement(t reflect.Type) element {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch {
	case isOpaque(t):
		return element{opaque: t, recent: recentOpaque[t]}
	case t.Kind() == reflect.Struct:
		return element{message: describeStruct(t)}
	}
	return element{scalar: t.Kind()}
}

func isOpaque(t reflect.Type) bool {
	pointer := reflect.PointerTo(t)
	return pointer.Implements(reflect.TypeFor[unmarshaler]()) &&
		(t.Kind() != reflect.Struct || pointer.Implements(reflect.TypeFor[json.Marshaler]()))
}

// CanAnswer reports whether protobuf gives all that the mask reads of an
// object, apart from its apiVersion and kind. It does not if the mask names a
// field that only a newer server could have, or reaches one that only JSON
// carries, such as the kind of a StatefulSet's claim templates.
func (m *Message) CanAnswer(mask *fieldmask.Mask) bool { return m.canAnswer(mask, nil) }

// canAnswer is CanAnswer for any message. Outer are the messages that hold this one.
func (m *Message) canAnswer(mask *fieldmask.Mask, outer []*Message) bool {
	// A message that holds itself, as a CRD's schema does, has no end under a whole mask.
	if mask.IsWhole() && slices.Contains(outer, m) {
		return false
	}
	isTop := len(outer) == 0
	for name, inner := range mask.Fields() {
		if inner != nil && m.byName[name] == nil {
			return false
		}
	}
	for name, f := range m.byName {
		inner := mask.Member(name)
		if inner == nil || isTop && (name == "apiVersion" || name == "kind") {
			continue
		}
		if f.jsonOnly || !f.canAnswer(inner, append(outer, m)) {
			return false
		}
	}
	return true
}

func (f *field) canAnswer(mask *fieldmask.Mask, outer []*Message) bool {
	message := f.element.message
	switch {
	case message == nil:
		return true
	case f.shape == single:
		return message.canAnswer(mask, outer)
	}
	for _, inner := range mask.Fields() {
		if f.shape == keyed && !message.canAnswer(inner, outer) {
			return false
		}
	}
	return message.canAnswer(mask.Element(), outer)
}
