// Command client runs in a pod, and uses an example's network as an application would.
//
//	client SYSTEM write   stores the numbers from 1 up, and prints "acknowledged N MILLISECONDS" for each that was
//	client SYSTEM read    prints the numbers that are stored
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"strconv"
	"time"
)

const (
	pause        = 200 * time.Millisecond
	writeTimeout = 5 * time.Second
	readTimeout  = 2 * time.Minute
)

type store interface {
	add(ctx context.Context, number string) error
	all(ctx context.Context) ([]string, error)
}

func main() {
	stores := map[string]store{"redis": newRedis(), "nats": &natsStore{}, "consul": consulStore{}, "etcd": etcdStore{}}
	if len(os.Args) != 3 || stores[os.Args[1]] == nil {
		log.Fatal("usage: client redis|nats|consul|etcd write|read")
	}
	if os.Args[2] == "write" {
		write(stores[os.Args[1]])
	} else if err := read(stores[os.Args[1]]); err != nil {
		log.Fatal(err)
	}
}

// write sends no number twice, so a later try cannot hide the loss of one that was acknowledged.
func write(to store) {
	for number, began := 1, time.Now(); ; number++ {
		ctx, cancel := context.WithTimeout(context.Background(), writeTimeout)
		if err := to.add(ctx, strconv.Itoa(number)); err != nil {
			fmt.Println("failed", number, err)
		} else {
			fmt.Println("acknowledged", number, time.Since(began).Milliseconds())
		}
		cancel()
		time.Sleep(pause)
	}
}

func read(from store) error {
	ctx, cancel := context.WithTimeout(context.Background(), readTimeout)
	defer cancel()
	numbers, err := from.all(ctx)
	for _, number := range numbers {
		fmt.Println(number)
	}
	return err
}
