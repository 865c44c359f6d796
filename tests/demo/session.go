package main

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/stretchr/testify/require"
)

// session stands in for a test, which is what the harness reports to.
type session struct {
	ctx      context.Context
	cleanups []func()
	failed   bool
}

// runSession runs a script and then its cleanups, also if it fails or ctx ends. It reports whether it finished.
func runSession(ctx context.Context, script func(*session)) bool {
	ctx, cancel := context.WithCancel(ctx)
	s := &session{ctx: ctx}
	done := make(chan struct{})
	go func() {
		defer close(done)
		script(s)
	}()
	<-done
	cancel()
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	return !s.failed
}

func (s *session) Cleanup(cleanup func())   { s.cleanups = append(s.cleanups, cleanup) }
func (s *session) Context() context.Context { return s.ctx }
func (s *session) Helper()                  {}
func (s *session) Logf(string, ...any)      {}
func (s *session) FailNow()                 { runtime.Goexit() }

func (s *session) Errorf(format string, args ...any) {
	s.failed = true
	// After Ctrl-C, whatever was under way fails, and that is no news.
	if s.ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, format+"\n", args...)
	}
}

func (s *session) TempDir() string {
	dir, err := os.MkdirTemp("", "nodenetwork-demo-")
	require.NoError(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
