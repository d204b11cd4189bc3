package login

import (
	"cmp"
	"context"
	"crypto/hkdf"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"
	"golang.org/x/oauth2"
)

const (
	callbackPath = "/auth/callback"
	// logoutPath ends a session, on POST.
	logoutPath = "/auth/logout"

	// sessionLife is also the longest that someone keeps the access of a group that they left.
	sessionLife     = time.Hour
	attemptLife     = 10 * time.Minute
	providerTimeout = 10 * time.Second
)

// ErrLoggedOut is what Handle returns once it has ended a session.
var ErrLoggedOut = errors.New("you have logged out")

// OIDCOptions say which provider vouches for callers, and how.
type OIDCOptions struct {
	Issuer, ClientID string
	// ClientSecret is empty for a public client.
	ClientSecret string
	// URL is the console's address as browsers see it.
	URL string
	// Scopes are asked for beside openid.
	Scopes []string
	// Audiences are accepted in bearer tokens beside the client's ID.
	Audiences   []string
	GroupsClaim string
	Access      *AccessFile
}

// OIDC lets in whoever an OpenID Connect provider vouches for. It checks each
// token's signature, issuer, audience and expiry itself.
type OIDC struct {
	options OIDCOptions
	host    string
	client  *http.Client
	oauth   oauth2.Config
	// logins checks the ID token that ends a login, and bearers a program's token.
	logins, bearers *oidc.IDTokenVerifier
	session         cookie
}

// person is what a session remembers.
type person struct {
	Name   string   `json:"name"`
	Groups []string `json:"groups"`
}

// attempt ties the provider's answer to the browser that was sent there.
type attempt struct {
	Nonce    string `json:"nonce"`
	Verifier string `json:"verifier"`
	Next     string `json:"next"`
}

// NewOIDC reads the provider's discovery document.
func NewOIDC(ctx context.Context, options OIDCOptions) (*OIDC, error) {
	public, err := secureURL("the console's URL", options.URL)
	if err != nil {
		return nil, err
	}
	if strings.Trim(public.Path, "/") != "" {
		return nil, errors.New("the console's URL must have no path: give the console a host name of its own")
	}
	if _, err := secureURL("the issuer", options.Issuer); err != nil {
		return nil, err
	}
	client := &http.Client{Timeout: providerTimeout}
	provider, err := oidc.NewProvider(oidc.ClientContext(ctx, client), options.Issuer)
	if err != nil {
		return nil, fmt.Errorf("reading the issuer's discovery document: %w", err)
	}
	// Replicas share the client's secret, and so each other's sessions. Without
	// a secret, a session ends with the process.
	key, err := hkdf.Key(sha256.New, []byte(cmp.Or(options.ClientSecret, rand.Text())), nil, "kollect session "+public.Host, sha256.Size)
	if err != nil {
		return nil, err
	}
	session := cookie{name: "kollect", key: key}
	if public.Scheme == "https" {
		// With this prefix a browser lets no neighbouring host set the cookie.
		session = cookie{name: "__Host-kollect", key: key, secure: true}
	}
	return &OIDC{
		options: options,
		host:    withoutDefaultPort(public.Host),
		client:  client,
		oauth: oauth2.Config{
			ClientID:     options.ClientID,
			ClientSecret: options.ClientSecret,
			Endpoint:     provider.Endpoint(),
			RedirectURL:  public.JoinPath(callbackPath).String(),
			Scopes:       append([]string{oidc.ScopeOpenID}, options.Scopes...),
		},
		logins:  provider.Verifier(&oidc.Config{ClientID: options.ClientID}),
		bearers: provider.Verifier(&oidc.Config{SkipClientIDCheck: true}),
		session: session,
	}, nil
}

// secureURL refuses an address to which a credential would travel in the clear.
func secureURL(what, text string) (*url.URL, error) {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Host == "" || parsed.User != nil {
		return nil, fmt.Errorf("%s must be like https://host", what)
	}
	if parsed.Scheme == "https" || parsed.Scheme == "http" && IsLoopback(parsed.Host) {
		return parsed, nil
	}
	return nil, fmt.Errorf("%s must begin with https://, since credentials are sent there", what)
}

func withoutDefaultPort(host string) string { return strings.TrimSuffix(strings.ToLower(host), ":443") }

// AcceptsHost takes only the host of the console's URL.
func (o *OIDC) AcceptsHost(host string) bool { return withoutDefaultPort(host) == o.host }

// Identify takes a JWT of the provider as a bearer token, or a session's cookie.
func (o *OIDC) Identify(w http.ResponseWriter, r *http.Request) (Caller, error) {
	var who person
	token, hasBearer := bearer(r)
	if hasBearer {
		var err error
		who, err = o.verifyBearer(r.Context(), token)
		if err != nil {
			return Caller{}, err
		}
	} else if !o.session.read(r, &who) {
		return Caller{}, ErrNoLogin
	}
	access, err := o.options.Access.For(who.Groups)
	if err != nil {
		if !hasBearer {
			// A session has only the groups that the file named at the login. Kept,
			// it would go on being refused after the file has let this person in.
			o.session.clear(w)
		}
		return Caller{}, err
	}
	return Caller{Name: who.Name, Access: access}, nil
}

func (o *OIDC) verifyBearer(ctx context.Context, text string) (person, error) {
	token, err := o.bearers.Verify(ctx, text)
	if _, expired := errors.AsType[*oidc.TokenExpiredError](err); expired {
		return person{}, fmt.Errorf("%w: the token has expired", ErrNoLogin)
	}
	if err != nil {
		// The library's message may quote the token.
		return person{}, fmt.Errorf("%w: the token is not one that the issuer signed", ErrNoLogin)
	}
	isOurs := func(audience string) bool {
		return audience == o.options.ClientID || slices.Contains(o.options.Audiences, audience)
	}
	if !slices.ContainsFunc(token.Audience, isOurs) {
		return person{}, fmt.Errorf("%w: the token is for another audience", ErrNoLogin)
	}
	return o.personOf(token)
}

func (o *OIDC) personOf(token *oidc.IDToken) (person, error) {
	var claims map[string]any
	if err := token.Claims(&claims); err != nil {
		return person{}, fmt.Errorf("%w: the token's claims cannot be read", ErrNoLogin)
	}
	email, _ := claims["email"].(string)
	username, _ := claims["preferred_username"].(string)
	who := person{Name: cmp.Or(email, username, token.Subject)}
	// Some providers write a single group as a string.
	groups, isList := claims[o.options.GroupsClaim].([]any)
	if !isList {
		groups = []any{claims[o.options.GroupsClaim]}
	}
	for _, group := range groups {
		if name, isText := group.(string); isText {
			who.Groups = append(who.Groups, name)
		}
	}
	return who, nil
}

// attemptCookie has a name for each attempt, so that two tabs can log in at once.
func (o *OIDC) attemptCookie(state string) cookie {
	named := o.session
	named.name += "-" + state
	return named
}

// Begin sends the browser to the provider, to come back to the page that it asked for.
func (o *OIDC) Begin(w http.ResponseWriter, r *http.Request) bool {
	state := rand.Text()
	begun := attempt{Nonce: rand.Text(), Verifier: oauth2.GenerateVerifier(), Next: localPath(r.URL.RequestURI())}
	o.attemptCookie(state).write(w, begun, attemptLife)
	http.Redirect(w, r, o.oauth.AuthCodeURL(state, oidc.Nonce(begun.Nonce), oauth2.S256ChallengeOption(begun.Verifier)), http.StatusFound)
	return true
}

// Handle takes the provider's answer, and a request to log out.
func (o *OIDC) Handle(w http.ResponseWriter, r *http.Request) (bool, error) {
	switch {
	case r.URL.Path == callbackPath:
		return true, o.finishLogin(w, r)
	case r.URL.Path == logoutPath && r.Method == http.MethodPost:
		o.session.clear(w)
		return true, ErrLoggedOut
	}
	return false, nil
}

func (o *OIDC) finishLogin(w http.ResponseWriter, r *http.Request) error {
	var begun attempt
	query := r.URL.Query()
	kept := o.attemptCookie(query.Get("state"))
	if !kept.read(r, &begun) {
		return fmt.Errorf("%w: this login was not begun in this browser, or took too long", ErrNoLogin)
	}
	kept.clear(w)
	if query.Has("error") {
		return fmt.Errorf("%w: the provider answered %.80q", ErrNoLogin, query.Get("error"))
	}
	ctx := oidc.ClientContext(r.Context(), o.client)
	tokens, err := o.oauth.Exchange(ctx, query.Get("code"), oauth2.VerifierOption(begun.Verifier))
	if err != nil {
		return fmt.Errorf("%w: the provider gave no token for this login; check the client's ID and secret", ErrNoLogin)
	}
	text, _ := tokens.Extra("id_token").(string)
	token, err := o.logins.Verify(ctx, text)
	if err != nil || token.Nonce != begun.Nonce {
		return fmt.Errorf("%w: the provider's ID token is not valid for this login", ErrNoLogin)
	}
	who, err := o.personOf(token)
	if err != nil {
		return err
	}
	// A cookie holds 4 KB, and some people are in hundreds of groups.
	who.Groups = o.options.Access.Named(who.Groups)
	o.session.write(w, who, sessionLife)
	http.Redirect(w, r, begun.Next, http.StatusSeeOther)
	return nil
}

// Advice is for a program, or for a person whose login failed.
func (o *OIDC) Advice() string {
	return "open the console again to log in, or send a JWT of the issuer as a bearer token"
}
