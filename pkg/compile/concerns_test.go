package compile

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parbake/parbake/pkg/cluster"
	"github.com/parbake/parbake/pkg/compile/internal/plan"
)

// The profiles and the golden clusters between them reach nearly all that the concerns can add.
func TestAllThatAConcernAddsHasItsReasonAndEffect(t *testing.T) {
	profiles, _ := filepath.Glob("../../profiles/*.yaml")
	golden, _ := filepath.Glob("../../fixtures/golden/*.yaml")
	checked := 0
	for _, file := range append(profiles, golden...) {
		c, problems := cluster.Load(file)
		if c == nil {
			t.Fatal(problems)
		}
		values, _ := c.PublicValues()
		for _, n := range c.Nodes {
			p := plan.New(c, n, plan.Placeholders{}, values, &plan.Fleet{})
			planNode(p)
			checkDeclared(t, p)
			checked++
		}
	}
	if checked == 0 {
		t.Error("no cluster file was found")
	}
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
