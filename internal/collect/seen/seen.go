// Package seen lets a run pass over the objects that the run before it has seen
// as they are now. Decoding and scrubbing are most of the cost of a whole object,
// and most objects do not change from one run to the next.
//
// For each row it keeps a tag, which is a keyed hash of this statement:
//
//	this build, with this program, made of these bytes the row with this hash
//
// Such a statement stays true whatever becomes of the cluster or the store. So
// no resource version is trusted, and a tag that is old, lost or damaged costs
// only time. The key keeps a tag from telling whether a guess at a Secret is right.
package seen

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/kollect/kollect/internal/extract"
	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/version"
)

// Sum is the SHA-256 of an object as the API server sent it.
type Sum = [sha256.Size]byte

type tag = uint64

const tagBytes = 8

// Cache has the tags of one cluster. It is safe for concurrent use, once it has
// been offered its rows.
type Cache struct {
	path string
	// salt stands for the key and the build.
	salt []byte
	// earlier are the last run's tags, sorted, and stubs the rows that a store holds.
	earlier []tag
	stubs   inventory.RowMap

	mu    sync.Mutex
	noted map[inventory.TargetID][]tag
}

// Open reads the tags at path, if there are any of this build and key.
func Open(path string, key []byte) (*Cache, error) {
	build, err := describeBuild()
	if err != nil {
		return nil, err
	}
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(build))
	c := &Cache{path: path, salt: mac.Sum(nil), stubs: inventory.RowMap{}, noted: map[inventory.TargetID][]tag{}}

	data, _ := os.ReadFile(path) // Without the file, every object is decoded.
	for ; len(data) >= tagBytes; data = data[tagBytes:] {
		c.earlier = append(c.earlier, binary.BigEndian.Uint64(data))
	}
	if !c.has(c.ownTag()) {
		c.earlier = nil
	}
	return c, nil
}

// describeBuild tells apart even the builds that have no version, since each may
// scrub differently.
func describeBuild() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	file, err := os.Stat(path)
	if err != nil {
		return "", err
	}
	return fmt.Sprint(version.String(), " ", file.Size(), " ", file.ModTime().UnixNano()), nil
}

// IsEmpty reports whether no object can be passed over, so that no rows need be offered.
func (c *Cache) IsEmpty() bool { return len(c.earlier) == 0 }

// Offer gives the cache the rows that a store holds. They may be stubs.
func (c *Cache) Offer(rows []*inventory.Row) {
	for _, row := range rows {
		c.stubs.Put(row)
	}
}

// Row returns the offered row that a program would make of an object, or nil if
// that is not known. Identity is the row's own, without attributes.
func (c *Cache) Row(identity *inventory.Row, program *extract.Program, object Sum) *inventory.Row {
	stub := c.stubs.Get(identity.Key())
	if stub == nil || !c.has(c.tagOf(stub, program, object)) {
		return nil
	}
	// An object's bytes do not name the version of the API that they came from,
	// and a row's hash does not cover its definitions.
	if stub.Version != identity.Version || !program.Defines(stub) {
		return nil
	}
	return stub
}

// Note records, for the next run, that a program made a row of an object.
func (c *Cache) Note(row *inventory.Row, program *extract.Program, object Sum) {
	noted := c.tagOf(row, program, object)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.noted[row.Target] = append(c.noted[row.Target], noted)
}

// Forget has the next run decode all the objects of a target.
func (c *Cache) Forget(target inventory.TargetID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.noted, target)
}

// Save replaces the file with what was noted. A run that noted nothing, as when
// the cluster was down, leaves it.
func (c *Cache) Save() error {
	c.mu.Lock()
	defer c.mu.Unlock()
	tags := []tag{c.ownTag()}
	for _, ofTarget := range c.noted {
		tags = append(tags, ofTarget...)
	}
	slices.Sort(tags)
	if len(tags) == 1 || slices.Equal(tags, c.earlier) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(c.path), 0o700); err != nil {
		return err
	}
	data, err := binary.Append(nil, binary.BigEndian, tags)
	if err != nil {
		return err
	}
	// Any mixture of two runs' tags is still true, so the file is written in place.
	return os.WriteFile(c.path, data, 0o600)
}

func (c *Cache) has(wanted tag) bool {
	_, found := slices.BinarySearch(c.earlier, wanted)
	return found
}

// ownTag is among the tags of this build and key alone.
func (c *Cache) ownTag() tag { return shorten(sha256.Sum256(c.salt)) }

func (c *Cache) tagOf(row *inventory.Row, program *extract.Program, object Sum) tag {
	statement := make([]byte, 0, 256)
	statement = append(statement, c.salt...)
	statement = append(statement, program.Fingerprint()...)
	statement = append(statement, object[:]...)
	statement = append(statement, row.Hash[:]...)
	return shorten(sha256.Sum256(statement))
}

// shorten keeps 64 bits. Among a million tags, a changed object then passes for
// a known one once in 10^13.
func shorten(sum Sum) tag { return binary.BigEndian.Uint64(sum[:]) }
