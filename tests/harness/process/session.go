package process

import (
	"context"
	"fmt"
	"os"
	"runtime"
	"slices"

	"github.com/stretchr/testify/require"
)

// Session is a T for what is no test: the demo, and a cluster that outlives the test that has started it.
type Session struct {
	ctx      context.Context
	cancel   context.CancelFunc
	cleanups []func()
	failed   bool
}

// NewSession returns one that lasts until End, or until ctx ends.
func NewSession(ctx context.Context) *Session {
	s := &Session{}
	s.ctx, s.cancel = context.WithCancel(ctx)
	return s
}

// Run runs a script that reports to the session, and says whether nothing has failed so far.
func (s *Session) Run(script func()) bool {
	done := make(chan struct{})
	go func() {
		defer close(done)
		script()
	}()
	<-done
	return !s.failed
}

// End runs the cleanups.
func (s *Session) End() {
	s.cancel()
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
}

func (s *Session) Cleanup(cleanup func())   { s.cleanups = append(s.cleanups, cleanup) }
func (s *Session) Context() context.Context { return s.ctx }
func (s *Session) Helper()                  {}
func (s *Session) Logf(string, ...any)      {}
func (s *Session) FailNow()                 { runtime.Goexit() }

func (s *Session) Errorf(format string, args ...any) {
	s.failed = true
	// After Ctrl-C, whatever was under way fails, and that is no news.
	if s.ctx.Err() == nil {
		fmt.Fprintf(os.Stderr, format+"\n", args...)
	}
}

func (s *Session) TempDir() string {
	dir, err := os.MkdirTemp("", "nodenetwork-")
	require.NoError(s, err)
	s.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}
