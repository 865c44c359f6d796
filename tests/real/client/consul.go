package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

func askConsul[T bool | []string](ctx context.Context, method, key string) (answer T, err error) {
	request, err := http.NewRequestWithContext(ctx, method, "http://consul-api.consul.svc:8500/v1/kv/"+key, nil)
	if err != nil {
		return answer, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return answer, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return answer, fmt.Errorf("status %s", response.Status)
	}
	err = json.NewDecoder(response.Body).Decode(&answer)
	return answer, err
}
