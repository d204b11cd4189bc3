// Package upgrade holds the built binary to the data that earlier releases
// stored. testdata/FORMAT.vN.yaml has the files of version N of a format, by
// their paths, as the first release with that version wrote them. A fixture is
// never edited. When a format gains a version, add one:
//
//	KOLLECT_BINARY=/path/to/that/release go test ./test/upgrade -run TestRows/git-split -save 2
package upgrade

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/kollect/kollect/internal/testenv"
)

var save = flag.Int("save", 0, "add fixtures of this format version, written by $KOLLECT_BINARY, and test nothing")

func TestMain(m *testing.M) { testenv.Main(m) }

// files holds contents by their paths.
type files = map[string]string

// eachFixture runs a test on every saved version of a format. With -save it
// keeps what write returns instead.
func eachFixture(t *testing.T, format string, write func(testenv.Checks) files, test func(testenv.Checks, files)) {
	c := testenv.Checks{T: t}
	if *save > 0 {
		var text bytes.Buffer
		encoder := yaml.NewEncoder(&text)
		encoder.SetIndent(2)
		c.Must(encoder.Encode(write(c)))
		file, err := os.OpenFile(fmt.Sprintf("testdata/%s.v%d.yaml", format, *save), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
		c.Must(err)
		_, err = text.WriteTo(file)
		c.Must(errors.Join(err, file.Close()))
		return
	}
	paths, _ := filepath.Glob("testdata/" + format + ".v*.yaml")
	if len(paths) == 0 {
		t.Fatalf("there is no fixture of %s", format)
	}
	for _, path := range paths {
		var fixture files
		text, err := os.ReadFile(path)
		c.Must(errors.Join(err, yaml.Unmarshal(text, &fixture)))
		t.Run(filepath.Base(path), func(t *testing.T) { test(testenv.Checks{T: t}, fixture) })
	}
}

func writeAll(user *testenv.User, dir string, all files) {
	for path, content := range all {
		user.Write(filepath.Join(dir, path), content)
	}
}
