package sinks

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/kollect/kollect/internal/testenv"
	"github.com/kollect/kollect/internal/testenv/buckettest"
	"github.com/kollect/kollect/internal/testenv/kubetest"
	"github.com/kollect/kollect/internal/testenv/natstest"
	"github.com/kollect/kollect/internal/testenv/outlettest"
)

func TestARowTooLargeForAMessageGoesToTheObjectStore(t *testing.T) {
	c, user, bucket, server := testenv.Checks{T: t}, testenv.NewUser(t, "KOLLECT_STORE=none"), buckettest.S3(t), natstest.Start(t, "")
	nats := outlettest.NATS(server)
	user.Write("prod/apps.yaml", kubetest.Deployment("shop", "large", strings.Repeat("x", 1<<20))+kubetest.Deployment("shop", "web", "web:1"))
	user.Write("config.yaml", manifests(t, "default", nats))
	testenv.WantPhrases(t, user.Run(1, collect("--from", "prod")...).Stderr, "spec.cluster")
	testenv.WantPhrases(t, user.Run(1, collect("--from", "prod", "--cluster", "prod")...).Stderr, "PayloadTooLarge", "shop/large")
	c.Equal("without a store", images(t, nats, "prod"), []string{"web=web:1"})

	user.Write("config.yaml", manifests(t, "default", nats, outlettest.Bucket(bucket)))
	user.Run(0, collect("--from", "prod", "--cluster", "prod")...)
	printed, err := consumerCommand(t, "-nats", server.URL, "-stream", outlettest.Stream).Output()
	c.Must(err)
	spills := map[string]string{}
	for line := range strings.Lines(string(printed)) {
		var row struct {
			Name  string
			Spill *struct{ URL, Checksum string }
		}
		c.Must(json.Unmarshal([]byte(line), &row))
		if spills[row.Name] = "in the message"; row.Spill != nil {
			_, key, _ := strings.Cut(row.Spill.URL, bucket.Name+"/")
			c.Equal("the checksum", fmt.Sprintf("%x", sha256.Sum256(bucket.Get(key))), row.Spill.Checksum)
			spills[row.Name] = "spilled"
		}
	}
	c.Equal("with a store", spills, map[string]string{"large": "spilled", "web": "in the message"})
}
