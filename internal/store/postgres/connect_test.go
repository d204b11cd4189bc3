package postgres_test

import (
	"context"
	"net"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"k8s.io/client-go/util/cert"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/guard"
	"github.com/kollect/kollect/internal/store/postgres"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/postgrestest"
)

func probe(t *testing.T, config sink.Config) error {
	opened, err := factory.Open(t.Context(), config)
	if err != nil {
		return err
	}
	defer opened.Close()
	return opened.Probe(t.Context())
}

func wantError(t *testing.T, err error, class sink.Class, phrases ...string) {
	t.Helper()
	if err == nil || sink.ClassOf(err) != class || strings.Contains(err.Error(), postgrestest.Password) || strings.Contains(err.Error(), "\n") {
		t.Fatalf("got %v (%s), want a %s error of one line without the password", err, sink.ClassOf(err), class)
	}
	for _, phrase := range phrases {
		if !strings.Contains(err.Error(), phrase) {
			t.Errorf("%q lacks %q", err, phrase)
		}
	}
}

func trusting(ca []byte) func(*sink.Config) {
	return func(config *sink.Config) { config.Settings.TLS = &v1alpha1.TLSSettings{CABundle: ca} }
}

func TestFaultsAreNamedWithTheirFix(t *testing.T) {
	server := postgrestest.Shared(t)
	database := server.Database(t)
	database.Exec(t, `CREATE TABLE orders (id integer)`)
	_, guest := database.Role(t)
	strangersCA, _, err := cert.GenerateSelfSignedCertKey("elsewhere", nil, nil)
	if err != nil {
		t.Fatal(err)
	}
	edited := func(old, new string) string { return strings.Replace(database.DSN, old, new, 1) }
	withTLS := edited("?sslmode=disable", "")
	for name, test := range map[string]struct {
		config sink.Config
		class  sink.Class
		phrase string
	}{
		"wrong password":      {configure(edited("@", "x@")), sink.ClassForbidden, "correct the user and the password"},
		"no such database":    {configure(edited("/test_", "/none_")), sink.ClassTerminal, "create the database"},
		"may not create":      {configure(guest.DSN), sink.ClassForbidden, "grant it CREATE"},
		"unknown CA":          {configure(edited("disable", "verify-full")), sink.ClassTerminal, "tls.caBundle"},
		"another CA":          {configure(withTLS, trusting(strangersCA)), sink.ClassTerminal, "tls.caBundle"},
		"another CA, no name": {configure(edited("disable", "verify-ca"), trusting(strangersCA)), sink.ClassTerminal, "tls.caBundle"},
		"TLS on and off":      {configure(database.DSN, trusting(server.CA)), sink.ClassTerminal, "remove one of the two"},
		"server down":         {configure(strings.Replace(withTLS, server.Address, testenv.FreeAddress(t), 1)), sink.ClassTransient, "refused"},
		"bad port":            {configure(edited(server.Address, "127.0.0.1:x")), sink.ClassTerminal, "invalid port"},
		"slash in password":   {configure(edited(":marker", ":1/marker")), sink.ClassTerminal, "percent-encode"},
		"only a password":     {configure(postgrestest.Password), sink.ClassTerminal, "KEY=VALUE"},
		"no host":             {configure("user=kollect"), sink.ClassTerminal, "names no host"},
		"a local file":        {configure(database.DSN + "&sslrootcert=ca.pem"), sink.ClassTerminal, "sslrootcert would read a local file"},
		"a service":           {configure("host=127.0.0.1 user=a service=b"), sink.ClassTerminal, "service would read a local file"},
		"no key":              {configure(""), sink.ClassTerminal, "needs the key dsn"},
		"loopback refused":    {configure(database.DSN, func(c *sink.Config) { c.Guard = guard.Policy{} }), sink.ClassTerminal, "allow-local-sinks"},
		"unknown option":      {configure(database.DSN, func(c *sink.Config) { c.Settings.Options = map[string]string{"nope": "1"} }), sink.ClassTerminal, "options"},
		"someone's table":     {configure(database.DSN, func(c *sink.Config) { c.Settings.Postgres.Table = "orders" }), sink.ClassTerminal, "name another table"},
		"long name":           {configure(database.DSN, func(c *sink.Config) { c.Settings.Postgres.Table = strings.Repeat("t", 47) }), sink.ClassTerminal, "1 to 46 bytes"},
	} {
		t.Run(name, func(t *testing.T) { wantError(t, probe(t, test.config), test.class, test.phrase) })
	}
}

func TestEverySpellingOfAConnectionWorks(t *testing.T) {
	server := postgrestest.Shared(t)
	database := server.Database(t)
	_, port, _ := strings.Cut(server.Address, ":")
	plain := strings.TrimSuffix(database.DSN, "?sslmode=disable")
	for name, config := range map[string]sink.Config{
		"custom CA":    configure(plain, trusting(server.CA)),
		"verify-ca":    configure(plain+"?sslmode=verify-ca", trusting(server.CA)),
		"any CA":       configure(plain+"?sslmode=verify-full", func(c *sink.Config) { c.Settings.TLS = &v1alpha1.TLSSettings{InsecureSkipVerify: true} }),
		"encoded":      configure(strings.Replace(plain, "marker-", "marker%2D", 1) + "\n"),
		"second host":  configure(strings.Replace(plain, "@", "@"+testenv.FreeAddress(t)+",", 1)),
		"pairs":        configure(`host = 127.0.0.1 port=` + port + ` user=k\ollect password='` + postgrestest.Password + `' dbname=` + database.Name + ` application_name='it\'s'`),
		"libpq's keys": configure(database.DSN + "&keepalives=1&keepalives_idle=30&tcp_user_timeout=9000&gssencmode=disable&fallback_application_name=x"),
		"for a pooler": configure(database.DSN + "&default_query_exec_mode=exec"),
	} {
		t.Run(name, func(t *testing.T) {
			config.Cluster, config.Settings.Postgres.History = name, true
			once(t, config, web)
			once(t, config, db)
			once(t, config, db)
		})
	}
}

func TestASecretsConnectionBorrowsNothingFromTheProcess(t *testing.T) {
	database := postgrestest.Shared(t).Database(t)
	user := testenv.NewUser(t)
	for name, value := range map[string]string{
		"HOME": user.Dir, "PGPASSFILE": user.Write(".pgpass", "*:*:*:*:"+postgrestest.Password), "PGPASSWORD": postgrestest.Password,
		"PGSERVICE": "missing", "PGOPTIONS": "-c default_transaction_read_only=on", "PGSSLROOTCERT": user.Write("ca.pem", "damaged"),
		"PGTARGETSESSIONATTRS": "standby",
	} {
		t.Setenv(name, value)
	}
	if err := probe(t, configure(database.DSN)); err != nil {
		t.Error(err)
	}
	wantError(t, probe(t, configure(strings.Replace(database.DSN, ":"+postgrestest.Password, "", 1))), sink.ClassForbidden, "password")
}

func TestTheConnectionStringIsFoundUnderEachOfItsKeys(t *testing.T) {
	database := postgrestest.Shared(t).Database(t)
	keys := []string{"dsn", "url", "uri", "connectionString", "DATABASE_URL"}
	for i, key := range keys {
		once(t, configure("", func(c *sink.Config) {
			c.Cluster, c.Credentials.Data = key, map[string][]byte{key: []byte(database.DSN)}
			for _, later := range keys[i+1:] {
				c.Credentials.Data[later] = []byte("not to be read")
			}
		}), web)
	}
	want(t, database, "SELECT count(*) FROM items", "5")
}

func TestOptionsHoldWhileRowsAreWritten(t *testing.T) {
	database := postgrestest.Shared(t).Database(t)
	once(t, configure(database.DSN))
	database.Exec(t, `ALTER TABLE items ADD COLUMN settings text DEFAULT concat_ws(' ',
		current_setting('application_name'), current_setting('statement_timeout'), current_setting('idle_in_transaction_session_timeout'))`)
	once(t, configure(database.DSN), web)
	once(t, configure(database.DSN+"&statement_timeout=1h", func(c *sink.Config) {
		c.Settings.Options = map[string]string{"Application_Name": "audit", "statement_timeout": "7min", "idle_in_transaction_session_timeout": "9min"}
	}), web, db)
	want(t, database, "SELECT settings FROM items ORDER BY exported_at", "kollect 0 2min\naudit 7min 9min")
}

func TestAServerElsewhereIsVerifiedUnlessTheUserSaysOtherwise(t *testing.T) {
	server := postgrestest.Shared(t)
	remote := strings.Replace(strings.TrimSuffix(server.Database(t).DSN, "?sslmode=disable"), "127.0.0.1", "db.example.com", 1)
	parsers := map[string]func(string) (*pgx.ConnConfig, error){"a sink": postgres.ParseSecret, "a query": postgres.ParseURL}
	for name, parse := range parsers {
		for parameters, verified := range map[string]bool{"": true, "?application_name=a": true, "?sslmode=require": false, "?sslmode=disable": false} {
			t.Run(name+parameters, func(t *testing.T) {
				config, err := parse(remote + parameters)
				if err != nil {
					t.Fatal(err)
				}
				// The name is not looked up, and leads to the test's own server.
				config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
				config.DialFunc = func(ctx context.Context, network, _ string) (net.Conn, error) {
					return new(net.Dialer).DialContext(ctx, network, server.Address)
				}
				opened := postgres.New(postgres.Options{Connection: config})
				defer opened.Close()
				err = opened.Probe(t.Context())
				if verified {
					wantError(t, err, sink.ClassTerminal, "certificate")
				} else if err != nil {
					t.Error(err)
				}
				if said := factory.Unverified(configure(remote + parameters)); (said == "") != verified {
					t.Errorf("the choice is shown as %q", said)
				}
			})
		}
	}
}

func TestAQueryVerifiesTheServerHoweverItsURLEnds(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	for _, dsn := range []string{
		"postgres://kollect@db.example.com/fleet?",
		"postgres://kollect@db.example.com/fleet?application_name=a&",
		"postgres://kollect@db.example.com/fleet?application_name=",
		"postgres://kollect@db.example.com/fleet?application_name=job#1",
		"postgres://kollect@db.example.com/fleet?sslmode=",
		"postgres://kollect@db.example.com/fleet#1",
	} {
		config, err := postgres.ParseURL(dsn)
		if err != nil {
			t.Errorf("%s: %v", dsn, err)
		} else if config.TLSConfig == nil || config.TLSConfig.InsecureSkipVerify || len(config.Fallbacks) > 0 {
			t.Errorf("%s: the server is not verified", dsn)
		}
	}
}

func TestAQuestionMarkInAPasswordDoesNotTurnVerificationOff(t *testing.T) {
	t.Setenv("PGSSLMODE", "")
	_, err := postgres.ParseURL("postgres://kollect:what?a=b@db.example.com/fleet")
	if err == nil || !strings.Contains(err.Error(), "percent-encode") {
		t.Errorf("got %v, want advice to encode the password", err)
	}
}
