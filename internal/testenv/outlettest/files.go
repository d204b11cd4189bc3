package outlettest

import (
	"compress/gzip"
	"fmt"
	"io"
	"path"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"sigs.k8s.io/yaml"

	"github.com/kollect/kollect/internal/inventory"
	"github.com/kollect/kollect/internal/testenv/buckettest"
	"github.com/kollect/kollect/internal/testenv/gittest"
)

// Git is the branch main of a repository, over HTTPS.
func Git(server *gittest.Server, repository *gittest.Repository) Outlet {
	resolved := server.Sink(repository.HTTPS)
	return Outlet{resolved.Settings.Type, resolved.Settings, resolved.Credentials.Data, func(t testing.TB, cluster string) Held {
		held := InFiles(t, repository.Files("main"), cluster)
		held.Stamp = repository.Tip("main")
		return held
	}}
}

// Bucket is a whole bucket. One with parts must not be read during an export.
func Bucket(bucket *buckettest.Bucket) Outlet {
	resolved := bucket.Sink()
	return Outlet{resolved.Settings.Type, resolved.Settings, resolved.Credentials.Data, func(t testing.TB, cluster string) Held {
		held := InFiles(t, bucket.Objects(), cluster)
		held.Stamp = fmt.Sprint(bucket.Writes.Load())
		return held
	}}
}

// InFiles reads files that have the default paths. It gives no stamp.
func InFiles(t testing.TB, files map[string]string, cluster string) (held Held) {
	t.Helper()
	for name, content := range files {
		switch place := strings.NewReplacer("inventory/cluster=", "", "inventory/", "").Replace(name); {
		case strings.HasPrefix(place, cluster+"/"):
			held.Rows = append(held.Rows, RowsInFile(t, name, content)...)
		case strings.HasPrefix(name, ".kollect/"+cluster+"/") && path.Base(name) == "state.json":
			held.Coverage = coverageIn(t, []byte(content))
		}
	}
	return held
}

// RowsInFile reads a document, or the file of one row. A record, a manifest and
// an index have none. Nor have CSV and Parquet, whose rows are kept beside them.
func RowsInFile(t testing.TB, name, content string) (rows []*inventory.Row) {
	t.Helper()
	if strings.HasPrefix(name, ".kollect/") {
		return nil
	}
	data, err := []byte(content), error(nil)
	switch path.Ext(name) {
	case ".gz":
		return RowsInFile(t, strings.TrimSuffix(name, ".gz"), Gunzip(t, content))
	case ".ndjson":
		return ParseRows(t, content)
	case ".yaml":
		data, err = yaml.YAMLToJSON(data)
		check(t, err)
	case ".json":
	default:
		return nil
	}
	var file struct {
		UID   string           `json:"uid"`
		Items []jsontext.Value `json:"items"`
	}
	if jsontext.Value(data).Kind() == '[' {
		check(t, json.Unmarshal(data, &file.Items))
	} else if check(t, json.Unmarshal(data, &file)); file.UID != "" {
		file.Items = append(file.Items, data)
	}
	for _, item := range file.Items {
		rows = append(rows, parseRow(t, item))
	}
	return rows
}

// Gunzip returns what was compressed.
func Gunzip(t testing.TB, packed string) string {
	t.Helper()
	reader, err := gzip.NewReader(strings.NewReader(packed))
	check(t, err)
	content, err := io.ReadAll(reader)
	check(t, err)
	return string(content)
}

// coverageIn reads that member of a record, or of a synced event.
func coverageIn(t testing.TB, text []byte) inventory.Coverage {
	t.Helper()
	var object struct {
		Coverage inventory.Coverage `json:"coverage"`
	}
	check(t, json.Unmarshal(text, &object))
	return object.Coverage
}
