// Package versioning decides when a version of a row, of coverage or of a run
// begins and ends, and what it is, so that history means the same in SQLite and
// in PostgreSQL. It does no I/O.
package versioning

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/sink"
)

// Documents holds JSON that many versions or runs share, by its digest: a
// profile's definitions, or what an inventory's targets ask for.
type Documents map[string]string

// add returns the digest of a value.
func (d Documents) add(value any) string {
	body := encode(value)
	sum := sha256.Sum256([]byte(body))
	digest := hex.EncodeToString(sum[:8])
	d[digest] = body
	return digest
}

var encoding = json.JoinOptions(json.Deterministic(true), json.OmitZeroStructFields(true), jsontext.AllowInvalidUTF8(true))

func encode(value any) string {
	data, _ := json.Marshal(value, encoding) // Our own plain types always encode.
	return string(data)
}

// Decode reads JSON that this package wrote. Empty text leaves the value alone.
func Decode(text string, value any) error {
	if text == "" {
		return nil
	}
	return json.Unmarshal([]byte(text), value)
}

// EncodeWriter returns the stored form of a writer: "{}" for none.
func EncodeWriter(writer inventory.Writer) string { return encode(writer) }

// DecodeWriter reads what EncodeWriter wrote.
func DecodeWriter(text string) (writer inventory.Writer, err error) {
	if err := json.Unmarshal([]byte(text), &writer); err != nil {
		return writer, sink.Terminal(fmt.Errorf("the record of who wrote this inventory is damaged: set its writer column to '{}': %w", err))
	}
	return writer, nil
}

// Names shares the strings that many loaded rows have in common.
type Names map[string]string

// Of returns the one copy of name.
func (n Names) Of(name []byte) string {
	shared, found := n[string(name)]
	if !found {
		shared = string(name)
		n[shared] = shared
	}
	return shared
}

// Definitions shares one Provenance among the loaded rows of each definition.
type Definitions struct {
	// Read returns the document of a digest, or "" if there is none.
	Read  func(digest string) (string, error)
	known map[string]*inventory.Provenance
}

// Of returns the provenance for a digest. It is empty, and not nil, for a
// version of the first format, which has no digest.
func (d *Definitions) Of(digest string) (*inventory.Provenance, error) {
	if provenance, found := d.known[digest]; found {
		return provenance, nil
	}
	provenance := &inventory.Provenance{}
	if digest != "" {
		body, err := d.Read(digest)
		if err != nil {
			return nil, err
		}
		// Damaged definitions count as unknown, and the next export writes them again.
		_ = Decode(body, &provenance.Definitions)
	}
	if d.known == nil {
		d.known = map[string]*inventory.Provenance{}
	}
	d.known[digest] = provenance
	return provenance, nil
}

// Provenance joins the definitions of a digest with a version's field managers.
func (d *Definitions) Provenance(digest, fieldManagers string) (*inventory.Provenance, error) {
	shared, err := d.Of(digest)
	if err != nil || fieldManagers == "" {
		return shared, err
	}
	own := &inventory.Provenance{Definitions: shared.Definitions}
	// Damaged managers count as unknown.
	_ = Decode(fieldManagers, &own.Managers)
	return own, nil
}
