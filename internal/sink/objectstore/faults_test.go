package objectstore

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/sink"
	"github.com/kollect/kollect/internal/sink/sinktest"
	"github.com/kollect/kollect/internal/testenv/buckettest"
)

func (f fixture) wantError(err error, class sink.Class, words string) {
	f.Helper()
	if err == nil || sink.ClassOf(err) != class || !strings.Contains(err.Error(), words) {
		f.Fatalf("got the %s error %v, want a %s one with %q", sink.ClassOf(err), err, class, words)
	}
	for _, secret := range []string{buckettest.SecretKey, buckettest.AccessToken, "PRIVATE KEY"} {
		if strings.Contains(err.Error(), secret) {
			f.Fatalf("%q holds a credential", err)
		}
	}
}

func TestMistakesAreNamedWithTheirFix(t *testing.T) {
	set := func(key, value string) func(*fixture) {
		return func(f *fixture) { f.Credentials.Data[key] = []byte(value) }
	}
	missing := func(f *fixture) { f.Settings.Endpoint += "-missing" }
	untrusted := func(f *fixture) { f.Settings.TLS = nil }
	guarded := func(f *fixture) { f.Guard.AllowLocal = false }
	noSecret := func(f *fixture) { f.Credentials = sink.Secret{} }
	for name, test := range map[string]struct {
		spoil func(*fixture)
		class sink.Class
		want  string
	}{
		"s3/no bucket":    {missing, sink.ClassTerminal, "-missing does not exist: create it"},
		"s3/wrong key":    {set("secretAccessKey", "not-the-key"), sink.ClassForbidden, "Secret default/s3 is wrong"},
		"s3/read only":    {set("accessKeyID", buckettest.ReaderKey), sink.ClassForbidden, "may not list, get, create and delete"},
		"s3/half a key":   {set("secretAccessKey", ""), sink.ClassTerminal, "needs the key secretAccessKey"},
		"s3/no Secret":    {noSecret, sink.ClassTerminal, "--allow-ambient-credentials"},
		"s3/unknown CA":   {untrusted, sink.ClassTerminal, "caBundle"},
		"s3/guarded":      {guarded, sink.ClassTerminal, "--allow-local-sinks"},
		"s3/only a host":  {func(f *fixture) { f.Settings.Endpoint = f.bucket.URL }, sink.ClassTerminal, "s3://bucket/prefix"},
		"gcs/no bucket":   {missing, sink.ClassTerminal, "-missing does not exist: create it"},
		"gcs/wrong key":   {func(f *fixture) { set(credentialsKey, f.bucket.StrangeKeyFile())(f) }, sink.ClassForbidden, "Secret default/gcs is wrong"},
		"gcs/cut file":    {set(credentialsKey, `{"private_key": "PRIVATE KEY`), sink.ClassTerminal, "is not a key file"},
		"gcs/damaged key": {set(credentialsKey, `{"type": "service_account", "private_key": "PRIVATE KEY"}`), sink.ClassTerminal, "is not a key file"},
		"gcs/no Secret":   {noSecret, sink.ClassForbidden, "secretRef"},
		"gcs/unknown CA":  {untrusted, sink.ClassTerminal, "caBundle"},
		"gcs/guarded":     {guarded, sink.ClassTerminal, "token_uri"},
	} {
		t.Run(name, func(t *testing.T) {
			store, _, _ := strings.Cut(name, "/")
			f := newFixture(t, store, "json", "")
			test.spoil(&f)
			_, err := f.try(sinktest.Table(web))
			f.wantError(err, test.class, test.want)
			f.wantError(registry.Probe(t.Context(), f.Config), test.class, test.want)
			f.Equal("objects", len(f.bucket.Keys()), 0)
		})
	}
}

func TestACredentialFromASecretReadsNoFile(t *testing.T) {
	f := newFixture(t, "gcs", "json", "")
	file := filepath.Join(t.TempDir(), "token")
	f.Must(os.WriteFile(file, []byte("local"), 0o600))
	for _, kind := range []string{`"type": "external_account"`, `"type": "service_account", "TYPE": "external_account"`} {
		f.Credentials.Data[credentialsKey] = fmt.Appendf(nil, `{%s, "audience": "a", "subject_token_type": "s", "token_url": %q, "credential_source": {"file": %q}}`,
			kind, f.bucket.URL+"/token", file)
		f.wantError(registry.Probe(t.Context(), f.Config), sink.ClassTerminal, credentialsKey)
	}
	f.Equal("requests", f.bucket.Requests.Load(), int64(0))
}

func TestOtherWaysIn(t *testing.T) {
	f := newFixture(t, "s3", "json", "")
	f.Settings.TLS = &v1alpha1.TLSSettings{InsecureSkipVerify: true}
	f.Equal("with any certificate", f.run(web).Written, true)

	// SeaweedFS stands in for the API that GCS offers to HMAC keys.
	hmac := f
	hmac.Settings.Type = v1alpha1.SinkGCS
	f.Equal("with HMAC keys", hmac.run(db).Written, true)
	f.Must(registry.Probe(t.Context(), hmac.Config))
	f.Equal("objects after a probe", len(f.bucket.Keys()), 2)

	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_ACCESS_KEY_ID", buckettest.AccessKey)
	t.Setenv("AWS_SECRET_ACCESS_KEY", buckettest.SecretKey)
	f.Credentials, f.AmbientCredentials = sink.Secret{}, true
	f.Equal("with the environment's keys", f.run(web).Written, true)
}

func TestAStoreWithoutConditionalWritesWorks(t *testing.T) {
	f := newFixture(t, "s3", "json", "")
	f.bucket.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		conditional := r.Header.Get("If-Match")+r.Header.Get("If-None-Match") != ""
		if conditional {
			w.WriteHeader(http.StatusNotImplemented)
		}
		return conditional
	}))
	f.run(web)
	f.Equal("a second run writes", f.run(web).Written, false)
}

func TestARecordWrittenDuringOurExportIsNotOverwritten(t *testing.T) {
	for store := range stores {
		f := newFixture(t, store, "json", "")
		const record, theirs = ".kollect/prod/team-a/apps/state.json", `{"version": 1, "writer": {"kind": "cli", "id": "another"}}`
		f.bucket.Intercept.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
			if strings.Contains(r.URL.Path, "apps.json") {
				f.bucket.Put(record, []byte(theirs))
			}
			return false
		}))
		_, err := f.try(sinktest.Table(web))
		f.wantError(err, sink.ClassTerminal, "WriterConflict")
		f.Equal("record", string(f.get(record)), theirs)
	}
}

func TestSomeoneElsesObjectIsLeftAlone(t *testing.T) {
	for store := range stores {
		f := newFixture(t, store, "json", "")
		f.Settings.PathTemplate = "{namespace}/{name}{extension}"
		f.bucket.Put("team-a/apps.notes.txt", []byte("ours"))
		f.run(web)
		other := f
		other.Cluster = "stage"
		_, err := other.try(sinktest.Table(db))
		f.wantError(err, sink.ClassTerminal, "team-a/apps.json exists")
		f.Equal("keys", f.keys(), []string{"team-a/apps.json", "team-a/apps.notes.txt"})
	}
}

func TestAStoppedStoreIsATransientError(t *testing.T) {
	for store := range stores {
		f := newFixture(t, store, "json", "")
		f.bucket.Stop()
		_, err := f.try(sinktest.Table(web))
		f.wantError(err, sink.ClassTransient, "refused")
		f.bucket.Restart(t)
		f.Equal("written", f.run(web).Written, true)
	}
}

func TestAWSsNamesForTheKeysASessionAndARegionReachTheRequest(t *testing.T) {
	f := newFixture(t, "s3", "json", "")
	f.Settings.Options = map[string]string{"region": "eu-north-1"}
	f.Credentials.Data = map[string][]byte{"AWS_ACCESS_KEY_ID": []byte(buckettest.AccessKey), "AWS_SECRET_ACCESS_KEY": []byte(buckettest.SecretKey)}
	f.Equal("written", f.run(web).Written, true)

	// The store knows no sessions, so the request ends here.
	f.Credentials.Data["sessionToken"] = []byte("a-session")
	f.bucket.Intercept.Store(new(func(w http.ResponseWriter, r *http.Request) bool {
		if r.Header.Get("X-Amz-Security-Token") != "a-session" || !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/s3/") {
			t.Errorf("%s %s has the headers %v", r.Method, r.URL, r.Header)
		}
		w.WriteHeader(http.StatusForbidden)
		return true
	}))
	f.Equal("the class of the refusal", sink.ClassOf(registry.Probe(t.Context(), f.Config)), sink.ClassForbidden)
}

func TestAnUploadThatIsDamagedOnItsWayIsRefusedAndWorthAnotherTry(t *testing.T) {
	for store := range stores {
		f := newFixture(t, store, "json", "")
		f.bucket.Intercept.Store(new(func(_ http.ResponseWriter, r *http.Request) bool {
			body, _ := io.ReadAll(r.Body)
			r.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte("nginx:1"), []byte("nginx:2"))))
			return false
		}))
		_, err := f.try(sinktest.Table(sinktest.Row("shop", "web", "nginx:1")))
		if err == nil || sink.ClassOf(err) != sink.ClassTransient || len(f.keys()) > 0 {
			t.Errorf("%s: got the %s error %v, and the objects %v", store, sink.ClassOf(err), err, f.keys())
		}
	}
}
