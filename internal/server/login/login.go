// Package login decides who is asking the console, and what they may see.
//
// There are two gates. Token is for one person on loopback, who sees
// everything. OIDC is for a shared server, where an access file says what each
// group sees.
package login

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"strings"

	"github.com/kollect/kollect/internal/store"
)

// Caller is someone who has logged in.
type Caller struct {
	// Name is empty for the holder of the token.
	Name string
	// Access is nil for someone who sees everything.
	Access *store.Access
}

type callerKey struct{}

// WithCaller returns the context of a request that this caller made.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// CallerOf returns who made a request, and false if nobody has logged in.
func CallerOf(ctx context.Context) (Caller, bool) {
	caller, loggedIn := ctx.Value(callerKey{}).(Caller)
	return caller, loggedIn
}

var (
	// ErrNoLogin means that the request has no credential, or one that is not valid.
	ErrNoLogin = errors.New("the request has no valid credential")
	// ErrNoAccess means that the caller is known, and is granted nothing.
	ErrNoAccess = errors.New("none of your groups is given access to a cluster")
)

// Gate is a way to log in.
type Gate interface {
	// Identify returns who made the request, or an error that wraps ErrNoLogin
	// or ErrNoAccess. It may set a cookie, and writes nothing else.
	Identify(http.ResponseWriter, *http.Request) (Caller, error)
	// AcceptsHost reports whether the console is meant to be reached under this
	// Host header. Any other name may be a foreign site that resolves to us.
	AcceptsHost(host string) bool
	// Handle answers a request that is a step of logging in or out, and reports
	// whether this was one. If it returns an error it has written nothing.
	Handle(http.ResponseWriter, *http.Request) (handled bool, err error)
	// Begin sends a browser to log in, and reports whether there is a place to
	// send it to.
	Begin(http.ResponseWriter, *http.Request) bool
	// Advice tells someone without a login how to get one.
	Advice() string
}

// IsLoopback reports whether a host, with or without a port, can only be this machine.
func IsLoopback(host string) bool {
	if name, _, err := net.SplitHostPort(host); err == nil {
		host = name
	}
	address, err := netip.ParseAddr(strings.Trim(host, "[]"))
	if err != nil {
		return strings.EqualFold(host, "localhost")
	}
	return address.IsLoopback()
}

// bearer returns the token of the Authorization header, and whether there is such a header.
func bearer(r *http.Request) (token string, present bool) {
	header := r.Header.Get("Authorization")
	scheme, token, _ := strings.Cut(header, " ")
	if !strings.EqualFold(scheme, "Bearer") {
		token = ""
	}
	return strings.TrimSpace(token), header != ""
}

// localPath keeps a redirect on this server. A browser reads "//host" and
// "/\host" as another one.
func localPath(uri string) string {
	return "/" + strings.TrimLeft(uri, `/\`)
}
