package lifecycle

import (
	"bytes"
	"fmt"
	"net/http"
	"regexp"
	"time"
)

// An Output keeps this much of its start for `match`, and of its end for a message.
const searched, shown = 4 << 20, 8 << 10

// Output is a writer that keeps a bounded part of what a step prints.
type Output struct {
	start, end []byte
	length     int
}

// Write implements io.Writer.
func (o *Output) Write(more []byte) (int, error) {
	o.length += len(more)
	o.start = append(o.start, more[:min(len(more), searched-len(o.start))]...)
	o.end = append(o.end, more...)
	o.end = o.end[max(0, len(o.end)-shown):]
	return len(more), nil
}

// End leaves out a word that the cut has split, since the rest of a secret might not be recognized.
func (o *Output) End() string {
	if o.length <= shown {
		return string(o.end)
	}
	return string(o.end[bytes.IndexAny(o.end, " \t\n,")+1:])
}

// Answer is what came of a step that has run to its end.
type Answer struct {
	// Code is the exit code, or the HTTP status.
	Code int
	// Out is the standard output or the body, and Err the standard error.
	Out, Err Output
}

// Failure is a step that has not passed.
type Failure struct {
	Kind Kind
	// Node is the one that it ran on, and Cause reads after "it".
	Node, Cause string
	// About is the node that is to stop, or has gone.
	About string
	// No means that the application has answered. Otherwise nothing is known.
	No bool
	// Output is fit to be shown, or empty.
	Output []string
	// Err is why the step could not be run, if that is the cause.
	Err error

	timedOut bool
}

// Answered says whether the step has run to its end.
func (f *Failure) Answered() bool { return f.Err == nil && !f.timedOut }

func (f *Failure) Error() string {
	return fmt.Sprintf("lifecycle.%s on %s %s", f.Kind, f.Node, f.Cause)
}

func (f *Failure) Unwrap() error { return f.Err }

// TimedOut is the Failure of a step that was cut off.
func TimedOut(timeout time.Duration) *Failure {
	return &Failure{Cause: fmt.Sprintf("did not end within %s", timeout), timedOut: true}
}

// NotRun is the Failure of a step that could not be started.
func NotRun(err error) *Failure { return &Failure{Cause: "could not be run: " + err.Error(), Err: err} }

// NoPeer is the Failure of a step that names a peer where there is none.
func NoPeer(kind Kind, node string) *Failure {
	return &Failure{Kind: kind, Node: node, Cause: "names a peer, and no other node that stays is Ready"}
}

// NoNode is the Failure of a step that has nowhere to run.
func NoNode(kind Kind) *Failure {
	return &Failure{Kind: kind, Node: "any node", Cause: "could not run, because none that stays is Ready"}
}

// A shell or a runtime exits with 126 or 127 where it could not run the command, and above them for a signal.
const lowestUnrun = 126

// Judge returns nil if the step has passed, and otherwise a Failure with only its Cause and No.
func (s Step) Judge(answer Answer) *Failure {
	// Where a match reads the answer, a command or a request that fails has given none.
	readsCode := s.Match == ""
	switch {
	case s.Exec != nil && answer.Code != 0:
		return &Failure{Cause: fmt.Sprintf("exited with code %d", answer.Code), No: readsCode && answer.Code > 0 && answer.Code < lowestUnrun}
	case s.HTTPGet != nil && answer.Code/100 != 2:
		denied := answer.Code == http.StatusUnauthorized || answer.Code == http.StatusForbidden
		return &Failure{Cause: fmt.Sprintf("answered with status %d", answer.Code), No: readsCode && !denied}
	}
	pattern, err := regexp.Compile(s.Match)
	if err != nil {
		return &Failure{Cause: "has a match that is not a regular expression"}
	}
	holds := func(output Output) bool { return pattern.Match(bytes.TrimRight(output.start, "\r\n")) }
	switch {
	case holds(answer.Out) || answer.Err.length > 0 && holds(answer.Err):
		return nil
	case max(answer.Out.length, answer.Err.length) > searched:
		return &Failure{Cause: fmt.Sprintf("printed more than %d MiB, and only that much is searched for its match", searched>>20)}
	}
	return &Failure{Cause: "printed nothing that its match finds", No: true}
}
