package objectstore

import (
	"bytes"
	"io"
	"testing"

	"github.com/klauspost/compress/snappy"

	"github.com/kollect/kollect/api/v1alpha1"
)

func TestEachCompressionReachesParquetsPages(t *testing.T) {
	f := newFixture(t, "gcs", "", "")
	f.Settings.ObjectStore = &v1alpha1.ObjectStoreSettings{Format: "parquet"}
	for compression, want := range map[string]string{"": "SNAPPY", "none": "UNCOMPRESSED", "gzip": "GZIP", "snappy": "SNAPPY", "zstd": "ZSTD"} {
		f.Settings.Serialization.Compression = compression
		f.run(web)
		f.Equal("codec for "+compression, f.duckdb("SELECT DISTINCT compression FROM parquet_metadata('inventory/*/*/*/items.parquet')"), []string{want})
	}
}

func TestASnappyObjectIsInTheFramingFormat(t *testing.T) {
	f := newFixture(t, "gcs", "json", "snappy")
	f.run(web)
	packed := f.get("inventory/prod/team-a/apps.json.sz")
	text, err := io.ReadAll(snappy.NewReader(bytes.NewReader(packed)))
	if err != nil || !bytes.Contains(packed, []byte("sNaPpY")) || !bytes.Contains(text, web.AppendJSON(nil)) {
		t.Errorf("%q unpacks to %q: %v", packed, text, err)
	}
}

func TestANewPathTemplateMovesTheObjectsAndLeavesNone(t *testing.T) {
	f := newFixture(t, "gcs", "parquet", "")
	f.run(web)
	f.Settings.PathTemplate = "{name}/{namespace}/{cluster}{extension}"
	f.run(web)
	f.Equal("keys", f.keys(), []string{"apps/team-a/prod.manifest.json", "apps/team-a/prod.parquet", "apps/team-a/prod.rows.ndjson.gz"})
}

func TestACloudsOwnSchemeNamesTheBucket(t *testing.T) {
	for kind, address := range map[string]string{"s3": "s3://lake/a/b", "gcs": "gs://lake/a/b/"} {
		settings := v1alpha1.SinkSettings{Type: kind, SinkCommon: v1alpha1.SinkCommon{Endpoint: address}}
		if where, err := parseEndpoint(settings); err != nil || where.bucket != "lake" || where.prefix != "a/b/" || where.server != nil {
			t.Errorf("%s is %+v, %v", address, where, err)
		}
	}
}
