package scrub

import (
	"slices"
	"strings"

	"github.com/kollect/kollect/internal/recent"
)

// level says how surely a name holds a credential. The higher it is, the fewer
// values may stay.
type level uint8

const (
	// ordinary names hide nothing: "replicas".
	ordinary level = iota
	// suspect names hide what does not read as a name: "key", "tlsSecret".
	suspect
	// likely names hide all but plain words, numbers and URLs: "STRIPE_KEY".
	likely
	// named ones hide all but switches, modes, references, paths and durations:
	// "token".
	named
	// certain ones hide modes too, and count even in labels: "password".
	certain
	// closed ones hide everything: the user's own keys, and a Secret's data.
	closed
)

// meaning is what a name says about the value under it.
type meaning struct {
	// level applies to a string, and to the strings of a list.
	level level
	// inner applies to those members of an object whose own names say nothing.
	inner level
	// numeric is set where even a number may be the credential, as a PIN is.
	numeric bool
	// mayName is set where the value may be the name of a Secret: "secret".
	mayName bool
	// countable is set where a number is a count, however large: "tokens".
	countable bool
	// webhook is set where a URL's path may be the credential.
	webhook bool
	// describes is set for a name that tells about a credential, as
	// "passwordFile" does.
	describes bool
}

var closedMeaning = meaning{level: closed, inner: closed}

// meaningUnder returns the meaning of a member of an object.
func (s *Scrubber) meaningUnder(name string, parent meaning) meaning {
	if parent.inner == closed || name == "stringData" {
		return closedMeaning
	}
	own := s.meaningOf(name)
	if parent.inner == ordinary || own.level != ordinary || own.describes {
		return own
	}
	var split words
	split.read(name)
	last := split.word(split.count - 1)
	inherited := parent.inner
	switch {
	case describingWords[string(last)] || setupWords[string(last)]:
		return own
	case ownerWords[string(last)] && parent.level < certain:
		// "database" may hold its password under "credentials", or only its name.
		inherited--
	}
	return meaning{level: inherited, inner: inherited, webhook: own.webhook}
}

// meaningOf returns what a name says by itself.
func (s *Scrubber) meaningOf(name string) meaning {
	if len(s.extraKeys) > 0 {
		if own := s.extraMeaning(name); own.level != ordinary {
			return own
		}
	}
	if !hasStem(name) {
		return meaning{}
	}
	return recentNames.Of(name, readName)
}

var recentNames recent.Cache[meaning]

// readName weighs the words of a name that has a stem.
func readName(name string) meaning {
	if strings.HasPrefix(name, "checksum") || slices.Contains(referenceAnnotations, name) {
		return meaning{describes: true}
	}
	// The domain of a label or an annotation names a tool, not the value.
	if domain, rest, found := strings.Cut(name, "/"); found && strings.Contains(domain, ".") {
		name = rest
	}
	extension := name[strings.LastIndexByte(name, '.')+1:]
	isFile := len(extension) < len(name)
	if isFile && keyStoreExtensions[extension] {
		return meaning{level: named}
	}

	var split words
	split.read(name)
	own := split.meaning(strings.ContainsAny(name, "_."))
	own.webhook = split.has(webhookWords)
	if isFile && documentExtensions[extension] {
		// A file is searched for its credentials, and the rest of it stays.
		own.level = min(own.level, suspect)
	}
	return own
}

// extraMeaning matches the user's keys: as the ending of a name, or as whole
// words within it.
func (s *Scrubber) extraMeaning(name string) meaning {
	normal := normalize(name)
	for _, key := range s.extraKeys {
		if strings.HasSuffix(normal, key) {
			return closedMeaning
		}
		if !strings.Contains(normal, key) {
			continue
		}
		var split words
		split.read(name)
		for i := range split.count {
			if split.endsWith(i, key, true) && !split.anyAfter(i, describingWords) {
				return meaning{level: named, inner: named, numeric: true}
			}
		}
	}
	return meaning{}
}

var withoutSeparators = strings.NewReplacer("-", "", "_", "", ".", "")

func normalize(name string) string {
	return withoutSeparators.Replace(strings.ToLower(name))
}

// maxNameBytes is how much of the end of a name is read.
const maxNameBytes = 128

// words is a name in lower case, split at separators, digits and capitals. It
// has a fixed size so that reading a name allocates nothing.
type words struct {
	letters [maxNameBytes]byte
	// ends holds the offset in letters at which each word ends.
	ends  [maxNameBytes]uint8
	count int
}

func (w *words) read(name string) {
	name = name[max(0, len(name)-maxNameBytes):]
	length := 0
	for i := range len(name) {
		if !isLetter(name[i]) {
			continue
		}
		if startsWord(name, i) {
			w.count++
		}
		w.letters[length] = name[i] | 0x20
		length++
		w.ends[w.count-1] = uint8(length)
	}
}

func startsWord(name string, i int) bool {
	switch {
	case i == 0 || !isLetter(name[i-1]):
		return true
	case !isUpper(name[i]):
		return false
	case isLower(name[i-1]):
		return true
	}
	// "APIKey" has a word that starts at K, and "URLs" has none at L.
	rest := name[i+1:]
	return len(rest) > 1 && isLower(rest[0]) && isLower(rest[1])
}

func (w *words) start(i int) int {
	if i == 0 {
		return 0
	}
	return int(w.ends[i-1])
}

// word returns nothing for an index before the first.
func (w *words) word(i int) []byte {
	if i < 0 {
		return nil
	}
	return w.letters[w.start(i):w.ends[i]]
}

// endsWith reports whether the name, up to and with word i, ends with a text.
// If whole is set, the text must also begin where a word does.
func (w *words) endsWith(i int, text string, whole bool) bool {
	end := int(w.ends[i])
	start := end - len(text)
	if start < 0 || string(w.letters[start:end]) != text {
		return false
	}
	return !whole || start == 0 || slices.Contains(w.ends[:i], uint8(start))
}

func (w *words) has(set map[string]bool) bool { return w.anyAfter(-1, set) }

func (w *words) anyAfter(i int, set map[string]bool) bool {
	for i++; i < w.count; i++ {
		if set[string(w.word(i))] {
			return true
		}
	}
	return false
}

func (w *words) allAfter(i int, set map[string]bool) bool {
	for i++; i < w.count; i++ {
		if !set[string(w.word(i))] {
			return false
		}
	}
	return true
}

// meaning finds the last word that names a credential, and weighs the words
// around it. isSetting tells DB_KEY and db.key from an API's dbKey and db-key.
func (w *words) meaning(isSetting bool) meaning {
	for i := w.count - 1; i >= 0; i-- {
		found := w.termAt(i)
		if found == nil {
			continue
		}
		own := w.weighBefore(i, found, isSetting)
		if i < w.count-1 && !own.describes {
			own = w.weighAfter(i, found, own)
		}
		return own
	}
	return meaning{}
}

func (w *words) termAt(i int) *term {
	word := w.word(i)
	for _, candidate := range termsByLastLetter[word[len(word)-1]-'a'] {
		if w.endsWith(i, candidate.text, candidate.whole) && !innocentWords[string(word)] {
			return candidate
		}
	}
	return nil
}

// weighBefore returns the meaning that the name would have if it ended at word i.
func (w *words) weighBefore(i int, found *term, isSetting bool) meaning {
	own := meaning{level: found.level, inner: found.inner, numeric: found.numeric}
	// before is the word ahead of the term, or the first part of "tlssecret".
	before := w.word(i - 1)
	if word := w.word(i); len(word) > len(found.text) {
		before = word[:len(word)-len(found.text)]
	}
	weak := meaning{level: suspect}

	switch found.text {
	case "key", "keys":
		switch {
		case publicKeyWords[string(before)]:
			return meaning{describes: true}
		case string(before) == "secret" && i >= 2 && w.termAt(i-2) != nil && !isSetting:
			// passwordSecretKey names a key of the Secret that holds the password.
			return weak
		case secretKeyWords[string(before)]:
			own = meaning{level: certain, inner: named, numeric: true}
		case len(w.word(i)) > len(found.text):
			// "monkey" and "hotkey" are words of their own.
			return weak
		case isSetting && i > 0:
			own.level = likely
		}
	case "cookie", "auth":
		// These are the name of a cookie, and a mode of TLS.
		if w.endsWith(i, "sessioncookie", false) || w.endsWith(i, "clientauth", false) {
			return weak
		}
	case "secret", "secrets":
		own.mayName = true
		switch {
		case secretToolWords[string(before)]:
			return meaning{}
		case secretObjectWords[string(before)]:
			return weak
		case !isSetting && (string(before) == "auth" || string(before) == "token"):
			return weak
		}
	case "tokens":
		own.countable = true
	case "pass":
		if passingWords[string(before)] {
			return meaning{level: likely}
		}
	}
	if switchWords[string(before)] || w.has(existingWords) {
		return weak
	}
	return own
}

// weighAfter lowers the meaning of a term by the words that follow it.
func (w *words) weighAfter(i int, found *term, own meaning) meaning {
	next := w.word(i + 1)
	isID := string(next) == "id" && i+2 == w.count
	switch {
	case isID && (w.endsWith(i, "secret", false) || w.endsWith(i, "accesskey", false)):
		// Vault's secret ID is a password, and a cloud's is the name of a secret.
		return meaning{level: likely}
	case string(next) == "hash" && found.text == "secret":
		return meaning{describes: true}
	case found.text == "secret" && collectionWords[string(next)] && collectionWords[string(w.word(w.count-1))]:
		return meaning{level: suspect, inner: named}
	case w.allAfter(i, variantWords):
		return own
	case own.level >= named && string(w.word(w.count-1)) == "value":
		return meaning{level: likely}
	case own.level == certain && !describingWords[string(next)] && w.anyAfter(i, describingWords):
		// In PASSWORD_FOR_HOST the last word is not about the password.
		return meaning{level: suspect}
	case w.anyAfter(i, describingWords):
		return meaning{describes: true}
	case strings.HasPrefix(found.text, "conn"):
		// What follows ConnectionStrings is the name of one.
		return own
	case found.text == "pass" && i == 0:
		// This is the verb, as in pass-host-header.
		return meaning{level: suspect}
	case own.level == certain && w.anyAfter(i, setupWords):
		return meaning{level: likely}
	case own.level == certain:
		return meaning{level: named, inner: suspect}
	case own.inner == named && !w.anyAfter(i, ownerWords) && !w.anyAfter(i, setupWords):
		return meaning{level: likely}
	}
	return meaning{level: min(own.level, suspect)}
}

// stemSet has a bit for each run of three letters that is among the stems.
var stemSet = func() (set [1 << 15 / 8]uint8) {
	for _, stem := range stems {
		var run uint16
		for _, letter := range []byte(stem) {
			run = nextRun(run, letter)
		}
		set[run/8] |= 1 << (run % 8)
	}
	return set
}()

func nextRun(run uint16, letter byte) uint16 {
	return (run<<5 | uint16(letter&31)) & (1<<15 - 1)
}

// hasStem rules out, in one quick pass, most names and texts: those in which no
// word could name a credential.
func hasStem(text string) bool {
	var run uint16
	var previous byte
	for i := range len(text) {
		letter := text[i] | 0x20
		if !isLower(letter) {
			continue
		}
		run = nextRun(run, letter)
		if stemSet[run/8]&(1<<(run%8)) != 0 || previous == 'p' && letter == 'w' {
			return true
		}
		previous = letter
	}
	return false
}
