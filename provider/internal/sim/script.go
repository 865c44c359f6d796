package sim

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// PlayScript plays a scenario, in the language that testdata/scenarios/README.md describes. chance seeds every delay, and each
// choice of the scheduler's. The error leads with the file and the line, and ends with the story so far.
func PlayScript(file, text string, chance uint64) error {
	p := &player{inputs: merged(nil, baseInputs)}
	p.engine = &engine{world: newWorld(History{Pace: 2 * time.Second}, chance, p)}
	p.screen = p.read
	lines := linesOf(text)
	for _, line := range lines {
		if p.run(line); p.failure != nil {
			return fmt.Errorf("%s:%w\n\n%s", file, p.failure, &p.told)
		}
	}
	switch {
	case len(p.cues) > 0:
		return fmt.Errorf("%s:%d: no update follows", file, p.cues[0].then.number)
	case p.expectations == 0:
		return fmt.Errorf("%s:1: the script expects nothing", file)
	}
	return nil
}

// line is one command of a script.
type line struct {
	number int
	text   string
}

// linesOf drops comments, and joins an indented line to the one before it.
func linesOf(script string) (lines []line) {
	for i, text := range strings.Split(script, "\n") {
		switch trimmed := strings.TrimSpace(text); {
		case trimmed == "" || trimmed[0] == '#':
		case text[0] == ' ' && len(lines) > 0:
			lines[len(lines)-1].text += "\n" + text
		default:
			lines = append(lines, line{i + 1, trimmed})
		}
	}
	return lines
}

// player is the operator, who does as a script says.
type player struct {
	*engine
	inputs map[string]any
	// line is the one being run, and failure is the first that went wrong.
	line         line
	failure      error
	expectations int
	// cues wait for an event of the next update.
	cues []cue
	// struckHost had the node that a fault last struck.
	struckHost string
	told       strings.Builder
	last       observed
}

// cue is a command that is put off until the story or the screen has a matching line.
type cue struct {
	event *regexp.Regexp
	then  line
}

func (p *player) run(l line) {
	outer := p.line
	p.line = l
	err := p.obey(l.text)
	if p.line = outer; p.broken != "" {
		err = errors.New(p.broken)
	}
	if err != nil && p.failure == nil {
		p.failure = fmt.Errorf("%d: %s: %w", l.number, l.text, err)
	}
}

func (p *player) obey(text string) error {
	verb := strings.Fields(text)[0]
	argument := strings.TrimPrefix(text, verb)
	if verb == "when" {
		return p.putOff(argument)
	}
	argument, err := p.expand(strings.Trim(argument, " "))
	if err != nil {
		return err
	}
	if act, found := p.actions()[verb]; found {
		return act(argument)
	}
	if kind, found := faultsByName[verb]; found {
		return p.inflict(kind, argument)
	}
	if expect, found := p.expectationsByName()[verb]; found {
		if p.expectations++; !p.last.began {
			return errors.New("no update or preview has run yet")
		}
		return expect(argument)
	}
	return fmt.Errorf("there is no command %q", verb)
}

func (p *player) putOff(argument string) error {
	pattern, then, found := strings.Cut(strings.TrimSpace(argument), " => ")
	if !found {
		return errors.New("want `when EVENT => COMMAND`")
	}
	event, err := regexp.Compile(pattern)
	p.cues = append(p.cues, cue{event, line{p.line.number, strings.TrimSpace(then)}})
	return err
}

// Write takes one entry of the story.
func (p *player) Write(entry []byte) (int, error) {
	p.notice(string(entry))
	return p.told.Write(entry)
}

// read takes one message that the operator is shown.
func (p *player) read(text string) {
	p.last.said = append(p.last.said, text)
	p.notice(text)
}

// notice runs the cues of an event as the model's next step, since the event comes from the middle of one.
func (p *player) notice(event string) {
	if !p.last.running {
		return
	}
	p.last.mostDown = max(p.last.mostDown, len(p.down()))
	var waiting []cue
	for _, c := range p.cues {
		if c.event.MatchString(event) {
			p.after(0, func() { p.run(c.then) })
		} else {
			waiting = append(waiting, c)
		}
	}
	p.cues = waiting
}
