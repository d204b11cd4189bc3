package bench

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/minio/minio-go/v7"
	"github.com/minio/minio-go/v7/pkg/credentials"

	"github.com/kollect/kollect/api/v1alpha1"
	"github.com/kollect/kollect/internal/export"
	"github.com/kollect/kollect/internal/testenv/buckettest"
)

// firstExportToBucket gives the bare client the finished objects to upload one
// after another, over a new connection.
func firstExportToBucket(b *testing.B, newBucket func(testing.TB) *buckettest.Bucket, connect func(*buckettest.Bucket) func(key string, data []byte) error) {
	table := workloadTable(bulkRows)
	for _, format := range []string{"json", "csv", "parquet"} {
		bucket := newBucket(b)
		b.Run(format, func(b *testing.B) {
			exportTo := func(prefix string) {
				resolved := bucket.Sink()
				resolved.Settings.Endpoint += "/" + prefix
				resolved.Settings.Serialization = &v1alpha1.Serialization{Format: format}
				_, err := export.Once(b.Context(), table, destinationOf(resolved, "prod"), false)
				check(b, err)
			}
			exportTo("sample")
			sample := map[string][]byte{}
			for _, key := range bucket.Keys() {
				sample[key] = bucket.Get(key)
			}
			bulkCompare(b, exportTo, func(prefix string) {
				defer bucket.Client.CloseIdleConnections()
				put := connect(bucket)
				for key, data := range sample {
					check(b, put(prefix+"/"+key, data))
				}
			})
		})
	}
}

func BenchmarkFirstExportS3(b *testing.B) {
	firstExportToBucket(b, buckettest.S3, func(bucket *buckettest.Bucket) func(string, []byte) error {
		client, err := minio.New(strings.TrimPrefix(bucket.URL, "https://"), &minio.Options{
			Creds: credentials.NewStaticV4(buckettest.AccessKey, buckettest.SecretKey, ""), Secure: true, Transport: bucket.Client.Transport,
		})
		check(b, err)
		return func(key string, data []byte) error {
			_, err := client.PutObject(b.Context(), bucket.Name, key, bytes.NewReader(data), int64(len(data)), minio.PutObjectOptions{})
			return err
		}
	})
}

// BenchmarkFirstExportGCS has the bare client make the call that Google's own
// client makes for an object of this size: a multipart upload.
func BenchmarkFirstExportGCS(b *testing.B) {
	firstExportToBucket(b, buckettest.GCS, func(bucket *buckettest.Bucket) func(string, []byte) error {
		return func(key string, data []byte) error {
			const boundary = "5c1f0e7a93b24d68a0c7e4f19b3d2a86"
			head := fmt.Sprintf("--%s\r\nContent-Type: application/json\r\n\r\n{\"name\":%q}\r\n--%[1]s\r\nContent-Type: application/octet-stream\r\n\r\n", boundary, key)
			tail := "\r\n--" + boundary + "--\r\n"
			request, err := http.NewRequest(http.MethodPost, bucket.URL+"/upload/storage/v1/b/"+bucket.Name+"/o?uploadType=multipart",
				io.MultiReader(strings.NewReader(head), bytes.NewReader(data), strings.NewReader(tail)))
			check(b, err)
			request.ContentLength = int64(len(head) + len(data) + len(tail))
			request.Header.Set("Content-Type", "multipart/related; boundary="+boundary)
			request.Header.Set("Authorization", "Bearer "+buckettest.AccessToken)
			response, err := bucket.Client.Do(request)
			check(b, err)
			defer response.Body.Close()
			if response.StatusCode != http.StatusOK {
				return fmt.Errorf("uploading %s: %s", key, response.Status)
			}
			_, err = new(bytes.Buffer).ReadFrom(response.Body)
			return err
		}
	})
}
