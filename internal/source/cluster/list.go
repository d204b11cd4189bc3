package cluster

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/url"
	"path"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/source"
	"github.com/kollect/kollect/internal/source/cluster/protobuf"
)

// List reads page after page, and asks for each as soon as the one before
// names it, so that the server is never left waiting for the decoder.
func (c *Client) List(ctx context.Context, query source.Query, visit func(source.Object)) (string, error) {
	req, err := requestFor(query)
	if err != nil {
		return "", err
	}
	encoding := c.encodingFor(query.Resource, query.Mask)
	if query.Name != "" {
		encoding.message = nil
		return "", c.get(ctx, req, encoding, visit)
	}
	if query.Borrow {
		encoding.scratch = &object.Scratch{}
	}
	var read tally
	if query.Skip != nil {
		encoding.skip = func(encoded []byte, identity source.Object) bool {
			skipped := query.Skip(encoded, identity)
			if skipped {
				read.objects++
			}
			return skipped
		}
	}
	req.accept = encoding.accept(true)
	req.query.Set("limit", strconv.Itoa(c.pageSize))
	if query.At != "" {
		req.query.Set("resourceVersion", query.At)
		req.query.Set("resourceVersionMatch", "Exact")
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel() // which also frees a page that was asked for and not read
	var version string
	tokens, repeated := map[string]bool{}, false
	for next := c.prefetch(ctx, req); next != nil; {
		reply, err := next()
		if err != nil {
			return "", c.explainNotFound(ctx, query.Resource, err)
		}
		next = nil
		err = encoding.readPage(reply, func(pageVersion, token string) {
			version = pageVersion
			repeated = tokens[token]
			if token != "" && !repeated {
				tokens[token] = true
				req = req.continuedAt(token, read.nextLimit(c.pageSize))
				next = c.prefetch(ctx, req)
			}
		}, func(object source.Object) {
			read.objects++
			visit(object)
		})
		reply.close()
		read.bytes += reply.bytesRead
		if repeated {
			err = errRepeatedPage
		}
		if err != nil {
			return "", c.fallBack(query.Resource, fmt.Errorf("listing %s: %w", query.Resource.Plural, err))
		}
	}
	return version, nil
}

// tally is what a list has read so far.
type tally struct{ objects, bytes int }

// For each page the API server passes over all that is left of the list, so a
// long list in small pages costs it more than the objects do.
const (
	pageBytes      = 16 << 20
	mostPageGrowth = 10
)

// nextLimit lets pages grow once the objects are known to be small.
func (t tally) nextLimit(least int) int {
	if t.objects == 0 || t.bytes == 0 {
		return least
	}
	return min(max(pageBytes*t.objects/t.bytes, least), mostPageGrowth*least)
}

var errRepeatedPage = errors.New("the server gave the same continue token twice, so the list would never end")

// continuedAt returns the request for the next page, whose token holds the version.
func (r request) continuedAt(token string, limit int) request {
	r.query = maps.Clone(r.query)
	r.query.Set("limit", strconv.Itoa(limit))
	r.query.Del("resourceVersion")
	r.query.Del("resourceVersionMatch")
	r.query.Set("continue", token)
	r.isBulk = true
	return r
}

// CheckVersion implements source.Live. It costs a page of one object's metadata.
func (c *Client) CheckVersion(ctx context.Context, query source.Query, version string) error {
	req, err := requestFor(source.Query{Resource: query.Resource, Namespace: query.Namespace})
	if err != nil {
		return err
	}
	encoding := c.encodingFor(query.Resource)
	req.accept = encoding.accept(true)
	req.query.Set("limit", "1")
	reply, err := c.send(ctx, req)
	if err != nil {
		return c.explainNotFound(ctx, query.Resource, err)
	}
	defer reply.close()
	var current string
	if err := encoding.readPage(reply, func(pageVersion, _ string) { current = pageVersion }, func(source.Object) {}); err != nil {
		return c.fallBack(query.Resource, err)
	}
	// An aggregated API may have versions that cannot be compared.
	order, err := resourceversion.CompareResourceVersion(current, version)
	if err == nil && order < 0 {
		return fmt.Errorf("%w: the server is at %s, which is before %s", source.ErrExpired, current, version)
	}
	return nil
}

func requestFor(query source.Query) (request, error) {
	for _, segment := range []string{query.Namespace, query.Name} {
		if len(content.IsPathSegmentName(segment)) > 0 {
			return request{}, fmt.Errorf("%q cannot be the name of an object", segment)
		}
	}
	req := request{path: groupVersionPath(query.Resource.GroupVersion()), query: url.Values{}}
	if query.Namespace != "" {
		req.path += "/namespaces/" + query.Namespace
	}
	req.path = path.Join(req.path, query.Resource.Plural, query.Name)
	if query.LabelSelector != "" {
		req.query.Set("labelSelector", query.LabelSelector)
	}
	if query.FieldSelector != "" {
		req.query.Set("fieldSelector", query.FieldSelector)
	}
	return req, nil
}

func (c *Client) prefetch(ctx context.Context, req request) (wait func() (*answer, error)) {
	var (
		reply *answer
		err   error
	)
	done := make(chan struct{})
	go func() {
		defer close(done)
		reply, err = c.send(ctx, req)
	}()
	return func() (*answer, error) {
		<-done
		return reply, err
	}
}

func (c *Client) get(ctx context.Context, req request, encoding encoding, visit func(source.Object)) error {
	req.accept = encoding.accept(false)
	reply, err := c.send(ctx, req)
	if isStatusNotFound(err) {
		return nil
	}
	if err != nil {
		return err
	}
	defer reply.close()
	return encoding.readJSONObject(jsontext.NewDecoder(reply, object.Lenient...), visit)
}

func (e encoding) readPage(reply *answer, page func(version, next string), visit func(source.Object)) error {
	if reply.isProtobuf {
		return e.readProtobufPage(reply, page, visit)
	}
	return e.readJSONPage(reply, page, visit)
}

func (e encoding) readProtobufPage(body io.Reader, page func(version, next string), visit func(source.Object)) error {
	return protobuf.ReadList(body, page, func(item []byte) error {
		return e.visitItem(item, encoding.fromProtobuf, visit)
	})
}

// errNotAList keeps a proxy's 200 from reading as an empty cluster.
var errNotAList = errors.New("the answer is not a list")

func (e encoding) readJSONPage(body io.Reader, page func(version, next string), visit func(source.Object)) error {
	decoder := jsontext.NewDecoder(body, object.Lenient...)
	token, err := decoder.ReadToken()
	if err != nil {
		return err
	}
	if token.Kind() != '{' {
		return errNotAList
	}
	var hasMetadata, hasItems bool
	for decoder.PeekKind() != '}' {
		name, err := decoder.ReadToken()
		if err != nil {
			return err
		}
		switch name.String() {
		case "metadata":
			var metadata any
			metadata, err = object.Read(decoder)
			if err == nil {
				hasMetadata = true
				page(object.StringAt(metadata, "resourceVersion"), object.StringAt(metadata, "continue"))
			}
		case "items":
			hasItems = true
			err = e.readJSONItems(decoder, visit)
		default:
			err = decoder.SkipValue()
		}
		if err != nil {
			return err
		}
	}
	if !hasMetadata || !hasItems {
		return errNotAList
	}
	_, err = io.Copy(io.Discard, body) // so that the connection can be used again
	return err
}

func (e encoding) readJSONItems(decoder *jsontext.Decoder, visit func(source.Object)) error {
	token, err := decoder.ReadToken()
	switch {
	case err != nil || token.Kind() == 'n':
		return err
	case token.Kind() != '[':
		return errNotAList
	}
	for decoder.PeekKind() != ']' {
		if err := e.readJSONObject(decoder, visit); err != nil {
			return err
		}
	}
	_, err = decoder.ReadToken()
	return err
}

func (e encoding) readJSONObject(decoder *jsontext.Decoder, visit func(source.Object)) error {
	if e.skip != nil {
		text, err := decoder.ReadValue()
		if err != nil {
			return err
		}
		return e.visitItem(text, encoding.fromJSONText, visit)
	}
	object, err := e.fromJSON(decoder)
	if err == nil {
		visit(object)
	}
	return err
}
