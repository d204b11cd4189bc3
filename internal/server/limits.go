package server

import (
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

// writePatience is how long a caller may leave an answer unread.
const writePatience = 2 * time.Minute

// Limiter bounds the requests that are served at once.
type Limiter chan struct{}

// NewLimiter returns a limiter for that many requests.
func NewLimiter(most int) Limiter { return make(Limiter, most) }

// Acquire takes a place, which release gives back. Past the limit it refuses at
// once, with status 429, since a queue would only make every answer late.
func (l Limiter) Acquire() (release func(), refused *Error) {
	select {
	case l <- struct{}{}:
		return func() { <-l }, nil
	default:
		return nil, Errorf(http.StatusTooManyRequests, "the server is answering %d requests, which is its limit: try again", cap(l))
	}
}

// PatientWriter gives up on a caller who stops reading, however long the whole
// answer may take.
type PatientWriter struct{ http.ResponseWriter }

func (w PatientWriter) Write(data []byte) (int, error) {
	if err := http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writePatience)); err != nil {
		return 0, err
	}
	return w.ResponseWriter.Write(data)
}

// Query returns the request's parameters. It refuses an unknown one, so that a
// typing mistake cannot widen an answer, and a repeated one unless that may repeat.
func Query(r *http.Request, known []string, repeatable ...string) (url.Values, error) {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return nil, Errorf(http.StatusBadRequest, "the query is not URL-encoded")
	}
	for _, name := range slices.Sorted(maps.Keys(query)) {
		if !slices.Contains(known, name) {
			return nil, Errorf(http.StatusBadRequest, "%.40q is not a parameter of this route: use %s", name, strings.Join(known, ", "))
		}
		if len(query[name]) > 1 && !slices.Contains(repeatable, name) {
			return nil, Errorf(http.StatusBadRequest, "%s is given twice", name)
		}
	}
	return query, nil
}
