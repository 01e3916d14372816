package manifest

import (
	"regexp"
	"strconv"
	"sync"
)

// A format is what Kubernetes allows in one sort of name. Source: k8s.io/apimachinery, pkg/util/validation.
type format struct {
	pattern func() *regexp.Regexp
	longest int
	// advice completes "use ...".
	advice string
}

func newFormat(pattern string, longest int, advice string) format {
	compile := func() *regexp.Regexp { return regexp.MustCompile(`^(` + pattern + `)$`) }
	return format{pattern: sync.OnceValue(compile), longest: longest, advice: advice}
}

func (f format) allows(text string) bool {
	return (f.longest == 0 || len(text) <= f.longest) && f.pattern().MatchString(text)
}

func (f format) upTo(longest int) format {
	f.longest = longest
	return f
}

func (f format) remedy() string {
	if f.longest == 0 {
		return "use " + f.advice
	}
	return "use at most " + strconv.Itoa(f.longest) + " " + f.advice
}

const (
	labelPattern = `[a-z0-9]([-a-z0-9]*[a-z0-9])?`
	atBothEnds   = ", with a letter or digit at each end"
)

var (
	dnsLabel     = newFormat(labelPattern, 63, "lower-case letters, digits and hyphens"+atBothEnds)
	dnsSubdomain = newFormat(labelPattern+`(\.`+labelPattern+`)*`, 253,
		"lower-case letters, digits, hyphens and dots, with a letter or digit at each end and beside each dot")
	letterFirstLabel = newFormat(`[a-z]([-a-z0-9]*[a-z0-9])?`, 63,
		"lower-case letters, digits and hyphens, with a letter first and no hyphen last")
	pathSegment = newFormat(`[^/%.]|[^/%]?[^/%.]|[^/%.]\.|[^/%]{3,}`, 0, "a name without / or %, other than . and ..")
)
