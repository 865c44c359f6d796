package main

import (
	"context"
	"errors"
	"net/http"
)

// consulStore keeps a key for each number.
type consulStore struct{}

func (consulStore) add(ctx context.Context, number string) error {
	stored, err := askConsul[bool](ctx, http.MethodPut, number)
	if err == nil && !stored {
		return errors.New("not stored")
	}
	return err
}

func (consulStore) all(ctx context.Context) ([]string, error) {
	return askConsul[[]string](ctx, http.MethodGet, "?keys&consistent")
}

func askConsul[T bool | []string](ctx context.Context, method, key string) (T, error) {
	return askJSON[T](ctx, method, "http://consul-api.consul.svc:8500/v1/kv/"+key, nil)
}
