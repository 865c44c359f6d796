package report

import (
	"fmt"
	"strings"

	"github.com/nodenetwork/pulumi-nodenetwork/provider/internal/engine/plan"
)

// Symptom says why a pod is not Ready. It reads after the pod's name.
func Symptom(s plan.Symptom) string {
	return when(s.Foreign, "has this network's labels and ") + sign(s)
}

func sign(s plan.Symptom) string {
	const unready = "is not Ready: "
	container := when(s.Init, "init ") + "container " + s.ContainerName
	switch s.Sign {
	case plan.NoPod:
		return "has no pod"
	case plan.ShuttingDown:
		return "is shutting down"
	case plan.StuckTerminating:
		return "is stuck Terminating on host " + s.Host + ", past its grace period"
	case plan.NoHost:
		return "is Pending: " + s.Message
	case plan.AwaitsScheduler:
		return "is Pending, waiting for the scheduler"
	case plan.SilentHost:
		return unready + "its host " + s.Host + " has stopped reporting, and may be down"
	case plan.Unready:
		return strings.TrimSuffix(unready+s.Message, ": ")
	case plan.CannotRun:
		return fmt.Sprintf("cannot run %s: %s: %s", container, s.Reason, s.Message)
	case plan.NotStarted:
		return unready + container + " has yet to start"
	case plan.NotPassing:
		return unready + container + " is running" + when(!s.Init, ", but does not pass its probe")
	}
	times := "once,"
	if s.Exits > 1 {
		times = fmt.Sprintf("%d times, last", s.Exits)
	}
	return fmt.Sprintf("%s%s has exited %s with code %d (%s%s)", unready, container, times, s.ExitCode, s.Reason, when(s.MemoryLimit != "", ", at a memory limit of "+s.MemoryLimit)) +
		when(s.Sign == plan.RunningAgain, ", and is running again") + when(s.Sign == plan.BackingOff, ", and is in CrashLoopBackOff")
}
