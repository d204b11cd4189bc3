package server

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
)

// Error is an answer other than success, in words that the caller may see.
type Error struct {
	Status  int    `json:"status"`
	Code    string `json:"code"`
	Message string `json:"message"`
}

var codes = map[int]string{
	http.StatusBadRequest:         "invalid_input",
	http.StatusUnauthorized:       "unauthorized",
	http.StatusForbidden:          "forbidden",
	http.StatusNotFound:           "not_found",
	http.StatusMethodNotAllowed:   "method_not_allowed",
	http.StatusTooManyRequests:    "too_many_requests",
	http.StatusServiceUnavailable: "unavailable",
	http.StatusGatewayTimeout:     "timeout",
}

// Errorf returns an Error with the usual code of its status.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Code: codes[status], Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string { return e.Message }

// ErrorFor returns what the caller may be told of err. Any error but an Error
// may name the server's own affairs, so its text goes only to the log.
func ErrorFor(r *http.Request, err error, log *slog.Logger) *Error {
	if known, found := errors.AsType[*Error](err); found {
		return known
	}
	// A caller who has gone is no trouble of the server's.
	if r.Context().Err() == nil {
		log.Error("cannot answer a request", "route", r.Pattern, "error", err)
	}
	return Errorf(http.StatusServiceUnavailable, "the server cannot answer now, and its log says why: try again")
}

// JSON returns the body of the answer, on one line.
func (e *Error) JSON() []byte {
	body, _ := json.Marshal(map[string]*Error{"error": e}) // Plain data always encodes.
	return body
}

// Write sends the error as JSON, with the headers that its status calls for.
func (e *Error) Write(w http.ResponseWriter) {
	switch e.Status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodGet)
	case http.StatusTooManyRequests:
		w.Header().Set("Retry-After", "1")
	case http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
		// A new connection lets a Service pick another replica.
		w.Header().Set("Connection", "close")
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(e.Status)
	_, _ = w.Write(append(e.JSON(), '\n')) // An error means that the caller has gone.
}
