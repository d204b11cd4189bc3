// Package console is `kollect serve`: pages for people, with the API and the
// tools for agents behind the same login. It presents the answers of package
// store and works nothing out itself. All of a page's state is in its URL.
package console

import (
	"context"
	"embed"
	"errors"
	"log/slog"
	"net/http"
	"strings"

	"github.com/kollect/kollect/internal/server"
	"github.com/kollect/kollect/internal/server/agent"
	"github.com/kollect/kollect/internal/server/api"
	"github.com/kollect/kollect/internal/server/login"
	"github.com/kollect/kollect/internal/store"
)

//go:embed static templates
var assets embed.FS

// policy allows the console's own files and nothing else: no inline script or
// style, no other host, and no framing.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// screen is one page.
type screen struct {
	path, title, template string
	// parameters are those that it takes beside at.
	parameters []string
	// load asks the store, and returns what the template shows.
	load func(context.Context, *store.Snapshot, *page) (any, error)
	// unlisted screens are reached only by links.
	unlisted bool
}

func screens() []screen {
	return []screen{
		{path: "/", title: "Fleet", template: "fleet", parameters: []string{"cluster", "since"}, load: loadFleet},
		{path: "/search", title: "Search", template: "search", parameters: searchParameters, load: loadSearch},
		{path: "/changes", title: "Changes", template: "changes", parameters: changesParameters, load: loadChanges},
		{path: "/images", title: "Images", template: "images", parameters: imagesParameters, load: loadImages},
		{path: "/compare", title: "Compare", template: "compare", parameters: compareParameters, load: loadCompare},
		{path: "/reports", title: "Reports", template: "reports", parameters: reportsParameters, load: loadReports},
		{path: "/resource", title: "Resource", template: "resource", parameters: []string{"cluster", "id", "cursor"}, load: loadResource, unlisted: true},
	}
}

// Options say what to serve, and to whom.
type Options struct {
	Service *api.Service
	Gate    login.Gate
	// Sample labels every page as made-up data.
	Sample bool
	Log    *slog.Logger
}

type console struct {
	Options
	// private has every route that needs a login.
	private *http.ServeMux
}

// New returns the handler of every route.
func New(options Options) http.Handler {
	c := &console{Options: options, private: http.NewServeMux()}
	for _, each := range screens() {
		c.private.HandleFunc("GET "+patternOf(each.path), c.show(each))
	}
	c.private.HandleFunc("GET /search.csv", c.downloadSearch)
	c.private.Handle("/api/", api.Handler(c.Service, c.Log))
	c.private.Handle("/mcp", agent.Handler(c.Service, c.Log))
	c.private.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodGet && r.Method != http.MethodHead {
			c.refuse(w, r, server.Errorf(http.StatusMethodNotAllowed, "the console only reads"))
			return
		}
		c.refuse(w, r, server.Errorf(http.StatusNotFound, "there is no page at this address"))
	})
	return http.NewCrossOriginProtection().Handler(c)
}

// patternOf keeps the pattern of the first page from matching every path.
func patternOf(path string) string {
	if path == "/" {
		return "/{$}"
	}
	return path
}

// ServeHTTP checks the host and the login, in that order, before any route.
func (c *console) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("Content-Security-Policy", policy)
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Referrer-Policy", "same-origin")
	header.Set("Cache-Control", "no-store")
	if !c.Gate.AcceptsHost(r.Host) {
		server.Errorf(http.StatusForbidden, "the console is not served under this host name").Write(w)
		return
	}
	// The page that asks for a login needs the style sheet too.
	if strings.HasPrefix(r.URL.Path, "/static/") {
		serveStatic(w, r)
		return
	}
	handled, err := c.Gate.Handle(w, r)
	if handled {
		if err != nil {
			c.refuseLogin(w, r, err)
		}
		return
	}
	caller, err := c.Gate.Identify(w, r)
	if errors.Is(err, login.ErrNoLogin) && isBrowsing(r) && c.Gate.Begin(w, r) {
		return
	}
	if err != nil {
		c.refuseLogin(w, r, err)
		return
	}
	c.private.ServeHTTP(w, r.WithContext(login.WithCaller(r.Context(), caller)))
}

func (c *console) refuseLogin(w http.ResponseWriter, r *http.Request, cause error) {
	switch {
	case errors.Is(cause, login.ErrLoggedOut):
		c.render(w, r, http.StatusOK, "error", c.newPage(r, "Logged out").with(trouble{Advice: "Your session with the console has ended."}))
	case errors.Is(cause, login.ErrNoAccess):
		c.refuse(w, r, server.Errorf(http.StatusForbidden, "%v", cause))
	default:
		c.refuse(w, r, server.Errorf(http.StatusUnauthorized, "%v: %s", cause, c.Gate.Advice()))
	}
}

// isBrowsing is true if a person has opened the address, and false for a program or a script.
func isBrowsing(r *http.Request) bool {
	return !isForPrograms(r) && strings.Contains(r.Header.Get("Accept"), "text/html") && r.Header.Get("Authorization") == ""
}

func isForPrograms(r *http.Request) bool {
	return strings.HasPrefix(r.URL.Path, "/api/") || r.URL.Path == "/mcp"
}
