package compile

import (
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

func TestAllThatAConcernAddsHasItsReasonAndEffect(t *testing.T) {
	eachPlan(t, func(p *plan.Plan) { checkDeclared(t, p) })
}

func checkDeclared(t *testing.T, p *plan.Plan) {
	check := func(name, why string, effect Effect, needsEffect bool) {
		if !strings.HasSuffix(why, ".") {
			t.Errorf("%s lacks a sentence in Because", name)
		}
		if needsEffect && effect == "" {
			t.Errorf("%s lacks OnChange", name)
		}
	}
	for _, item := range p.Items {
		check(item.Path, item.Why, item.Effect, strings.HasPrefix(item.Path, "/"))
	}
	for _, d := range p.Downloads {
		check(d.URL, d.Why, d.Effect, true)
	}
	for _, image := range p.Images {
		check(image.Name, image.Why, "", false)
	}
	for _, port := range p.Ports {
		check(port.String(), port.Why, "", false)
	}
}
