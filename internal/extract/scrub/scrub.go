// Package scrub hides credentials in Kubernetes objects. It knows them in three
// ways:
//
//   - By structure: a Secret's data and annotations, wherever the Secret stands,
//     and the copies that tools keep of an applied object (secret.go).
//   - By name: the words of a key, a variable or a flag say how likely it is to
//     hold a credential (names.go), and that decides how harmless its value must
//     look to stay (values.go).
//   - By form: keys, tokens and URLs are known under any name, and every string
//     is searched for settings and command lines (text.go).
//
// Scrubbing takes time in proportion to the size of its input.
package scrub

import (
	"maps"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
)

// Redacted stands in for a hidden value.
const Redacted = "[redacted]"

// Scrubber is safe for concurrent use. It never changes what it is given: a
// result shares every part that needed no change.
type Scrubber struct {
	// extraKeys are the user's own names for credentials, normalized.
	extraKeys []string
}

// New returns a scrubber that also hides whatever is kept under extraKeys.
func New(extraKeys ...string) *Scrubber {
	s := &Scrubber{}
	for _, key := range extraKeys {
		if normal := normalize(key); normal != "" {
			s.extraKeys = append(s.extraKeys, normal)
		}
	}
	return s
}

// Resource returns a Kubernetes object without its credentials. The kind is
// given apart, because an object that was decoded in part may not name it.
func (s *Scrubber) Resource(kind schema.GroupKind, obj map[string]any) map[string]any {
	return s.Within(fieldmask.Whole, kind, obj, nil)
}

// Within is Resource for a caller that reads only what a widened mask keeps.
// The rest is dropped instead of being scrubbed. The result may use the scratch.
func (s *Scrubber) Within(mask *fieldmask.Mask, kind schema.GroupKind, obj map[string]any, scratch *object.Scratch) map[string]any {
	if kind == secretKind {
		obj = closeSecret(obj)
	}
	clean, _ := s.members(obj, place{read: mask, scratch: scratch})
	return clean
}

// Object returns any other JSON object, such as Helm values, without its
// credentials.
func (s *Scrubber) Object(object map[string]any) map[string]any {
	clean, _ := s.object(object, place{})
	return clean
}

// place is where a value stands in an object.
type place struct {
	// key is the name of the member that holds the value, or the list it is in.
	key    string
	inList bool
	// read is what is read of the value. Here nil means all of it.
	read    *fieldmask.Mask
	scratch *object.Scratch
	meaning
}

func (s *Scrubber) value(value any, at place) (_ any, changed bool) {
	switch typed := value.(type) {
	case map[string]any:
		return s.object(typed, at)
	case []any:
		if clean, changed := s.list(typed, at, commandLine{}); changed {
			return clean, true
		}
	case string:
		if clean := s.scalar(typed, at.meaning); clean != typed {
			return clean, true
		}
	case int64:
		if at.hidesNumber(float64(typed)) {
			return Redacted, true
		}
	case float64:
		if at.hidesNumber(typed) {
			return Redacted, true
		}
	}
	return value, false
}

// scalar scrubs a string by the meaning of its name, and then by its content.
func (s *Scrubber) scalar(text string, name meaning) string {
	start, found := name.credentialIn(text)
	if found {
		return text[:start] + Redacted
	}
	if name.webhook {
		text = hideWebhookPath(text)
	}
	return s.Text(text)
}

func (s *Scrubber) object(object map[string]any, at place) (_ map[string]any, changed bool) {
	if !isWrappedSecret(object) {
		return s.members(object, at)
	}
	clean, _ := s.members(closeSecret(object), at)
	return clean, true
}

func (s *Scrubber) members(object map[string]any, at place) (_ map[string]any, changed bool) {
	if at.read != nil && !at.read.IsWhole() {
		return s.readMembers(object, at), true
	}
	clean := object
	for name, member := range object {
		isDropped := isAppliedCopy(name, member)
		if !isDropped {
			var differs bool
			member, differs = s.member(object, name, member, at, nil)
			if !differs {
				continue
			}
		}
		if !changed {
			clean, changed = maps.Clone(object), true
		}
		if isDropped {
			delete(clean, name)
		} else {
			clean[name] = member
		}
	}
	return clean, changed
}

// readMembers returns only the members that are read.
func (s *Scrubber) readMembers(object map[string]any, at place) map[string]any {
	clean := at.scratch.Map()
	for name, member := range object {
		read := at.read.Member(name)
		if read != nil && !isAppliedCopy(name, member) {
			clean[name], _ = s.member(object, name, member, at, read)
		}
	}
	return clean
}

func (s *Scrubber) member(object map[string]any, name string, member any, parent place, read *fieldmask.Mask) (_ any, changed bool) {
	if isHelmRelease(name, member) {
		return Redacted, true
	}
	at := place{key: name, read: read, scratch: parent.scratch, meaning: s.meaningIn(object, name, parent)}
	arguments, isList := member.([]any)
	if name != "args" || !isList {
		return s.value(member, at)
	}
	// A container's args continue its command.
	var line commandLine
	command, _ := object["command"].([]any)
	for _, word := range command {
		text, _ := word.(string)
		line.next(text)
	}
	if clean, changed := s.list(arguments, at, line); changed {
		return clean, true
	}
	return member, false
}

// list reads the strings of any list as the words of a command line, of which
// line is the part that came before.
func (s *Scrubber) list(list []any, at place, line commandLine) (_ []any, changed bool) {
	at.inList = true
	at.read = at.read.Element()
	clean := list
	for i, element := range list {
		var differs bool
		if word, isText := element.(string); isText {
			if scrubbed := s.argument(word, at.meaning, &line); scrubbed != word {
				element, differs = scrubbed, true
			}
		} else {
			line.previous = ""
			element, differs = s.value(element, at)
		}
		if !differs {
			continue
		}
		if !changed {
			clean, changed = append(at.scratch.List(len(list)), list...), true
		}
		clean[i] = element
	}
	return clean, changed
}

func (s *Scrubber) argument(word string, name meaning, line *commandLine) string {
	if isLoneFlag(line.previous) && !looksLikeFlag(word) {
		if flag := s.meaningOf(line.previous); flag.level > name.level || flag.webhook {
			name = flag
		}
	}
	start, found := line.next(word)
	if found && name.level != closed {
		return word[:start] + Redacted
	}
	return s.scalar(word, name)
}

// valueNames lists, for each member that holds the value of a pair, the members
// that may hold the pair's name.
func valueNames(member string) []string {
	switch member {
	case "value":
		return namesOfValue
	case "values", "default", "defaultValue", "stringValue":
		return namesOfValue[:1]
	case "Value", "ParameterValue", "parameterValue":
		return namesOfParameter
	}
	return nil
}

var (
	// namesOfValue are those of a variable or a header, of a map's entry, and of
	// a JSON patch.
	namesOfValue = []string{"name", "key", "path"}
	// namesOfParameter are those that the clouds' own APIs use.
	namesOfParameter = []string{"Name", "Key", "ParameterKey", "parameterKey"}
)

// meaningIn returns the meaning of one member of an object.
func (s *Scrubber) meaningIn(object map[string]any, name string, parent place) meaning {
	if isStructural(object, name, parent) {
		return meaning{}
	}
	own := s.meaningUnder(name, parent.meaning)
	for _, sibling := range valueNames(name) {
		label, _ := object[sibling].(string)
		if paired := s.meaningOf(label); paired.level > own.level || paired.webhook {
			own = paired
		}
	}
	if own.level <= suspect || own.level >= certain {
		return own
	}
	namesSecret := name == "secret" && secretObjectWords[parent.key]
	if namesSecret || holdsLabels(parent.key) {
		own.level = suspect
	}
	return own
}

// isStructural reports whether a member is one with which an API points at a
// Secret, a key or a node, whatever the names around it say.
func isStructural(object map[string]any, name string, parent place) bool {
	switch name {
	case "secretName":
		return true
	case "name", "namespace", "key":
		switch parent.key {
		case "matchExpressions", "tolerations", "taints", "items":
			return parent.inner != closed
		}
		return strings.HasSuffix(parent.key, "Ref") || strings.HasSuffix(parent.key, "Refs")
	case "value":
		return parent.inner != closed && (parent.key == "tolerations" || parent.key == "taints")
	case "secretKey":
		// Beside a Secret's name, and in an ExternalSecret's data, this is one of
		// the Secret's keys.
		return parent.inner != closed && (object["secretName"] != nil || parent.key == "data" && parent.inList)
	}
	return false
}

func holdsLabels(key string) bool {
	return key == "labels" || key == "selector" || strings.HasSuffix(key, "Labels") || strings.HasSuffix(key, "Selector")
}
