package stack

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/blang/semver"
	"github.com/pulumi/pulumi/sdk/v3"
	"github.com/pulumi/pulumi/sdk/v3/go/auto"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/require"
)

// serve has the Automation API serve a program until release is called, and returns the flags that point
// the CLI at it.
//
// The API is not left to start the CLI: it could not signal it, would pass on the ambient environment, and
// would run three more commands after every update.
func (s *Stack) serve(program pulumi.RunFunc) (flags []string, release func()) {
	s.t.Helper()
	ctx, release := context.WithCancel(context.Background())
	cli := interceptor{flags: make(chan []string)}
	failure := make(chan error, 1)
	go func() {
		stack, err := auto.SelectStackInlineSource(ctx, Name, "test", program, auto.WorkDir(s.Dir), auto.Pulumi(cli))
		if err == nil {
			_, err = stack.Up(ctx)
		}
		failure <- err
	}()
	select {
	case flags = <-cli.flags:
	case err := <-failure:
		require.FailNow(s.t, "the Automation API did not serve the program", "%v", err)
	}
	return flags, release
}

// interceptor stands where the Automation API expects the CLI.
type interceptor struct{ flags chan []string }

func (interceptor) Version() semver.Version { return sdk.Version }

func (i interceptor) Run(ctx context.Context, _ string, _ io.Reader, _, _ []io.Writer, _ []string, args ...string) (string, string, int, error) {
	if !slices.Contains(args, "up") {
		return "", "", 0, nil // Selecting the stack, which New has done.
	}
	i.flags <- slices.DeleteFunc(slices.Clone(args), func(arg string) bool {
		return !strings.HasPrefix(arg, "--client=") && !strings.HasPrefix(arg, "--exec-kind=")
	})
	<-ctx.Done()
	return "", "", 1, errors.New("the program is no longer needed")
}
