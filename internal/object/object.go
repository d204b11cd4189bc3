// Package object reads and writes JSON values in the form that Kubernetes'
// unstructured objects have: map[string]any, []any, string, bool, nil, int64
// for integers that fit, and float64 for other numbers. A part that a field mask
// keeps as text is a jsontext.Value.
package object

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
)

// Lenient makes a decoder accept what the API server does.
var Lenient = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

var decoders = sync.Pool{New: func() any { return new(jsontext.Decoder) }}

// Parse decodes data, which must hold exactly one value.
func Parse(data []byte) (any, error) {
	decoder := decoders.Get().(*jsontext.Decoder)
	defer decoders.Put(decoder)
	decoder.Reset(bytes.NewBuffer(data), Lenient...)
	value, err := Read(decoder)
	if err != nil {
		return nil, err
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("text follows the JSON value")
	}
	return value, nil
}

// Read decodes the next value.
func Read(decoder *jsontext.Decoder) (any, error) {
	token, err := decoder.ReadToken()
	if err != nil {
		return nil, err
	}
	switch token.Kind() {
	case '{':
		object := map[string]any{}
		for decoder.PeekKind() != '}' {
			token, err = decoder.ReadToken()
			if err != nil {
				return nil, err
			}
			name := token.String()
			object[name], err = Read(decoder)
			if err != nil {
				return nil, err
			}
		}
		_, err = decoder.ReadToken()
		return object, err
	case '[':
		list := []any{}
		for decoder.PeekKind() != ']' {
			element, err := Read(decoder)
			if err != nil {
				return nil, err
			}
			list = append(list, element)
		}
		_, err = decoder.ReadToken()
		return list, err
	case '"':
		return token.String(), nil
	case '0':
		return parseNumber(token.String())
	case 't', 'f':
		return token.Bool(), nil
	}
	return nil, nil
}

func parseNumber(text string) (any, error) {
	if integer, err := strconv.ParseInt(text, 10, 64); err == nil {
		return integer, nil
	}
	float, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return nil, errors.New("a number is out of range")
	}
	return float, nil
}

// Append writes value as compact JSON with keys in bytewise order, so that
// equal values give equal bytes. Unlike RFC 8785 it keeps every int64 exact.
func Append(dst []byte, value any) ([]byte, error) {
	var err error
	switch value := value.(type) {
	case nil:
		return append(dst, "null"...), nil
	case bool:
		return strconv.AppendBool(dst, value), nil
	case string:
		return AppendString(dst, value), nil
	case int64:
		return strconv.AppendInt(dst, value, 10), nil
	case uint64:
		return strconv.AppendUint(dst, value, 10), nil
	case float64:
		return appendFloat(dst, value)
	case jsontext.Value:
		return append(dst, value...), nil
	case []any:
		dst = append(dst, '[')
		for i, element := range value {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst, err = Append(dst, element)
			if err != nil {
				return nil, err
			}
		}
		return append(dst, ']'), nil
	case map[string]any:
		names := make([]string, 0, 16)
		for name := range value {
			names = append(names, name)
		}
		slices.Sort(names)
		dst = append(dst, '{')
		for i, name := range names {
			if i > 0 {
				dst = append(dst, ',')
			}
			dst = append(AppendString(dst, name), ':')
			dst, err = Append(dst, value[name])
			if err != nil {
				return nil, err
			}
		}
		return append(dst, '}'), nil
	}
	return nil, fmt.Errorf("a %T has no JSON form", value)
}

// AppendString writes text as a JSON string, with U+FFFD for invalid UTF-8.
func AppendString(dst []byte, text string) []byte {
	for i := range len(text) {
		if !needsNoEscape[text[i]] {
			dst, _ = jsontext.AppendQuote(dst, text) // the error only reports that replacement
			return dst
		}
	}
	// Most texts need no escape, and the library's call costs more than they do.
	dst = append(dst, '"')
	dst = append(dst, text...)
	return append(dst, '"')
}

var needsNoEscape = func() (set [256]bool) {
	for c := ' '; c <= '~'; c++ {
		set[c] = c != '"' && c != '\\'
	}
	return set
}()

func appendFloat(dst []byte, value float64) ([]byte, error) {
	switch {
	case math.IsNaN(value) || math.IsInf(value, 0):
		return nil, errors.New("NaN and infinity have no JSON form")
	case value == 0:
		return append(dst, '0'), nil // -0 would read back as the integer 0
	}
	return jsontext.AppendFloat(dst, value, 64), nil
}

// At returns the value under a chain of member names, or nil.
func At(value any, names ...string) any {
	for _, name := range names {
		object, _ := value.(map[string]any)
		value = object[name]
	}
	return value
}

// StringAt returns the string under a chain of member names, or "".
func StringAt(value any, names ...string) string {
	text, _ := At(value, names...).(string)
	return text
}
