package main

import (
	"context"
	"encoding/json"
	"net/http"
)

// etcdStore keeps a key for each number, through etcd's JSON gateway.
type etcdStore struct{}

type etcdKeys struct {
	Key      []byte     `json:"key,omitempty"`
	RangeEnd []byte     `json:"range_end,omitempty"`
	Found    []etcdKeys `json:"kvs,omitempty"`
}

func (etcdStore) add(ctx context.Context, number string) error {
	_, err := askEtcd(ctx, "put", etcdKeys{Key: []byte(number)})
	return err
}

func (etcdStore) all(ctx context.Context) (numbers []string, err error) {
	answer, err := askEtcd(ctx, "range", etcdKeys{Key: []byte("0"), RangeEnd: []byte(":")})
	for _, entry := range answer.Found {
		numbers = append(numbers, string(entry.Key))
	}
	return numbers, err
}

func askEtcd(ctx context.Context, verb string, keys etcdKeys) (answer etcdKeys, err error) {
	body, err := json.Marshal(keys)
	if err != nil {
		return answer, err
	}
	return askJSON[etcdKeys](ctx, http.MethodPost, "http://etcd-client.etcd.svc:2379/v3/kv/"+verb, body)
}
