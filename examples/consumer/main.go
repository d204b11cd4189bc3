// Consumer keeps an exact copy of the inventories in a Kafka topic or a NATS
// stream. It prints their rows, one a line, or keeps a file of them up to date.
//
//	go run ./examples/consumer -kafka localhost:9092 -topic inventory
//	go run ./examples/consumer -nats nats://localhost:4222 -follow rows.ndjson
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"log"
	"os"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/kollect/kollect/examples/consumer/mirror"
)

var (
	brokers = flag.String("kafka", "", "Kafka brokers, as host:port,host:port")
	topic   = flag.String("topic", "", "Kafka topic")
	servers = flag.String("nats", "", "URL of a NATS server")
	stream  = flag.String("stream", "kollect_events", "JetStream stream")
	follow  = flag.String("follow", "", "keep this file up to date, instead of printing the rows once")
)

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func connect() (mirror.Reader, error) {
	switch {
	case *brokers != "" && *topic != "":
		return mirror.NewKafka(*topic, kgo.SeedBrokers(strings.Split(*brokers, ",")...))
	case *servers != "":
		return mirror.NewNATS(*servers, *stream)
	}
	return nil, errors.New("give -kafka and -topic, or -nats")
}

func run(ctx context.Context) error {
	events, err := connect()
	if err != nil {
		return err
	}
	defer events.Close()
	var copied mirror.Mirror
	for changed := true; ; changed = false {
		err := events.CatchUp(ctx, func(event mirror.Event) error {
			changed = true
			return copied.Apply(event)
		})
		if err == nil && changed {
			err = write(copied.Rows())
		}
		if err != nil || *follow == "" {
			return err
		}
		time.Sleep(time.Second)
	}
}

func write(rows []mirror.Row) error {
	var lines bytes.Buffer
	for _, row := range rows {
		lines.Write(row.Body)
		lines.WriteByte('\n')
	}
	if *follow == "" {
		_, err := lines.WriteTo(os.Stdout)
		return err
	}
	// A rename, so that a reader of the file never sees half of it.
	if err := os.WriteFile(*follow+".new", lines.Bytes(), 0o644); err != nil {
		return err
	}
	return os.Rename(*follow+".new", *follow)
}
