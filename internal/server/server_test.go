package server_test

import (
	"bytes"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/server"
)

func get(handler http.Handler) *httptest.ResponseRecorder {
	answer := httptest.NewRecorder()
	handler.ServeHTTP(answer, httptest.NewRequest(http.MethodGet, "/", nil))
	return answer
}

func TestARequestPastTheLimitIsRefusedAtOnce(t *testing.T) {
	limiter := server.NewLimiter(1)
	release, refused := limiter.Acquire()
	if refused != nil {
		t.Fatalf("the first request: %v", refused)
	}
	if _, refused := limiter.Acquire(); refused == nil || refused.Code != "too_many_requests" {
		t.Errorf("beside another request: %v", refused)
	}
	release()
	if _, refused := limiter.Acquire(); refused != nil {
		t.Errorf("after it: %v", refused)
	}
}

func TestTheServersOwnTroubleGoesOnlyToItsLog(t *testing.T) {
	var log bytes.Buffer
	answer := get(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		server.ErrorFor(r, errors.New("db.internal is down"), slog.New(slog.NewTextHandler(&log, nil))).Write(w)
	}))
	if answer.Code != http.StatusServiceUnavailable || strings.Contains(answer.Body.String(), "db.internal") || !strings.Contains(log.String(), "db.internal") {
		t.Errorf("got %d %s, and logged %s", answer.Code, answer.Body, &log)
	}
}

func TestQueryRefusesWhatCouldWidenAnAnswer(t *testing.T) {
	for query, want := range map[string]string{
		"kind=a&cluster=a&cluster=b": "",
		"knid=a":                     `"knid" is not a parameter`,
		"kind=a&kind=b":              "kind is given twice",
		"kind=%zz":                   "not URL-encoded",
	} {
		t.Run(query, func(t *testing.T) {
			_, err := server.Query(httptest.NewRequest(http.MethodGet, "/?"+query, nil), []string{"kind", "cluster"}, "cluster")
			if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}
