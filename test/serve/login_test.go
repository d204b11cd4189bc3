package serve_test

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/browsertest"
	"github.com/kollect/kollect/internal/testenv/oidctest"
)

var everyRoute = []string{
	"/", "/search", "/search.csv", "/changes", "/images", "/compare", "/reports", "/resource?id=node:a", "/mcp", "/nowhere",
	"/api/v1/clusters", "/api/v1/items", "/api/v1/reports/admins", "/api/v1/openapi.json",
}

func TestWithoutTheTokenEveryRouteIsRefused(t *testing.T) {
	t.Parallel()
	c := demo(t)
	cookie, _, _ := strings.Cut(c.as("").get(t, "/?token="+c.token).want(t, http.StatusSeeOther).header.Get("Set-Cookie"), ";")
	c.as("").get(t, "/", "Cookie", cookie).want(t, http.StatusOK, "prod-eu")

	for _, route := range everyRoute {
		t.Run(route, func(t *testing.T) {
			c.as("").get(t, route).want(t, http.StatusUnauthorized, "open the link", "NOT prod-eu")
			c.as("wrong").get(t, route).want(t, http.StatusUnauthorized, "NOT prod-eu")
			c.as("").get(t, route, "Cookie", cookie+"A").want(t, http.StatusUnauthorized, "NOT prod-eu")
			c.get(t, route, "Host", "rebound.example.com").want(t, http.StatusForbidden, "host name", "NOT prod-eu")
		})
	}
	c.as("").get(t, "/?token=wrong").want(t, http.StatusUnauthorized)
	if next := c.get(t, "//example.com/?token="+c.token).header.Get("Location"); strings.HasPrefix(next, "//") {
		t.Errorf("the link leads to another host: %s", next)
	}
	testenv.WantPhrases(t, c.get(t, "/").header.Get("Content-Security-Policy"), "default-src 'none'", "NOT unsafe")
}

func TestAChosenTokenWorksAndIsNotPrinted(t *testing.T) {
	t.Parallel()
	const token = "a-token-that-the-user-chose"
	c := serve(t, testenv.NewUser(t, "KOLLECT_SERVE_TOKEN="+token))
	c.as(token).get(t, "/").want(t, http.StatusNotFound, "kollect collect")
	testenv.WantPhrases(t, c.Stdout.String()+c.Stderr.String(), "NOT "+token)
}

func TestASetUpThatWouldExposeTheStoreIsRefused(t *testing.T) {
	t.Parallel()
	login := func(url, issuer, access string) []string {
		return []string{"--url", url, "--oidc-issuer", issuer, "--oidc-client-id", "c", "--access", access}
	}
	const loopback = "http://127.0.0.1:1"
	for name, test := range map[string]struct {
		args []string
		want string
	}{
		"any address, with no login": {[]string{"--listen", ":0"}, "needs a login"},
		"a login with no access":     {[]string{"--oidc-issuer", loopback}, "access"},
		"a URL in the clear":         {login("http://kollect.invalid", loopback, "access.yaml"), "https://"},
		"an issuer in the clear":     {login(loopback, "http://login.invalid", "access.yaml"), "https://"},
		"a rule with no namespaces":  {login(loopback, loopback, "vague.yaml"), "vague.yaml:2"},
		"an empty access file":       {login(loopback, loopback, "empty.yaml"), "grants nothing"},
	} {
		t.Run(name, func(t *testing.T) {
			user := testenv.NewUser(t)
			user.Write("access.yaml", accessFile)
			user.Write("vague.yaml", "access:\n- {groups: [a], clusters: ['*']}")
			user.Write("empty.yaml", "")
			refused := user.Run(2, append([]string{"serve", "--listen", "127.0.0.1:0"}, test.args...)...)
			testenv.WantPhrases(t, refused.Stderr, test.want)
		})
	}
}

// withLogin serves two namespaces of one cluster behind a real provider.
func withLogin(t *testing.T) (console, *oidctest.Provider, *testenv.User) {
	user, address := testenv.NewUser(t), testenv.FreeAddress(t)
	user.Pipe(deployment("shop", "cart", "cart:1")+deployment("payments", "ledger", "ledger:1"), 0, "collect", "--from", "-", "--cluster", "prod-eu")
	provider := oidctest.Start(t, "http://"+address+"/auth/callback")
	return serveWithLogin(t, user, provider, address), provider, user
}

func TestAPersonLogsInAndSeesTheirNamespaces(t *testing.T) {
	t.Parallel()
	c, provider, _ := withLogin(t)
	logIn := func(name string) *browsertest.Browser {
		browser := browsertest.Start(t)
		browser.Open(c.url + "/search?kind=deployment")
		testenv.WantPhrases(t, browser.URL(), provider.Issuer)
		browsertest.Run(browser, chromedp.SendKeys(chromedp.CSS("#username"), name))
		browser.Enter("#password", oidctest.Password)
		return browser
	}

	member := logIn("retail")
	testenv.Checks{T: t}.Equal("the page after the login", member.URL(), c.url+"/search?kind=deployment")
	testenv.WantPhrases(t, member.Text("body"), "retail", "cart:1", "1 object", "NOT ledger", "NOT payments")
	member.Follow(`//button[.="Log out"]`)
	member.Open(c.url + "/")
	testenv.WantPhrases(t, member.URL(), provider.Issuer)

	stranger := logIn("stranger")
	testenv.WantPhrases(t, stranger.Text("body"), "You have no access", "NOT prod-eu")
	// They log in anew, so that a group which the file has gained meanwhile counts.
	stranger.Open(c.url + "/")
	testenv.WantPhrases(t, stranger.URL(), provider.Issuer)
}

func TestOnlyAGoodCredentialIsLetIn(t *testing.T) {
	t.Parallel()
	c, provider, user := withLogin(t)
	with := func(claim string, value any) string {
		claims := provider.Claims("platform")
		claims[claim] = value
		return provider.Sign(t, claims)
	}
	good := provider.Sign(t, provider.Claims("platform"))
	parts := strings.Split(good, ".")
	encode := func(text string) string { return base64.RawURLEncoding.EncodeToString([]byte(text)) }
	session := encode(`{"expires":"2999-01-01T00:00:00Z","value":{"name":"x","groups":["platform"]}}`)

	for name, test := range map[string]struct {
		token   string
		headers []string
		status  int
		phrase  string
	}{
		"a good token":        {token: good, status: 200, phrase: "ledger"},
		"one group as text":   {token: with("groups", "platform"), status: 200, phrase: "ledger"},
		"no token":            {status: 401, phrase: "bearer token"},
		"a wrong audience":    {token: with("aud", "another-app"), status: 401, phrase: "another audience"},
		"an expired token":    {token: with("exp", time.Now().Add(-time.Hour).Unix()), status: 401, phrase: "expired"},
		"another issuer":      {token: with("iss", "https://login.invalid"), status: 401, phrase: "issuer"},
		"another's signature": {token: oidctest.Start(t).Sign(t, provider.Claims("platform")), status: 401, phrase: "signed"},
		"no signature":        {token: encode(`{"alg":"none"}`) + "." + parts[1] + ".", status: 401, phrase: "signed"},
		"a group not listed":  {token: with("groups", []string{"Platform"}), status: 403, phrase: "none of your groups"},
		"no group":            {token: with("groups", nil), status: 403, phrase: "none of your groups"},
		"a forged cookie":     {headers: []string{"Cookie", "kollect=" + session + "." + encode("a signature")}, status: 401, phrase: "NOT ledger"},
		"a cookie, unsigned":  {headers: []string{"Cookie", "kollect=" + session}, status: 401, phrase: "NOT ledger"},
		"a foreign Host":      {token: good, headers: []string{"Host", "rebound.example.com"}, status: 403, phrase: "host name"},
	} {
		t.Run(name, func(t *testing.T) {
			c.as(test.token).get(t, "/api/v1/items", test.headers...).want(t, test.status, test.phrase)
		})
	}
	c.get(t, "/auth/callback?state=chosen&code=stolen").want(t, http.StatusUnauthorized, "not begun in this browser")

	// An edit that breaks the file may have been meant to take access away.
	user.Write("access.yaml", "access: [")
	testenv.Eventually(t, "everyone to be denied", func() error {
		if answer := c.as(good).get(t, "/api/v1/items"); answer.status != http.StatusForbidden {
			return fmt.Errorf("status %d", answer.status)
		}
		return nil
	})
	c.Stderr.Await(t, "access.yaml")
	testenv.WantPhrases(t, c.Stderr.String(), "NOT "+parts[2], "NOT "+oidctest.ClientSecret)
}
