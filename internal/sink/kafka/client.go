package kafka

import (
	"cmp"
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/sasl"
	"github.com/twmb/franz-go/pkg/sasl/plain"
	"github.com/twmb/franz-go/pkg/sasl/scram"

	"github.com/kollect/kollect/internal/sink"
)

// The export engine does the waiting and reports it, so the client gives up soon.
const (
	requestRetries, recordRetries = 2, 5
	handshakeTimeout              = 10 * time.Second
	deliveryTimeout               = 20 * time.Second
)

func clientOptions(config sink.Config) ([]kgo.Opt, error) {
	secure, err := tlsConfig(config)
	if err != nil {
		return nil, err
	}
	var brokers []string
	for _, broker := range config.Settings.Kafka.Brokers {
		brokers = append(brokers, strings.TrimPrefix(broker, "kafka://"))
	}
	options := []kgo.Opt{
		kgo.SeedBrokers(brokers...), kgo.ClientID("kollect"), kgo.DisableClientMetrics(),
		kgo.RequestRetries(requestRetries), kgo.MetadataMinAge(250 * time.Millisecond),
		// The addresses that brokers advertise pass the guard too.
		kgo.Dialer(func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := config.Guard.DialContext(ctx, network, address)
			if err != nil || secure == nil {
				return conn, err
			}
			return handshake(ctx, conn, address, secure.Clone())
		}),
	}
	if config.Credentials.Name == "" || config.Credentials.Get("username") == "" && config.Credentials.Get("tls.crt") != "" {
		return options, nil
	}
	mechanism, err := saslMechanism(config)
	return append(options, kgo.SASL(mechanism)), err
}

// tlsConfig returns nil unless spec.tls or a client certificate asks for TLS.
func tlsConfig(config sink.Config) (*tls.Config, error) {
	secure, err := config.TLS()
	certificate := config.Credentials.Get("tls.crt")
	if err != nil || certificate == "" {
		return secure, err
	}
	key, err := config.Credentials.Require("tls.key")
	if err != nil {
		return nil, err
	}
	pair, err := tls.X509KeyPair([]byte(certificate), []byte(key))
	if err != nil {
		return nil, fmt.Errorf("%w: tls.crt and tls.key of Secret %s: %w", sink.ErrSecret, config.Credentials, err)
	}
	secure = cmp.Or(secure, &tls.Config{MinVersion: tls.VersionTLS12})
	secure.Certificates = []tls.Certificate{pair}
	return secure, nil
}

func handshake(ctx context.Context, conn net.Conn, address string, config *tls.Config) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	config.ServerName, _, _ = net.SplitHostPort(address) // it has just been dialled
	secure := tls.Client(conn, config)
	if err := secure.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secure, nil
}

func saslMechanism(config sink.Config) (sasl.Mechanism, error) {
	user, noUser := config.Credentials.Require("username")
	password, noPassword := config.Credentials.Require("password", "token")
	if err := cmp.Or(noUser, noPassword); err != nil {
		return nil, err
	}
	switch config.Settings.Kafka.SASLMechanism {
	case "plain":
		return plain.Auth{User: user, Pass: password}.AsMechanism(), nil
	case "scram-sha-512":
		return scram.Auth{User: user, Pass: password}.AsSha512Mechanism(), nil
	}
	return scram.Auth{User: user, Pass: password}.AsSha256Mechanism(), nil
}

// producerOptions leaves the client's idempotence on.
func producerOptions(config sink.Config, maxBytes int) []kgo.Opt {
	codec := kgo.SnappyCompression()
	switch config.Settings.Compression() {
	case "none":
		codec = kgo.NoCompression()
	case "gzip":
		codec = kgo.GzipCompression()
	case "zstd":
		codec = kgo.ZstdCompression()
	}
	const smallestBatch = 512 // the client refuses less
	return []kgo.Opt{
		kgo.RequiredAcks(kgo.AllISRAcks()), kgo.RecordPartitioner(kgo.ManualPartitioner()),
		kgo.ProducerBatchCompression(codec), kgo.ProducerBatchMaxBytes(int32(max(maxBytes, smallestBatch))),
		// Events come in batches already.
		kgo.ProducerLinger(0),
		kgo.RecordRetries(recordRetries), kgo.RecordDeliveryTimeout(deliveryTimeout),
		// Else neither limit holds for a record that was written to a dead connection.
		kgo.AllowIdempotentProduceCancellation(),
	}
}
