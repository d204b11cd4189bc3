package protobuf

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"math/rand"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"google.golang.org/protobuf/encoding/protowire"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/apitesting/fuzzer"
	metafuzzer "k8s.io/apimachinery/pkg/apis/meta/fuzzer"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/kollect/kollect/internal/object"
	"github.com/kollect/kollect/internal/object/fieldmask"
)

type generated interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// randomMask keeps a random part of value.
func randomMask(random *rand.Rand, value any) *fieldmask.Mask {
	mask := fieldmask.Presence
	switch random.Intn(10) {
	case 0:
		return fieldmask.Whole
	case 1:
		return mask
	}
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if random.Intn(3) > 0 {
				mask = fieldmask.Union(mask, fieldmask.Field(name, randomMask(random, value[name])))
			}
		}
	case []any:
		if len(value) > 0 {
			mask = fieldmask.Each(randomMask(random, value[0]))
		}
	}
	return mask
}

func TestEveryBuiltInKindDecodesAsItsJSONDoes(t *testing.T) {
	kinds := 0
	var scratch object.Scratch
	for kind, goType := range scheme.Scheme.AllKnownTypes() {
		if _, isObject := reflect.New(goType).Interface().(metav1.Object); !isObject || strings.HasSuffix(kind.Kind, "Review") {
			continue
		}
		kinds++
		for seed := range int64(4) {
			filled := reflect.New(goType).Interface().(generated)
			fuzzer.FuzzerFor(metafuzzer.Funcs, rand.NewSource(seed), scheme.Codecs).Fill(filled)
			// The server's objects have been through protobuf too, in etcd.
			stored := reflect.New(goType).Interface().(generated)
			if err := stored.Unmarshal(must(filled.Marshal())); err != nil {
				t.Fatal(err)
			}
			wire, whole := must(stored.Marshal()), must(object.Parse(must(json.Marshal(stored))))
			for _, mask := range []*fieldmask.Mask{fieldmask.Whole, randomMask(rand.New(rand.NewSource(seed)), whole)} {
				scratch.Reset()
				got, err := Describe(stored).Decode(wire, mask, &scratch)
				if err != nil {
					t.Fatalf("%v, seed %d: %v", kind, seed, err)
				}
				if want := mask.Apply(whole); !reflect.DeepEqual(want, any(got)) {
					t.Fatalf("%v, seed %d (-json +protobuf):\n%s", kind, seed, cmp.Diff(want, any(got)))
				}
			}
		}
	}
	if kinds < 100 {
		t.Fatalf("only %d kinds were tried", kinds)
	}
}

func TestMasksThatNeedJSON(t *testing.T) {
	for name, test := range map[string]struct {
		sample any
		mask   *fieldmask.Mask
		want   bool
	}{
		"a whole Deployment":        {&appsv1.Deployment{}, fieldmask.Whole, true},
		"any key of a map":          {&appsv1.Deployment{}, fieldmask.Path("metadata", "labels", "anything"), true},
		"a member of an inlined":    {&corev1.Pod{}, fieldmask.Field("spec", fieldmask.Field("volumes", fieldmask.Each(fieldmask.Path("emptyDir")))), true},
		"a field from the future":   {&appsv1.Deployment{}, fieldmask.Path("spec", "warpFactor"), false},
		"the same, in a list":       {&corev1.Pod{}, fieldmask.Field("spec", fieldmask.Field("containers", fieldmask.Each(fieldmask.Path("warpFactor")))), false},
		"claim templates have kind": {&appsv1.StatefulSet{}, fieldmask.Path("spec"), false},
		"the rest of a StatefulSet": {&appsv1.StatefulSet{}, fieldmask.Path("spec", "template"), true},
	} {
		if got := Describe(test.sample).CanAnswer(test.mask); got != test.want {
			t.Errorf("%s: CanAnswer = %v", name, got)
		}
	}
}

func TestAnUnknownFieldMattersOnlyWhereEveryFieldIsKept(t *testing.T) {
	wire := must((&corev1.ConfigMap{Data: map[string]string{"a": "b"}}).Marshal())
	wire = protowire.AppendString(protowire.AppendTag(wire, 99, protowire.BytesType), "new")
	message := Describe(&corev1.ConfigMap{})
	if _, err := message.Decode(wire, fieldmask.Whole, nil); !errors.Is(err, ErrUnknownField) {
		t.Errorf("whole object: %v", err)
	}
	if got, err := message.Decode(wire, fieldmask.Path("data"), nil); err != nil || object.StringAt(got, "data", "a") != "b" {
		t.Errorf("one field: %v, %v", got, err)
	}
}

func TestAListCutShortIsNeverAWholeOne(t *testing.T) {
	list := &corev1.ConfigMapList{ListMeta: metav1.ListMeta{ResourceVersion: "7"}, Items: make([]corev1.ConfigMap, 3)}
	envelope := append([]byte(magic), must((&runtime.Unknown{Raw: must(list.Marshal())}).Marshal())...)
	for size := range len(envelope) + 1 {
		items := 0
		err := ReadList(bytes.NewReader(envelope[:size]), func(string, string) {}, func([]byte) error { items++; return nil })
		if err == nil && items != 3 || errors.Is(err, io.EOF) || size == len(envelope) && err != nil {
			t.Fatalf("%d of %d bytes gave %d items and %v", size, len(envelope), items, err)
		}
	}
}
