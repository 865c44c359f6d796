package lifecycle

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	corev1 "k8s.io/api/core/v1"
)

func answer(code int, out, err string) (a Answer) {
	a.Code = code
	fmt.Fprint(&a.Out, out)
	fmt.Fprint(&a.Err, err)
	return a
}

func TestOnlyTheApplicationsOwnAnswerIsANo(t *testing.T) {
	run, get := Step{Exec: &corev1.ExecAction{}}, Step{HTTPGet: &corev1.HTTPGetAction{}}
	matching := func(step Step, match string) Step { step.Match = match; return step }
	for name, test := range map[string]struct {
		step   Step
		answer Answer
		want   string
	}{
		"exit 0":                   {run, answer(0, "", ""), "yes"},
		"exit 1":                   {run, answer(1, "", ""), "no"},
		"no such command":          {run, answer(127, "", ""), "unknown"},
		"killed":                   {run, answer(137, "", ""), "unknown"},
		"204":                      {get, answer(204, "", ""), "yes"},
		"a redirect":               {get, answer(302, "", ""), "no"},
		"503":                      {get, answer(503, "", ""), "no"},
		"a bad token":              {get, answer(403, "", ""), "unknown"},
		"a match beside a warning": {matching(run, "^master$"), answer(0, "master\r\n", "Warning"), "yes"},
		"a match on stderr":        {matching(run, "^healthy"), answer(0, "", "healthy"), "yes"},
		"a later line":             {matching(run, "^master"), answer(0, "slave\nmaster-0", ""), "no"},
		"a client that has failed": {matching(run, "^master"), answer(1, "", "Could not connect"), "unknown"},
		"a match past the limit":   {matching(run, "master"), answer(0, strings.Repeat(" ", searched)+"master", ""), "unknown"},
	} {
		got := "yes"
		if failure := test.step.Judge(test.answer); failure != nil {
			got = map[bool]string{true: "no", false: "unknown"}[failure.No]
		}
		assert.Equal(t, test.want, got, name)
	}
}

func TestTheEndOfALongOutputStartsAtAWholeWord(t *testing.T) {
	long := answer(0, "a secret"+strings.Repeat(" x", shown/2-1), "")
	assert.Equal(t, strings.TrimSpace(strings.Repeat(" x", shown/2-1)), long.Out.End())
	assert.Len(t, long.Out.end, shown)
}

func TestVariablesAreReplacedInACopyAndQuotedInAMatch(t *testing.T) {
	step := Step{Exec: &corev1.ExecAction{Command: []string{"$(node.name) to $(peer.address)", "$(date)"}}, Match: "$(node.address)"}
	filled := step.For(Party{Name: "a", Address: "a.svc"}, Party{Name: "b", Address: "b.svc"})
	assert.Equal(t, Step{Exec: &corev1.ExecAction{Command: []string{"a to b.svc", "$(date)"}}, Match: `a\.svc`}, filled)
	assert.True(t, step.NamesPeer())
	assert.False(t, filled.NamesPeer())
}

func TestADamagedAnnotationIsNotQuoted(t *testing.T) {
	for _, text := range []string{"hunter2", `{"canStop": null}`, `{"canStop": {"match": "hunter2"}}`} {
		_, err := Parse(text)
		assert.Equal(t, errDamaged, err, text)
	}
}
