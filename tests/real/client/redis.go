package main

import (
	"context"
	"os"

	"github.com/redis/go-redis/v9"
)

// redisStore keeps a set, on whichever node the Sentinels name.
type redisStore struct{ client *redis.Client }

func newRedis() redisStore {
	password := os.Getenv("PASSWORD")
	return redisStore{redis.NewFailoverClient(&redis.FailoverOptions{
		MasterName: "main", SentinelAddrs: []string{"redis-sentinel.redis.svc:26379"},
		Password: password, SentinelPassword: password, ContextTimeoutEnabled: true,
	})}
}

func (s redisStore) add(ctx context.Context, number string) error {
	return s.client.SAdd(ctx, "numbers", number).Err()
}

func (s redisStore) all(ctx context.Context) ([]string, error) {
	return s.client.SMembers(ctx, "numbers").Result()
}
