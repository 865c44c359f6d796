package main

import (
	"context"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// natsStore keeps a stream with three replicas.
type natsStore struct {
	js     jetstream.JetStream
	stream jetstream.Stream
}

func (s *natsStore) open(ctx context.Context) error {
	if s.js == nil {
		connection, err := nats.Connect("nats://nats-client.nats.svc:4222", nats.MaxReconnects(-1))
		if err != nil {
			return err
		}
		if s.js, err = jetstream.New(connection); err != nil {
			return err
		}
	}
	var err error
	if s.stream == nil {
		s.stream, err = s.js.CreateStream(ctx, jetstream.StreamConfig{Name: "numbers", Replicas: 3})
	}
	return err
}

func (s *natsStore) add(ctx context.Context, number string) error {
	if err := s.open(ctx); err != nil {
		return err
	}
	_, err := s.js.Publish(ctx, "numbers", []byte(number))
	return err
}

func (s *natsStore) all(ctx context.Context) (numbers []string, err error) {
	if err := s.open(ctx); err != nil {
		return nil, err
	}
	info, err := s.stream.Info(ctx)
	if err != nil {
		return nil, err
	}
	for sequence := uint64(1); sequence <= info.State.LastSeq; sequence++ {
		message, err := s.stream.GetMsg(ctx, sequence)
		if err != nil {
			return nil, err
		}
		numbers = append(numbers, string(message.Data))
	}
	return numbers, nil
}
