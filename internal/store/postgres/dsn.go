package postgres

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/kollect/kollect/internal/sink/guard"
)

// fileKeys make the driver read a local file.
var fileKeys = []string{"passfile", "service", "servicefile", "sslcert", "sslkey", "sslrootcert"}

// clientKeys are libpq's own, which the driver does not know and would send to
// the server. They only tune the client, so a connection is as good without them.
var clientKeys = []string{
	"fallback_application_name", "gssdelegation", "gsslib", "keepalives", "keepalives_count", "keepalives_idle", "keepalives_interval",
	"load_balance_hosts", "sslcompression", "tcp_user_timeout", "gssencmode", "ssl_min_protocol_version", "ssl_max_protocol_version",
}

// isolated gives a value to every key that the driver would otherwise take from
// the environment or the home directory.
var isolated = map[string]string{
	"port": "5432", "dbname": "", "password": "", "passfile": "", "application_name": "kollect", "connect_timeout": "0",
	"sslmode": "prefer", "sslkey": "", "sslcert": "", "sslcertmode": "allow", "sslsni": "", "sslrootcert": "",
	"sslpassword": "", "sslnegotiation": "", "target_session_attrs": "any",
	"min_protocol_version": "", "max_protocol_version": "", "channel_binding": "", "require_auth": "",
}

// parseSecretDSN returns a configuration that comes from the DSN and the sink's
// TLS settings alone. Whoever wrote the Secret must not borrow the process's
// files or environment. No error quotes the DSN.
func parseSecretDSN(dsn string, custom *tls.Config, plaintext bool) (*pgx.ConnConfig, error) {
	given, err := splitDSN(strings.TrimSpace(dsn))
	if err != nil {
		return nil, err
	}
	for _, key := range fileKeys {
		value, set := given[key]
		if set && (key != "sslrootcert" || value != "system") {
			return nil, fmt.Errorf("%s would read a local file: remove it, and give a CA in the sink's tls.caBundle or tls.caSecretRef", key)
		}
	}
	for _, key := range []string{"host", "user"} {
		if strings.Contains(","+given[key]+",", ",,") {
			return nil, fmt.Errorf("it names no %s: write postgres://USER:PASSWORD@HOST:PORT/DATABASE", key)
		}
	}
	settings := maps.Clone(isolated)
	maps.Copy(settings, given)
	switch mode := settings["sslmode"]; {
	case plaintext:
		settings["sslmode"] = "disable"
	case custom == nil:
		if given["sslmode"] == "" && leavesMachine(strings.Split(given["host"], ",")...) {
			settings["sslmode"] = "verify-full"
		}
	case mode == "disable":
		return nil, errors.New("it has sslmode=disable, and the sink has tls settings: remove one of the two")
	case custom.InsecureSkipVerify:
		settings["sslmode"], settings["sslrootcert"] = "require", ""
	case mode != "verify-ca":
		settings["sslmode"] = "verify-full"
	}
	config, err := parseSettings(settings)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(config.RuntimeParams, func(key, _ string) bool { return settings[key] == "" })
	for _, host := range append([]*pgconn.FallbackConfig{{TLSConfig: config.TLSConfig}}, config.Fallbacks...) {
		if custom != nil && host.TLSConfig != nil {
			host.TLSConfig.RootCAs = custom.RootCAs
		}
	}
	return config, nil
}

// serviceVariable guards PGSERVICE, which is hidden from the driver while it parses.
var serviceVariable sync.Mutex

func parseSettings(settings map[string]string) (*pgx.ConnConfig, error) {
	var dsn strings.Builder
	quote := strings.NewReplacer(`\`, `\\`, `'`, `\'`)
	for key, value := range settings {
		fmt.Fprintf(&dsn, "%s='%s' ", key, quote.Replace(value))
	}
	// This is the one variable that no key overrides.
	serviceVariable.Lock()
	defer serviceVariable.Unlock()
	if service, set := os.LookupEnv("PGSERVICE"); set {
		_ = os.Unsetenv("PGSERVICE") // neither call can fail on a variable that was set
		defer func() { _ = os.Setenv("PGSERVICE", service) }()
	}
	return parse(dsn.String())
}

// ParseURL reads a URL as psql would, with the user's environment and files.
// Unlike psql it verifies the server, unless that is on this machine or sslmode
// says otherwise. Its error does not quote the URL.
func ParseURL(dsn string) (*pgx.ConnConfig, error) {
	given, err := splitDSN(dsn)
	if err != nil {
		return nil, err
	}
	config, err := parse(dsn)
	if err != nil {
		return nil, err
	}
	hosts := []string{config.Host}
	for _, fallback := range config.Fallbacks {
		hosts = append(hosts, fallback.Host)
	}
	if given["sslmode"] != "" || os.Getenv("PGSSLMODE") != "" || !leavesMachine(hosts...) {
		return config, nil
	}
	config, err = parse(withParameter(dsn, "sslmode=verify-full"))
	if err == nil && config.TLSConfig != nil && config.TLSConfig.InsecureSkipVerify {
		// A ? in the password passed for the start of the parameters.
		return nil, errMalformed
	}
	return config, err
}

func withParameter(address, parameter string) string {
	base, query, _ := strings.Cut(address, "?")
	query = strings.TrimRight(query, "&")
	if query == "" {
		return base + "?" + parameter
	}
	return base + "?" + query + "&" + parameter
}

// leavesMachine reports whether any host is neither loopback nor a socket's directory.
func leavesMachine(hosts ...string) bool {
	return slices.ContainsFunc(hosts, func(host string) bool { return !strings.HasPrefix(host, "/") && !guard.IsLoopback(host) })
}

// unverifiedMode returns the sslmode with which a connection string gives up
// verified TLS, or "" if it does not.
func unverifiedMode(dsn string) string {
	given, err := splitDSN(strings.TrimSpace(dsn))
	if err != nil || strings.HasPrefix(given["sslmode"], "verify-") || !leavesMachine(strings.Split(given["host"], ",")...) {
		return ""
	}
	if !slices.Contains([]string{"disable", "allow", "prefer", "require"}, given["sslmode"]) || given["sslrootcert"] == "system" {
		return ""
	}
	return given["sslmode"]
}

func parse(dsn string) (*pgx.ConnConfig, error) {
	config, err := pgx.ParseConfig(dsn)
	if failure, ok := errors.AsType[*pgconn.ParseConfigError](err); ok {
		failure.ConnString = ""
		cause := strings.TrimPrefix(failure.Error(), "cannot parse ``: ")
		if strings.HasPrefix(cause, "failed to parse") {
			return nil, errMalformed
		}
		return nil, errors.New(cause)
	}
	if err == nil && config.RuntimeParams["gssencmode"] == "require" {
		return nil, errors.New("gssencmode=require is not supported: use sslmode=verify-full")
	}
	return config, err
}

var errMalformed = errors.New("it is neither postgres://USER:PASSWORD@HOST:PORT/DATABASE nor KEY=VALUE pairs (in a URL, percent-encode the password)")

var keyValue = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)^([\w.]+)\s*=\s*(?:'((?:[^'\\]|\\.)*)'|((?:[^\s'\\]|\\.)(?:[^\s\\]|\\.)*|$))\s*`)
})

func splitDSN(dsn string) (map[string]string, error) {
	split := splitPairs
	if IsURL(dsn) {
		split = splitURL
	}
	settings, ok := split(dsn)
	if !ok {
		return nil, errMalformed
	}
	if database, set := settings["database"]; set {
		settings["dbname"] = database
		delete(settings, "database")
	}
	return settings, nil
}

// IsURL reports whether text is meant as a PostgreSQL URL.
func IsURL(text string) bool {
	return strings.HasPrefix(text, "postgres://") || strings.HasPrefix(text, "postgresql://")
}

func splitPairs(dsn string) (map[string]string, bool) {
	settings := map[string]string{}
	for dsn != "" {
		pair := keyValue().FindStringSubmatch(dsn)
		if pair == nil {
			return nil, false
		}
		var value strings.Builder
		for escaped, i := pair[2]+pair[3], 0; i < len(escaped); i++ {
			if escaped[i] == '\\' {
				i++
			}
			value.WriteByte(escaped[i])
		}
		settings[pair[1]], dsn = value.String(), dsn[len(pair[0]):]
	}
	return settings, true
}

// splitURL does not use net/url for the whole, which knows no lists of hosts.
func splitURL(dsn string) (map[string]string, bool) {
	_, rest, _ := strings.Cut(dsn, "://")
	rest, query, _ := strings.Cut(rest, "?")
	authority, database, _ := strings.Cut(rest, "/")
	at := strings.LastIndex(authority, "@")
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	var hosts, ports []string
	for address := range strings.SplitSeq(authority[at+1:], ",") {
		host, port, err := net.SplitHostPort(address)
		if err != nil {
			host = strings.Trim(address, "[]")
		}
		hosts, ports = append(hosts, host), append(ports, cmp.Or(port, "5432"))
	}
	settings := map[string]string{
		"user": user, "password": password, "dbname": database, "host": strings.Join(hosts, ","), "port": strings.Join(ports, ","),
	}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		key, value, found := strings.Cut(pair, "=")
		name := keyValue().FindStringSubmatch(key + "=")
		if !found || name == nil || name[1] != key {
			return nil, false
		}
		settings[key] = value
	}
	for key, value := range settings {
		unescaped, err := url.PathUnescape(value)
		if err != nil {
			return nil, false
		}
		settings[key] = unescaped
	}
	// An @ in the name of the database is the end of a password that holds a slash.
	return settings, !strings.Contains(database, "@")
}
