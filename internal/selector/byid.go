package selector

import (
	"regexp"
	"strings"
)

func parseIDGlob(source span) (term, error) {
	// Salt also matches a glob against the full name, which begins with
	// "kubernetes:". That is not done here, or `*net*` would select everything.
	source = source.withoutTypePrefix()
	if isLiteral(source.text()) {
		return exactIDs(source)
	}
	var kindPrefix string
	if kindName, _, found := strings.Cut(source.text(), ":"); found && isLiteral(kindName) {
		kind, err := ParseKind(kindName)
		if err != nil {
			return term{}, source.errorf("%v", err)
		}
		kindPrefix, source = kind.Name+":", source.from(len(kindName)+1)
	}
	pattern, err := compileGlob(source, matchCase)
	if err != nil {
		return term{}, err
	}
	glob := source.text()
	return term{
		match: func(id string, _ map[string]any) bool {
			rest, found := strings.CutPrefix(id, kindPrefix)
			return found && (glob == "*" || pattern.MatchString(rest))
		},
		bounds: boundsOfPrefix(kindPrefix + glob[:strings.IndexAny(glob, globCharacters)]),
	}, nil
}

// parseIDList reads IDs between commas or, if there is a line break, one ID on
// each line, as `get -o name` prints them. A line is taken to its end because a
// Role may be named `x,node:a`. Space around an ID is an editor's, and is dropped.
func parseIDList(source span) (term, error) {
	separator := ","
	if strings.Contains(source.text(), "\n") {
		separator = "\n"
	}
	var ids []span
	start := source.start
	for item := range strings.SplitSeq(source.text(), separator) {
		if id := strings.TrimSpace(item); id != "" {
			at := start + strings.Index(item, id)
			ids = append(ids, span{source.whole, at, at + len(id)})
		}
		start += len(item) + 1
	}
	if len(ids) == 0 {
		return term{}, source.errorf("the list holds no ID")
	}
	return exactIDs(ids...)
}

func exactIDs(ids ...span) (term, error) {
	chosen := map[string]bool{}
	exact := term{match: func(id string, _ map[string]any) bool { return chosen[id] }}
	for _, id := range ids {
		ref, err := parse(id.text())
		if err != nil {
			return term{}, id.errorf("%v", err)
		}
		chosen[ref.String()] = true
		exact.bounds = append(exact.bounds, ref)
	}
	return exact, nil
}

func parseIDRegexp(source span) (term, error) {
	pattern, err := compileRegexp(source, matchCase)
	if err != nil {
		return term{}, err
	}
	// An anchored expression reports no prefix unless it is a simple one.
	unanchored, err := regexp.Compile(strings.TrimPrefix(source.text(), "^"))
	var prefix string
	if err == nil {
		prefix, _ = unanchored.LiteralPrefix()
	}
	namesType := strings.Contains(source.text(), typePrefix)
	return term{
		match: func(id string, _ map[string]any) bool {
			return pattern.MatchString(id) || namesType && pattern.MatchString(typePrefix+id)
		},
		bounds: boundsOfPrefix(prefix),
	}, nil
}

// parseType reads Salt's TYPE or TYPE:ID.
func parseType(source span) (term, error) {
	switch {
	case source.text() == Type:
		return term{match: func(string, map[string]any) bool { return true }, bounds: unbounded()}, nil
	case strings.HasPrefix(source.text(), typePrefix):
		return parseIDGlob(source)
	}
	return term{}, source.errorf("the only type is `%s`; for a kind write G@kind:KIND", Type)
}
