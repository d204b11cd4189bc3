package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/source"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/kubetest"
)

func TestMain(m *testing.M) { testenv.Main(m) }

var deployments = source.Resource{GroupVersionKind: schema.GroupVersionKind{Group: "apps", Version: "v1", Kind: "Deployment"}, Plural: "deployments", Namespaced: true}

func connect(t *testing.T, intercept kubetest.Interceptor) *Client {
	t.Helper()
	if intercept == nil {
		intercept = func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
			return server.RoundTrip(request)
		}
	}
	client, err := New(kubetest.Shared(t).Through(intercept))
	if err != nil {
		t.Fatal(err)
	}
	return client
}

func onlyJSON(request *http.Request, server http.RoundTripper) (*http.Response, error) {
	request.Header.Set("Accept", "application/json")
	return server.RoundTrip(request)
}

func canned(code int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: code, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

// silence is an answer that begins, and then brings nothing.
func silence(request *http.Request) (*http.Response, error) {
	body, writer := io.Pipe()
	context.AfterFunc(request.Context(), func() { writer.CloseWithError(context.Canceled) })
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

func onChange(changed func(source.Object, bool)) source.Events {
	return source.Events{Opened: func() {}, Changed: changed, Current: func(time.Time) {}}
}

func fill(t *testing.T, namespace string, count int) source.Query {
	manifests := kubetest.Namespace(namespace, "")
	for i := range count {
		manifests += kubetest.Deployment(namespace, fmt.Sprint("d", i), "a:1")
	}
	kubetest.Shared(t).Apply(t, manifests)
	return source.Query{Resource: deployments, Namespace: namespace, Mask: fieldmask.Path("spec", "replicas")}
}

func names(t *testing.T, client *Client, query source.Query) ([]string, string, error) {
	return source.ListAll(t.Context(), client, query, func(kept []string, obj source.Object) []string {
		return append(kept, object.StringAt(obj, "metadata", "name"))
	})
}

func TestEveryPageIsReadAndAnExpiredOneStartsTheListAgain(t *testing.T) {
	query := fill(t, "paged", 5)
	for encoding, send := range map[string]kubetest.Interceptor{"json": onlyJSON, "protobuf": nil} {
		t.Run(encoding, func(t *testing.T) {
			requests := 0
			client := connect(t, func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
				if requests++; requests == 2 {
					return canned(http.StatusGone, `{"kind":"Status","code":410,"message":"too old"}`)
				} else if send != nil {
					return send(request, server)
				}
				return server.RoundTrip(request)
			})
			client.pageSize = 2
			got, version, err := names(t, client, query)
			if !slices.Equal(got, []string{"d0", "d1", "d2", "d3", "d4"}) || version == "" || err != nil || requests != 5 {
				t.Errorf("%s: %v at %q after %d requests: %v", encoding, got, version, requests, err)
			}
		})
	}
}

func TestAnAnswerThatIsNotAWholeListIsNeverAnEmptyOne(t *testing.T) {
	for _, body := range []string{
		``, `<html>log in</html>`, `{}`, `null`, `{"kind":"Status","metadata":{}}`, `{"metadata":{},"items":[`,
		`{"metadata":{},"items":[]`, `{"metadata":{},"items":[7]}`, `{"metadata":{},"items":{}}`,
	} {
		t.Run(body, func(t *testing.T) {
			client := connect(t, func(*http.Request, http.RoundTripper) (*http.Response, error) { return canned(http.StatusOK, body) })
			if _, _, err := names(t, client, source.Query{Resource: deployments}); err == nil {
				t.Errorf("%q was taken for a list", body)
			}
		})
	}
}

func TestAServerThatStallsIsAnError(t *testing.T) {
	for name, stall := range map[string]kubetest.Interceptor{
		"before the answer": func(request *http.Request, _ http.RoundTripper) (*http.Response, error) {
			<-request.Context().Done()
			return nil, request.Context().Err()
		},
		"within the answer": func(request *http.Request, _ http.RoundTripper) (*http.Response, error) { return silence(request) },
	} {
		t.Run(name, func(t *testing.T) {
			client := connect(t, stall)
			client.stall = 20 * time.Millisecond
			if _, _, err := names(t, client, source.Query{Resource: deployments}); !errors.Is(err, source.ErrStalled) {
				t.Errorf("%s: %v", name, err)
			}
		})
	}
}

func TestThrottlingIsWaitedOut(t *testing.T) {
	query, throttled := fill(t, "throttled", 1), false
	client := connect(t, func(request *http.Request, server http.RoundTripper) (*http.Response, error) {
		if !throttled {
			throttled = true
			return canned(http.StatusTooManyRequests, "")
		}
		return server.RoundTrip(request)
	})
	if got, _, err := names(t, client, query); len(got) != 1 || err != nil {
		t.Errorf("got %v, %v", got, err)
	}
}

func TestOnlyDiscoveryThatAnswersProvesAKindAbsent(t *testing.T) {
	client := connect(t, nil)
	if got, err := client.Resolve(t.Context(), schema.GroupVersionKind{Group: "apps", Kind: "Deployment"}); got != deployments || err != nil {
		t.Errorf("the preferred version: %v, %v", got, err)
	}
	for _, kind := range []schema.GroupVersionKind{
		{Group: "apps", Version: "v1", Kind: "Nothing"}, {Group: "apps", Version: "v9", Kind: "Deployment"}, {Group: "no.example", Kind: "Thing"},
	} {
		if _, err := client.Resolve(t.Context(), kind); !errors.Is(err, source.ErrKindNotFound) {
			t.Errorf("%v: %v", kind, err)
		}
	}
	for _, code := range []int{http.StatusServiceUnavailable, http.StatusForbidden, http.StatusNotFound, http.StatusOK} {
		client := connect(t, func(*http.Request, http.RoundTripper) (*http.Response, error) { return canned(code, "no") })
		_, err := client.Resolve(t.Context(), schema.GroupVersionKind{Group: "apps", Kind: "Deployment"})
		if err == nil || errors.Is(err, source.ErrKindNotFound) || errors.Is(err, source.ErrForbidden) {
			t.Errorf("discovery that answers %d: %v", code, err)
		}
	}
}

func TestAWatchReportsChangesInEveryEncoding(t *testing.T) {
	cluster, query := kubetest.Shared(t), fill(t, "watched", 1)
	_, version, err := names(t, connect(t, nil), query)
	if err != nil {
		t.Fatal(err)
	}
	cluster.Apply(t, kubetest.Deployment("watched", "new", "a:1"))
	cluster.Kubectl(t, "-n", "watched", "delete", "deployment", "d0")
	metadata := query
	metadata.Mask = nil
	for name, test := range map[string]struct {
		client *Client
		query  source.Query
	}{"protobuf": {connect(t, nil), query}, "metadata": {connect(t, nil), metadata}, "json": {connect(t, onlyJSON), query}} {
		t.Run(name, func(t *testing.T) {
			ctx, stop := context.WithCancel(t.Context())
			var seen []string
			reached, _ := test.client.Watch(ctx, test.query, version, onChange(func(obj source.Object, deleted bool) {
				seen = append(seen, fmt.Sprint(obj["kind"], " ", object.At(obj, "metadata", "name"), " ", deleted))
				if deleted {
					stop()
				}
			}))
			stop()
			if !slices.Equal(seen, []string{"Deployment new false", "Deployment d0 true"}) || reached == version {
				t.Errorf("%s: saw %v up to %s", name, seen, reached)
			}
		})
	}
}

func TestAWatchFromTooLongAgoExpires(t *testing.T) {
	cluster := kubetest.Shared(t)
	// A kind's watch cache begins when its CRD does, well after version 1.
	cluster.InstallCRD(t, "test.example", "Widget", "widgets")
	widgets := source.Resource{GroupVersionKind: schema.GroupVersionKind{Group: "test.example", Version: "v1", Kind: "Widget"}, Plural: "widgets"}
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	for encoding, mask := range map[string]*fieldmask.Mask{"json": fieldmask.Whole, "protobuf metadata": nil} {
		t.Run(encoding, func(t *testing.T) {
			_, err := connect(t, nil).Watch(ctx, source.Query{Resource: widgets, Mask: mask}, "1", onChange(func(source.Object, bool) {}))
			if !errors.Is(err, source.ErrExpired) {
				t.Errorf("%s: %v", encoding, err)
			}
		})
	}
}

func TestNullCreationTimesAreDroppedFromListsAndWatches(t *testing.T) {
	const item = `{"metadata": {"name": "web", "resourceVersion": "2"}, "spec": {"template": {"metadata": {"creationTimestamp": null}}}}`
	client := connect(t, func(request *http.Request, _ http.RoundTripper) (*http.Response, error) {
		if request.URL.Query().Has("watch") {
			return canned(http.StatusOK, `{"type": "ADDED", "object": `+item+`}`)
		}
		return canned(http.StatusOK, `{"metadata": {}, "items": [`+item+`]}`)
	})
	var got []string
	keep := func(obj source.Object) { got = append(got, fmt.Sprint(obj["spec"])) }
	query := source.Query{Resource: deployments, Mask: fieldmask.Whole}
	_, listed := client.List(t.Context(), query, keep)
	_, watched := client.Watch(t.Context(), query, "1", onChange(func(obj source.Object, _ bool) { keep(obj) }))
	query.Skip = func([]byte, source.Object) bool { return false }
	_, screened := client.List(t.Context(), query, keep)
	want := slices.Repeat([]string{"map[template:map[metadata:map[]]]"}, 3)
	if err := errors.Join(listed, watched, screened); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v: %v", got, err)
	}
}
