// Package cluster lists and watches any kind on an API server, and decodes
// only what a mask keeps.
//
// It speaks HTTP itself because client-go's clients decode whole objects, and
// its Reflector holds a whole list of them before anyone can drop one.
package cluster

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"strconv"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	utilnet "k8s.io/apimachinery/pkg/util/net"
	"k8s.io/client-go/rest"

	"github.com/kollect/kollect/internal/delay"
	"github.com/kollect/kollect/internal/source"
)

const (
	defaultPageSize = 500
	// defaultStall is how long a request may go without a byte of its answer.
	defaultStall = 30 * time.Second
	// maxAttempts bounds the tries of a request that the server asks to repeat.
	maxAttempts = 8
)

// Client is a source.Live.
type Client struct {
	http *http.Client
	// bulk speaks HTTP/1.1. Over HTTP/2 a long answer costs the API server a fifth
	// more CPU, since every frame passes from one goroutine to another.
	bulk     *http.Client
	base     *url.URL
	pageSize int
	stall    time.Duration
	// watchLife is the shortest time after which the server is to end a watch.
	watchLife time.Duration

	// warned holds the server's warnings so far, and onWarning is told of new ones.
	warned    sync.Map
	onWarning func(string)

	documents sharedDocuments
	// needsJSON holds the resources whose protobuf had a field that this build
	// does not know, where a mask wanted every field.
	needsJSON sync.Map
}

var _ source.Live = (*Client)(nil)

// New returns a client. It sends no request.
func New(config *rest.Config) (*Client, error) {
	base, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return nil, err
	}
	config = rest.CopyConfig(config)
	config.DisableCompression = config.DisableCompression || isNearby(base.Hostname())
	config.Wrap(func(next http.RoundTripper) http.RoundTripper { return watchdogTransport{next} })
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	config.NextProtos = []string{"http/1.1"}
	bulk, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{http: client, bulk: bulk, base: base, pageSize: defaultPageSize, stall: defaultStall, watchLife: defaultWatchLife}, nil
}

// OnWarning has each of the server's warnings reported once, such as that a
// version is deprecated. Call it before any request.
func (c *Client) OnWarning(report func(string)) { c.onWarning = report }

func (c *Client) noteWarnings(header http.Header) {
	warnings, _ := utilnet.ParseWarningHeaders(header["Warning"]) // a malformed one is of no use
	for _, warning := range warnings {
		_, known := c.warned.LoadOrStore(warning.Text, true)
		if !known && c.onWarning != nil {
			c.onWarning(warning.Text)
		}
	}
}

// isNearby is true where gzip would cost the server more than it saves the wire.
func isNearby(host string) bool {
	return host == "localhost" || net.ParseIP(host).IsLoopback() || host == os.Getenv("KUBERNETES_SERVICE_HOST")
}

type request struct {
	path   string
	query  url.Values
	accept string
	// body makes it a POST of JSON.
	body []byte
	// mayIdle lets the answer, once begun, pause for any time.
	mayIdle bool
	// isBulk marks a later page of a list, which is worth a connection of its own.
	isBulk bool
}

// answer is a response, whose body is read under a watchdog.
type answer struct {
	body       io.ReadCloser
	code       int
	header     http.Header
	isProtobuf bool
	ctx        context.Context
	cancel     context.CancelCauseFunc
	watchdog   *time.Timer
	stall      time.Duration // 0 for none
	bytesRead  int
}

// Read arms the watchdog only while it waits, so a slow reader is no stall.
func (a *answer) Read(into []byte) (int, error) {
	if a.stall > 0 {
		a.watchdog.Reset(a.stall)
		defer a.watchdog.Stop()
	}
	n, err := a.body.Read(into)
	a.bytesRead += n
	if err != nil && !errors.Is(err, io.EOF) && a.ctx.Err() != nil {
		err = context.Cause(a.ctx)
	}
	return n, err
}

func (a *answer) close() {
	_ = a.body.Close()
	a.cancel(nil)
}

// watchdogTransport runs a request's watchdog until the headers arrive. It lies
// below client-go's wrappers, so a login through a plug-in may take any time.
type watchdogTransport struct{ next http.RoundTripper }

type answerKey struct{}

func (w watchdogTransport) RoundTrip(message *http.Request) (*http.Response, error) {
	if reply, ok := message.Context().Value(answerKey{}).(*answer); ok {
		reply.watchdog.Reset(reply.stall)
		defer reply.watchdog.Stop()
	}
	return w.next.RoundTrip(message)
}

// send returns a 2xx answer, or an error. Like client-go, it tries again after
// a 429, and after a 5xx that comes with Retry-After.
func (c *Client) send(ctx context.Context, req request) (*answer, error) {
	for attempt := 1; ; attempt++ {
		reply, err := c.sendOnce(ctx, req)
		if err != nil {
			return nil, err
		}
		if reply.code/100 == 2 {
			return reply, nil
		}
		err = readRefusal(reply)
		reply.close()
		seconds, unreadable := strconv.Atoi(reply.header.Get("Retry-After"))
		again := reply.code == http.StatusTooManyRequests || reply.code/100 == 5 && unreadable == nil
		if !again || attempt == maxAttempts {
			return nil, err
		}
		if delay.Sleep(ctx, time.Duration(min(max(seconds, 1), 10))*time.Second) != nil {
			return nil, ctx.Err()
		}
	}
}

func (c *Client) sendOnce(ctx context.Context, req request) (*answer, error) {
	target := c.base.JoinPath(req.path)
	target.RawQuery = req.query.Encode()
	method := http.MethodGet
	if req.body != nil {
		method = http.MethodPost
	}
	ctx, cancel := context.WithCancelCause(ctx)
	reply := &answer{ctx: ctx, cancel: cancel, stall: c.stall}
	reply.watchdog = time.AfterFunc(c.stall, func() { cancel(source.ErrStalled) })
	reply.watchdog.Stop()
	message, err := http.NewRequestWithContext(context.WithValue(ctx, answerKey{}, reply), method, target.String(), bytes.NewReader(req.body))
	if err != nil {
		cancel(nil)
		return nil, err
	}
	message.Header.Set("Accept", req.accept)
	if req.body != nil {
		message.Header.Set("Content-Type", runtime.ContentTypeJSON)
	}

	client := c.http
	if req.isBulk {
		client = c.bulk
	}
	response, err := client.Do(message) //nolint:bodyclose // answer.close does
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if withURL, ok := errors.AsType[*url.Error](err); ok {
			err = withURL.Err // the URL would make every kind's error a different one
		}
		cancel(nil)
		return nil, fmt.Errorf("cannot reach %s: %w", c.base.Host, err)
	}
	c.noteWarnings(response.Header)
	reply.body = response.Body
	reply.code = response.StatusCode
	reply.header = response.Header
	reply.isProtobuf = isProtobuf(response.Header.Get("Content-Type"))
	if req.mayIdle && response.StatusCode == http.StatusOK {
		reply.stall = 0
	}
	return reply, nil
}
