package cluster

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
	"github.com/kollect/kollect/internal/source"
	"github.com/kollect/kollect/internal/source/cluster/protobuf"
)

// encoding is the cheapest way for the server to send what a query reads.
// The server's work is most of the cost of a list, and protobuf halves it.
type encoding struct {
	resource     source.Resource
	mask         *fieldmask.Mask
	metadataOnly bool
	// message is nil if only JSON can answer.
	message *protobuf.Message
	// scratch is nil unless each object is only lent to its reader.
	scratch *object.Scratch
	// skip is source.Query's.
	skip func(encoded []byte, identity source.Object) bool
}

func (c *Client) encodingFor(resource source.Resource, masks ...*fieldmask.Mask) encoding {
	mask := fieldmask.Union(source.Identity, fieldmask.Union(masks...))
	chosen := encoding{resource: resource, mask: mask, metadataOnly: metadataAnswers(resource, mask)}
	if _, needsJSON := c.needsJSON.Load(resource); needsJSON {
		return chosen
	}
	var sample runtime.Object = &metav1.PartialObjectMetadata{}
	if !chosen.metadataOnly {
		var err error
		sample, err = scheme.Scheme.New(resource.GroupVersionKind)
		if err != nil {
			return chosen // not built in
		}
	}
	if message := protobuf.Describe(sample); message.CanAnswer(mask) {
		chosen.message = message
	}
	return chosen
}

// annotatedOnConversion are the kinds for which the server keeps some fields in
// annotations. It adds those in a conversion that a metadata-only list skips.
var annotatedOnConversion = map[schema.GroupKind]bool{
	{Group: "apps", Kind: "DaemonSet"}:                      true,
	{Group: "autoscaling", Kind: "HorizontalPodAutoscaler"}: true,
}

func metadataAnswers(resource source.Resource, mask *fieldmask.Mask) bool {
	if annotatedOnConversion[resource.GroupKind()] && mask.Member("metadata").Member("annotations") != nil {
		return false
	}
	for name := range mask.Fields() {
		if name != "apiVersion" && name != "kind" && name != "metadata" {
			return false
		}
	}
	return mask.Element() == nil
}

// accept ends in plain JSON, which every aggregated API can send.
func (e encoding) accept(list bool) string {
	var as string
	if e.metadataOnly {
		as = ";g=meta.k8s.io;v=v1;as=PartialObjectMetadata"
		if list {
			as += "List"
		}
	}
	var offers []string
	if e.message != nil {
		offers = append(offers, runtime.ContentTypeProtobuf+as)
	}
	if e.metadataOnly {
		offers = append(offers, runtime.ContentTypeJSON+as)
	}
	return strings.Join(append(offers, runtime.ContentTypeJSON), ",")
}

func isProtobuf(contentType string) bool {
	return strings.HasPrefix(contentType, runtime.ContentTypeProtobuf)
}

func (e encoding) fromProtobuf(data []byte) (source.Object, error) {
	if e.message == nil {
		return nil, errors.New("the API server sent protobuf, which was not asked for")
	}
	e.scratch.Reset()
	object, err := e.message.Decode(data, e.mask, e.scratch)
	if err != nil {
		return nil, err
	}
	return e.finish(object)
}

func (e encoding) fromJSON(decoder *jsontext.Decoder) (source.Object, error) {
	value, err := e.mask.Read(decoder)
	if err != nil {
		return nil, err
	}
	return e.finishJSON(value)
}

// finishJSON also drops what the protobuf decoder never gives.
func (e encoding) finishJSON(value any) (source.Object, error) {
	source.DropNullCreationTimes(value)
	return e.finish(value)
}

func (e encoding) fromJSONText(text []byte) (source.Object, error) {
	return e.fromJSON(jsontext.NewDecoder(bytes.NewBuffer(text), object.Lenient...))
}

// visitItem decodes an item of a list, unless the query skips it.
func (e encoding) visitItem(item []byte, decode func(encoding, []byte) (source.Object, error), visit func(source.Object)) error {
	if e.skip != nil {
		narrow := e
		narrow.mask = source.Identity
		identity, err := decode(narrow, item)
		if err != nil || e.skip(item, identity) {
			return err
		}
	}
	decoded, err := decode(e, item)
	if err == nil {
		visit(decoded)
	}
	return err
}

// finish makes an object the same whichever way it came.
func (e encoding) finish(value any) (source.Object, error) {
	object, ok := value.(source.Object)
	_, hasMetadata := object["metadata"].(map[string]any)
	if !ok || !hasMetadata {
		return nil, errors.New("the API server sent an item that is not an object with metadata")
	}
	object["apiVersion"], object["kind"] = e.resource.GroupVersion().String(), e.resource.Kind
	return object, nil
}

// fallBack has the resource read as JSON from now on if err calls for that,
// and then returns an error that makes the caller start again.
func (c *Client) fallBack(resource source.Resource, err error) error {
	if !errors.Is(err, protobuf.ErrUnknownField) {
		return err
	}
	c.needsJSON.Store(resource, true)
	return fmt.Errorf("%w: %w", source.ErrExpired, err)
}
