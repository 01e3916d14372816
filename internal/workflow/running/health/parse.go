package health

import (
	"fmt"
	"strings"
	"time"
)

// observations are what check.sh has printed.
type observations struct {
	sections map[string]string
	units    units
	answers  map[string]answer

	bootID string
	// uptime and now are by the node's clocks.
	uptime time.Duration
	now    time.Time
}

// An answer is the result of one request. Its status is 000 if none came.
type answer struct{ body, status, failure string }

func (a answer) isOK() bool { return a.status == "200" }

func parse(output string) (*observations, error) {
	o := &observations{sections: map[string]string{}}
	for section := range strings.SplitSeq(output, "\n\x1e") {
		name, text, _ := strings.Cut(section, "\n")
		o.sections[name] = strings.TrimSpace(text)
	}
	var uptime float64
	var now int64
	if _, err := fmt.Sscan(o.sections["boot"], &o.bootID, &uptime, &now); err != nil {
		return nil, fmt.Errorf("its answer is incomplete: %w", err)
	}
	o.uptime = time.Duration(uptime * float64(time.Second))
	o.now = time.Unix(now, 0)
	o.units = parseUnits(o.sections["units"])
	o.answers = parseAnswers(o.sections["answers"])
	return o, nil
}

// parseAnswers reads, for each request: the body, a line with the status and the error, a group separator, the name.
func parseAnswers(text string) map[string]answer {
	answers := map[string]answer{}
	for {
		result, rest, found := strings.Cut(text, "\n\x1d")
		if !found {
			return answers
		}
		lastLine := strings.LastIndex(result, "\n") + 1
		a := answer{body: strings.TrimSpace(result[:lastLine])}
		a.status, a.failure, _ = strings.Cut(result[lastLine:], " ")

		var name string
		name, text, _ = strings.Cut(rest, "\n")
		answers[name] = a
	}
}
