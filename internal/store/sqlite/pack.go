package sqlite

import (
	"bytes"
	"context"
	"crypto/sha256"
	"database/sql"
	"database/sql/driver"
	"encoding/binary"
	"errors"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"
	"k8s.io/utils/lru"
)

// Large rows are stored as their difference from a base, which zstd takes as
// its dictionary:
//
//	a target's base    a sample of its first large rows
//	 ├─ a first version
//	 └─ an object's base    its first version, once there is a second
//	     └─ each further version
//
// So a row costs what sets it apart from its kind, a further version costs its
// difference, and reading any of them takes at most three steps.
const (
	// packFrom is the size of content from which it is packed.
	packFrom = 1 << 10
	// sampleBytes bounds a target's base.
	sampleBytes = 64 << 10
)

var newline = []byte("\n")

// base is a dictionary. Its id comes from its content, so one id means the same
// in every store.
type base struct {
	id      int64
	content []byte
}

func newBase(name string, content []byte) base {
	sum := sha256.Sum256(append([]byte(name+"\n"), content...))
	return base{id: int64(binary.BigEndian.Uint64(sum[:]) >> 1), content: content}
}

// packer compresses for one connection. It keeps its encoder from base to base,
// since a watch changes the base with each row, and a new encoder takes megabytes.
type packer struct {
	encoder *zstd.Encoder
	// baseID is that of the encoder's dictionary. Changing it costs far more than a row does.
	baseID int64
	buffer []byte
}

func (p *packer) pack(against base, content []byte) ([]byte, error) {
	if p.encoder == nil {
		// Each row costs a copy of the encoder's tables, which are smallest at this level.
		encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest),
			zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(2<<20), zstd.WithLowerEncoderMem(true))
		if err != nil {
			return nil, err
		}
		p.encoder, p.baseID = encoder, 0
	}
	if p.baseID != against.id {
		dictionary := zstd.WithEncoderDictDelete()
		if against.id != 0 {
			dictionary = zstd.WithEncoderDictRaw(1, against.content)
		}
		if err := p.encoder.ResetWithOptions(nil, dictionary); err != nil {
			return nil, err
		}
		p.baseID = against.id
	}
	p.buffer = p.encoder.EncodeAll(content, p.buffer[:0])
	return bytes.Clone(p.buffer), nil
}

var decoders = sync.Pool{New: func() any {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(math.MaxInt32)) // These options are valid.
	return decoder
}}

// unpack returns nil if the bytes are damaged. No bytes at all stand for the base itself.
func unpack(packed, baseContent []byte) []byte {
	if len(packed) == 0 {
		return baseContent
	}
	decoder := decoders.Get().(*zstd.Decoder)
	defer decoders.Put(decoder)
	if err := decoder.ResetWithOptions(nil, zstd.WithDecoderDictRaw(1, baseContent)); err != nil {
		return nil
	}
	content, err := decoder.DecodeAll(packed, nil)
	if err != nil {
		return nil
	}
	return content
}

// samples keeps the content of the targets' bases that were last used.
var samples = lru.New(64)

func unpackSample(id int64, packed []byte) []byte {
	if content, found := samples.Get(id); found {
		return content.([]byte)
	}
	content := unpack(packed, nil)
	if content != nil {
		samples.Add(id, content)
	}
	return content
}

const (
	// withBases follows row_versions v, and packedArguments are then what unpackArguments takes.
	withBases       = ` LEFT JOIN bases b ON b.id = v.base LEFT JOIN bases p ON p.id = b.parent `
	packedArguments = `v.packed, b.id, b.packed, p.id, p.packed`

	contentColumn = `CASE WHEN v.base IS NULL THEN CAST(v.attributes || char(10) || coalesce(v.field_managers, '') AS BLOB)
		ELSE kollect_content(` + packedArguments + `) END`
	attributesColumn = `CASE WHEN v.base IS NULL THEN v.attributes ELSE kollect_attributes(` + packedArguments + `) END`
)

func unpackArguments(args []driver.Value) []byte {
	packed, _ := args[0].([]byte)
	baseID, _ := args[1].(int64)
	basePacked, _ := args[2].([]byte)
	parentID, hasParent := args[3].(int64)
	parentPacked, _ := args[4].([]byte)
	if hasParent {
		return unpack(packed, unpack(basePacked, unpackSample(parentID, parentPacked)))
	}
	return unpack(packed, unpackSample(baseID, basePacked))
}

// bases finds and makes the bases of one transaction.
type bases struct {
	tx       *sql.Tx
	packer   *packer
	byTarget map[string]base
}

// ofTarget returns a target's base. The first time, sample gives its content.
func (b *bases) ofTarget(ctx context.Context, target string, sample func() []byte) (base, error) {
	if found, known := b.byTarget[target]; known {
		return found, nil
	}
	var found base
	var packed []byte
	err := b.tx.QueryRowContext(ctx, `SELECT id, packed FROM bases WHERE target = ?`, target).Scan(&found.id, &packed)
	if err != nil && !errors.Is(err, sql.ErrNoRows) {
		return base{}, err
	}
	found.content = unpackSample(found.id, packed)
	if found.content == nil {
		content := sample()
		found = newBase(target, content[:min(len(content), sampleBytes)])
		packed, err = b.packer.pack(base{}, found.content)
		if err != nil {
			return base{}, err
		}
		if _, err := b.tx.ExecContext(ctx, `REPLACE INTO bases (id, target, packed) VALUES (?, ?, ?)`, found.id, target, packed); err != nil {
			return base{}, err
		}
	}
	if b.byTarget == nil {
		b.byTarget = map[string]base{}
	}
	b.byTarget[target] = found
	return found, nil
}

// ofObject returns the base for the version that follows a packed one. It is
// zero if the earlier version is damaged, or has drifted so far from its base
// that starting anew is cheaper.
func (b *bases) ofObject(ctx context.Context, previous *storedRow) (base, error) {
	var packed, basePacked, parentPacked []byte
	var parent sql.NullInt64
	err := b.tx.QueryRowContext(ctx, `SELECT v.packed, b.packed, p.id, p.packed FROM row_versions v`+withBases+`WHERE v.id = ?`,
		previous.id).Scan(&packed, &basePacked, &parent, &parentPacked)
	switch {
	case err != nil || len(previous.content) == 0:
		return base{}, err
	case parent.Valid && 2*len(packed) > len(basePacked):
		return base{}, nil
	case parent.Valid:
		return base{id: previous.base, content: unpack(basePacked, unpackSample(parent.Int64, parentPacked))}, nil
	}
	// The earlier version's bytes move into the new base, and are not stored twice.
	own := newBase("", previous.content)
	_, err = b.tx.ExecContext(ctx, `INSERT OR IGNORE INTO bases (id, parent, packed) VALUES (?1, ?2, ?3)`, own.id, previous.base, packed)
	if err != nil {
		return base{}, err
	}
	_, err = b.tx.ExecContext(ctx, `UPDATE row_versions SET base = ?, packed = NULL WHERE id = ?`, own.id, previous.id)
	return own, err
}
