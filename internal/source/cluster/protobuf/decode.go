package protobuf

import (
	"errors"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
)

var (
	// ErrUnknownField means that the server sent a field that these Go types
	// lack, in a place where the mask keeps every field. Only JSON has its name.
	ErrUnknownField = errors.New("the server has a field that this build does not know")
	errMalformed    = errors.New("malformed protobuf")
)

// wireValue is a field as it is on the wire: a number, or bytes.
type wireValue struct {
	number uint64
	bytes  []byte
}

// cut takes the first field off data.
func cut(data []byte) (number protowire.Number, value wireValue, rest []byte, err error) {
	number, wireType, size := protowire.ConsumeTag(data)
	if size < 0 {
		return 0, value, nil, errMalformed
	}
	data = data[size:]
	switch wireType {
	case protowire.BytesType:
		value.bytes, size = protowire.ConsumeBytes(data)
	case protowire.VarintType:
		value.number, size = protowire.ConsumeVarint(data)
	case protowire.Fixed64Type:
		value.number, size = protowire.ConsumeFixed64(data)
	default:
		size = protowire.ConsumeFieldValue(number, wireType, data)
	}
	if size < 0 {
		return 0, value, nil, errMalformed
	}
	return number, value, data[size:], nil
}

// pair returns fields 1 and 2, which is all there is to a map entry, an
// envelope or an event.
func pair(data []byte) (first, second wireValue, err error) {
	for len(data) > 0 {
		number, value, rest, err := cut(data)
		if err != nil {
			return first, second, err
		}
		data = rest
		switch number {
		case 1:
			first = value
		case 2:
			second = value
		}
	}
	return first, second, nil
}

// Decode returns what the mask keeps. Without a scratch, nothing in it refers to data.
func (m *Message) Decode(data []byte, mask *fieldmask.Mask, scratch *object.Scratch) (map[string]any, error) {
	members := scratch.Map()
	return members, m.decodeInto(members, data, mask, scratch)
}

func (m *Message) decodeInto(into map[string]any, data []byte, mask *fieldmask.Mask, scratch *object.Scratch) error {
	for len(data) > 0 {
		number, value, rest, err := cut(data)
		if err != nil {
			return err
		}
		switch f := m.fieldOf(number); {
		case f == nil && mask.Element() != nil:
			return ErrUnknownField
		case f == nil:
		case f.inline:
			err = f.element.message.decodeInto(into, value.bytes, mask, scratch)
		case f.shape != single:
			var count int
			count, rest = countRun(data, number)
			err = f.decodeRun(into, data, count, mask.Member(f.name), scratch)
		case f.omitsZero && value.isZero(&f.element):
		default:
			if inner := mask.Member(f.name); inner != nil {
				into[f.name], err = f.element.decode(value, inner, scratch)
			}
		}
		if err != nil {
			return err
		}
		data = rest
	}
	for _, name := range m.nullable {
		if _, present := into[name]; !present && mask.Member(name) != nil {
			into[name] = nil
		}
	}
	return nil
}

// countRun counts the fields of one number that data begins with. They are the
// items of a list, or the entries of a map.
func countRun(data []byte, number protowire.Number) (count int, rest []byte) {
	for len(data) > 0 {
		next, _, after, err := cut(data)
		if err != nil || next != number {
			break
		}
		count++
		data = after
	}
	return count, data
}

// decodeRun adds to what an earlier run of the field gave, since protobuf lets
// other fields come between.
func (f *field) decodeRun(into map[string]any, data []byte, count int, mask *fieldmask.Mask, scratch *object.Scratch) (err error) {
	switch {
	case mask == nil:
	case f.shape == repeated:
		earlier, _ := into[f.name].([]any)
		into[f.name], err = f.element.appendItems(earlier, data, count, mask.Element(), scratch)
	default:
		members, started := into[f.name].(map[string]any)
		if !started {
			members = scratch.Map()
			into[f.name] = members
		}
		err = f.element.addEntries(members, data, count, mask, scratch)
	}
	return err
}

func (e *element) appendItems(earlier []any, data []byte, count int, mask *fieldmask.Mask, scratch *object.Scratch) ([]any, error) {
	if mask == nil {
		return []any{}, nil
	}
	list := append(scratch.List(len(earlier)+count), earlier...)
	for range count {
		_, wire, rest, _ := cut(data) // countRun has checked it.
		item, err := e.decode(wire, mask, scratch)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
		data = rest
	}
	return list, nil
}

func (e *element) addEntries(members map[string]any, data []byte, count int, mask *fieldmask.Mask, scratch *object.Scratch) error {
	for range count {
		_, entry, rest, _ := cut(data) // countRun has checked it.
		key, value, err := pair(entry.bytes)
		if err != nil {
			return err
		}
		name := decodeString(key.bytes).(string)
		if inner := mask.Member(name); inner != nil {
			members[name], err = e.decode(value, inner, scratch)
		}
		if err != nil {
			return err
		}
		data = rest
	}
	return nil
}

// isZero reports whether the value is its Go type's zero. A struct's fields are
// on the wire even then.
func (w wireValue) isZero(of *element) bool {
	if of.message == nil {
		return w.number == 0 && len(w.bytes) == 0
	}
	for data := w.bytes; len(data) > 0; {
		number, value, rest, err := cut(data)
		if f := of.message.fieldOf(number); err != nil || f == nil || f.shape != single || !value.isZero(&f.element) {
			return false
		}
		data = rest
	}
	return true
}
