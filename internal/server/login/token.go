package login

import (
	"crypto/hmac"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"time"
)

const (
	shortestToken = 16
	// tokenSessionLife lets a bookmark work for as long as the token stays the same.
	tokenSessionLife = 30 * 24 * time.Hour
)

// Token lets in whoever has one secret.
type Token struct {
	secret  string
	session cookie
}

// NewToken returns a gate for a server on that port. An empty secret asks for a random one.
func NewToken(secret string, port int) (*Token, error) {
	if secret == "" {
		secret = rand.Text()
	}
	for _, c := range secret {
		if c <= ' ' || c > '~' {
			return nil, errors.New("the token may hold only visible ASCII characters, so that it fits into a header")
		}
	}
	// A browser keeps cookies by host and not by port, so two consoles need two names.
	return &Token{secret, cookie{name: fmt.Sprintf("kollect-%d", port), key: []byte(secret)}}, nil
}

// Secret is the token, for the link that is printed.
func (t *Token) Secret() string { return t.secret }

// IsWeak reports whether another user of this machine could guess the token.
func (t *Token) IsWeak() bool { return len(t.secret) < shortestToken }

func (t *Token) matches(given string) bool { return hmac.Equal([]byte(given), []byte(t.secret)) }

// Identify takes the token as a bearer token, or the cookie that the link set.
func (t *Token) Identify(_ http.ResponseWriter, r *http.Request) (Caller, error) {
	given, present := bearer(r)
	if present && t.matches(given) || !present && t.session.read(r, &struct{}{}) {
		return Caller{}, nil
	}
	return Caller{}, ErrNoLogin
}

// AcceptsHost takes any port, since the console may be reached through a forwarded one.
func (t *Token) AcceptsHost(host string) bool { return IsLoopback(host) }

// Handle swaps the token of a link for a cookie, so that the address which
// someone copies from the browser holds no secret.
func (t *Token) Handle(w http.ResponseWriter, r *http.Request) (bool, error) {
	query := r.URL.Query()
	if !query.Has("token") {
		return false, nil
	}
	if !t.matches(query.Get("token")) {
		return true, ErrNoLogin
	}
	t.session.write(w, struct{}{}, tokenSessionLife)
	query.Del("token")
	next := *r.URL
	next.RawQuery = query.Encode()
	http.Redirect(w, r, localPath(next.RequestURI()), http.StatusSeeOther)
	return true, nil
}

// Begin has nowhere to send a browser: the link is on the server's terminal.
func (t *Token) Begin(http.ResponseWriter, *http.Request) bool { return false }

// Advice points to the link.
func (t *Token) Advice() string {
	return "open the link that `kollect serve` printed, or send its token as a bearer token"
}
