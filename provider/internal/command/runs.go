package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/user"
	"strings"

	"github.com/charmbracelet/x/ansi"
	"github.com/spf13/cobra"
	appsv1 "k8s.io/api/apps/v1"
	authorizationv1 "k8s.io/api/authorization/v1"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/cluster"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/peers"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/update"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/mask"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/network"
	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/report"
)

// This file has what `restart` and `drain` share.

// rightsToStop follows "needs the right to".
const rightsToStop = "list and watch statefulsets, pods, persistentvolumeclaims and services, list controllerrevisions, patch statefulsets and services, " +
	"and create and delete pods and create pods/eviction in the namespace, as well as pods/exec or pods/portforward for lifecycle steps"

// run is one `restart` or `drain`.
type run struct {
	out    *output
	dryRun bool
}

func newRun(command *cobra.Command) *run {
	r := &run{out: newOutput(command)}
	command.Flags().BoolVar(&r.dryRun, "dry-run", false, "run the checks and say what would happen, and change nothing")
	return r
}

// outcome is how a run has ended, with an account of each network.
type outcome struct {
	accounts []report.Account
	fine     bool
}

// carryOut returns an error only for what has kept it from checking the networks. Any other ending it prints.
func (r *run) carryOut(ctx context.Context, asked network.Command, networks []found) (outcome, error) {
	jobs, screens, others := make([]update.Job, len(networks)), make([]screen, len(networks)), &peers.Peers{}
	for i, net := range networks {
		if err := r.checkRights(ctx, net); err != nil {
			return outcome{}, err
		}
		if screens[i] = (screen{out: r.out, account: &report.Account{Network: net.name, Namespace: net.namespace}}); len(networks) > 1 {
			screens[i].prefix = net.namespace + "/" + net.name + ": "
		}
		jobs[i] = update.Job{
			Spec: network.Spec{Network: net.name, Namespace: net.namespace}, Preview: r.dryRun, Peers: others, Who: r.who(),
			Cluster: net.api, Clock: cluster.WallClock{}, Reporter: &screens[i], Account: screens[i].account,
		}
		if IsTerminal(r.out.command.InOrStdin()) {
			jobs[i].Confirm = r.confirm
		}
	}
	errs := update.RunCommand(ctx, asked, jobs)
	ended := outcome{accounts: []report.Account{}, fine: true}
	for i, err := range errs {
		if unread, is := errors.AsType[*report.Unread](err); is {
			return outcome{}, unread
		}
		account := jobs[i].Account.Ended(r.dryRun, err, mask.Secrets(nil).Hide)
		ended.accounts, ended.fine = append(ended.accounts, account), ended.fine && err == nil && !account.HasWorkLeft()
		if err != nil && !errors.Is(err, report.ErrNotReached) {
			screens[i].print(r.out.command.ErrOrStderr(), "error: ", err.Error())
		}
	}
	return ended, nil
}

// checkRights keeps a missing one from showing only once a host is cordoned, or a node has stopped.
func (r *run) checkRights(ctx context.Context, net found) error {
	if r.dryRun {
		return nil
	}
	rights := []authorizationv1.ResourceAttributes{
		{Verb: "create", Resource: "pods", Subresource: "eviction"}, {Verb: "get", Resource: "services"}, {Verb: "patch", Resource: "services"},
		{Verb: "patch", Group: appsv1.GroupName, Resource: "statefulsets"}, {Verb: "watch", Group: appsv1.GroupName, Resource: "statefulsets"},
		{Verb: "create", Resource: "pods"}, {Verb: "delete", Resource: "pods"},
		{Verb: "watch", Resource: "pods"}, {Verb: "watch", Resource: "persistentvolumeclaims"}, {Verb: "watch", Resource: "services"},
	}
	for i := range rights {
		rights[i].Namespace = net.namespace
	}
	return net.api.May(ctx, rights...)
}

// confirm stands for the question that `pulumi up` asks after its preview.
func (r *run) confirm(ctx context.Context) bool {
	fmt.Fprint(r.out.command.ErrOrStderr(), "Go on, and cut those clients off meanwhile? [y/N] ")
	typed := make(chan string, 1)
	go func() {
		var answer string
		_, _ = fmt.Fscanln(r.out.command.InOrStdin(), &answer) // No answer is a no.
		typed <- answer
	}()
	select {
	case answer := <-typed:
		return strings.EqualFold(answer, "y") || strings.EqualFold(answer, "yes")
	case <-ctx.Done():
		return false
	}
}

func (r *run) who() string {
	host, _ := os.Hostname() // The name only helps people.
	by := ""
	if person, err := user.Current(); err == nil {
		by = " by " + person.Username
	}
	return fmt.Sprintf("a %s%s, with process %d on %s", r.out.command.Name(), by, os.Getpid(), host)
}

// say prints a line of progress, which has to leave standard output to the JSON where that is asked for.
func (r *run) say(text string) { (&screen{out: r.out}).Status(text) }

// screen is an update.Reporter for a terminal or a log.
type screen struct {
	out     *output
	account *report.Account
	// prefix names the network, where there are several.
	prefix string
}

func (s *screen) Status(text string) {
	if s.out.json {
		s.print(s.out.command.ErrOrStderr(), "", text)
	} else {
		s.print(s.out.command.OutOrStdout(), "", text)
	}
}

func (s *screen) Info(text string) {
	s.account.Notes = append(s.account.Notes, text)
	s.Status(text)
}

func (s *screen) Warn(text string) {
	s.account.Warnings = append(s.account.Warnings, text)
	s.print(s.out.command.ErrOrStderr(), "warning: ", text)
}

// Secrets are none, since there is no program. Those that a pod names are hidden even so.
func (*screen) Secrets() mask.Secrets { return nil }

// print keeps a terminal from obeying what a container has said.
func (s *screen) print(to io.Writer, kind, text string) {
	fmt.Fprintln(to, kind+s.prefix+ansi.Strip(text))
}
