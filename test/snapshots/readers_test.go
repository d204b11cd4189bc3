package snapshots_test

import (
	"testing"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/buckettest"
	"github.com/kollect/kollect/internal/testenv/kubetest"
	"github.com/kollect/kollect/internal/testenv/outlettest"
)

// export writes a cluster's Deployments into a bucket.
func export(t *testing.T, bucket *buckettest.Bucket, format, cluster, deployments string) {
	t.Helper()
	user, outlet := testenv.NewUser(t), outlettest.Bucket(bucket)
	outlet.Settings.Serialization = &v1alpha1.Serialization{Format: format}
	user.Write("config.yaml", outlettest.Manifests(t, "default", outlet)+`---
apiVersion: kollect.dev/v1alpha1
kind: KollectProfile
metadata: {name: images}
spec:
  targetGVK: {group: apps, version: v1, kind: Deployment}
  attributes: [{name: image, path: "$.spec.template.spec.containers[0].image"}, {name: count, path: "cel:-1"}]
`)
	user.Pipe(deployments, 0, "collect", "--config", "config.yaml", "--from", "-", "--cluster", cluster, "--store", "none")
}

func TestDuckDBReadsTwoClustersAsOneHivePartitionedTable(t *testing.T) {
	for _, bucket := range []*buckettest.Bucket{buckettest.S3(t), buckettest.GCS(t)} {
		export(t, bucket, "parquet", "prod", kubetest.Deployment("shop", "web", "web:1")+kubetest.Deployment("data", "db", "db:1"))
		export(t, bucket, "parquet", "arn:aws:eks:eu:1:cluster/Stage 2", kubetest.Deployment("shop", "web", "web:2"))
		const table = "read_parquet('inventory/*/*/*/items.parquet', hive_partitioning = true)"
		c, objects := testenv.Checks{T: t}, bucket.Objects()
		c.Equal(bucket.Type, testenv.DuckDB(t, objects, "SELECT cluster, inventory_namespace, inventory_name, name, attr_image, attributes FROM "+table+" ORDER BY ALL"), []string{
			`arn:aws:eks:eu:1:cluster/Stage 2|_cli|default|web|web:2|{"count":-1,"image":"web:2"}`,
			`prod|_cli|default|db|db:1|{"count":-1,"image":"db:1"}`,
			`prod|_cli|default|web|web:1|{"count":-1,"image":"web:1"}`,
		})

		// The key alone must tell DuckDB that it need not open this file.
		objects["inventory/cluster=unread/inventory_namespace=_cli/inventory_name=default/items.parquet"] = "not Parquet"
		c.Equal("one partition", testenv.DuckDB(t, objects, "SELECT count(*) FROM "+table+" WHERE cluster = 'prod'"), []string{"2"})
	}
}

func TestACSVCellThatLooksLikeAFormulaStaysText(t *testing.T) {
	bucket := buckettest.GCS(t)
	export(t, bucket, "csv", "prod", kubetest.Deployment("shop", "web", "=SUM(A1,2)"))
	cells := testenv.DuckDB(t, bucket.Objects(), "SELECT image, count, typeof(count) FROM 'inventory/prod/_cli/default.csv'")
	testenv.Checks{T: t}.Equal("cells", cells, []string{"'=SUM(A1,2)|-1|BIGINT"})
}
