package protobuf

import (
	"encoding/base64"
	"encoding/json"
	"math"
	"reflect"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/recent"
	"github.com/kollect/kollect/internal/source"
)

func (e *element) decode(wire wireValue, mask *fieldmask.Mask, scratch *object.Scratch) (any, error) {
	switch {
	case e.message != nil:
		return e.message.Decode(wire.bytes, mask, scratch)
	case e.opaque == nil:
		return decodeScalar(e.scalar, wire)
	case e.recent != nil:
		known := e.recent.OfBytes(wire.bytes, func(data string) decoded { return decodeOpaque(e.opaque, []byte(data)) })
		return known.value, known.err
	case e.opaque == fieldsType && mask == fieldmask.Raw:
		text, _, err := pair(wire.bytes)
		if scratch == nil {
			return jsontext.Value(text.bytes).Clone(), err
		}
		return jsontext.Value(text.bytes), err // The object does not outlive the bytes.
	}
	whole := decodeOpaque(e.opaque, wire.bytes)
	return mask.Apply(whole.value), whole.err
}

func decodeScalar(kind reflect.Kind, wire wireValue) (any, error) {
	switch kind {
	case reflect.String:
		return decodeString(wire.bytes), nil
	case reflect.Bool:
		return wire.number != 0, nil
	case reflect.Slice:
		return base64.StdEncoding.EncodeToString(wire.bytes), nil
	case reflect.Float64:
		return math.Float64frombits(wire.number), nil
	}
	if wire.bytes != nil {
		return nil, ErrUnknownField // packed numbers, which no release has sent
	}
	return int64(wire.number), nil
}

var recentStrings recent.Cache[any]

// decodeString allocates nothing for a string that came a moment ago.
func decodeString(data []byte) any {
	return recentStrings.OfBytes(data, func(text string) any { return text })
}

type decoded struct {
	value any
	err   error
}

var fieldsType = reflect.TypeFor[metav1.FieldsV1]()

// recentOpaque has the opaque types that most objects have many of. Each decodes
// to a string or a number, which objects can share.
var recentOpaque = map[reflect.Type]*recent.Cache[decoded]{
	reflect.TypeFor[metav1.Time]():        {},
	reflect.TypeFor[resource.Quantity]():  {},
	reflect.TypeFor[intstr.IntOrString](): {},
}

// decodeOpaque goes through the type's own code, from protobuf and into JSON.
func decodeOpaque(opaque reflect.Type, data []byte) decoded {
	pointer := reflect.New(opaque)
	if opaque.Kind() == reflect.Slice {
		pointer.Elem().Set(reflect.MakeSlice(opaque, 0, 0)) // present, so [] and not null
	}
	typed := pointer.Interface().(unmarshaler)
	if typed.Unmarshal(data) != nil {
		return decoded{err: errMalformed}
	}
	// Times seldom repeat from one object to the next, so they skip the JSON.
	if moment, isTime := typed.(*metav1.Time); isTime {
		return decoded{value: moment.ToUnstructured()}
	}
	encoded, err := json.Marshal(typed)
	if err != nil {
		return decoded{err: errMalformed}
	}
	value, err := object.Parse(encoded)
	source.DropNullCreationTimes(value)
	return decoded{value, err}
}
