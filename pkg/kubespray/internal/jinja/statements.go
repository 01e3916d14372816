package jinja

import (
	"slices"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

type template struct {
	body      statement
	keepsText bool // its last filter asks for text, so "[1]" must not become a list
}

type parser struct {
	tokens     []token
	depth      int
	lastFilter string
}

func compile(source string) *template {
	if len(source) > maxTemplateSize {
		fail("the template is longer than %d KiB", maxTemplateSize>>10)
	}
	p := &parser{tokens: lex(source)}
	body, _ := p.block()
	return &template{body, p.lastFilter == "string"}
}

// at reports whether the next token is one of these symbols or keywords.
func (p *parser) at(texts ...string) bool {
	next := p.tokens[0]
	return (next.kind == tokenSymbol || next.kind == tokenName) && slices.Contains(texts, next.text)
}

func (p *parser) next() token {
	t := p.tokens[0]
	if t.kind != tokenEnd {
		p.tokens = p.tokens[1:]
	}
	return t
}

func (p *parser) accept(text string) bool { return p.at(text) && p.next().kind != tokenEnd }

func (p *parser) expect(text string) {
	if !p.accept(text) {
		fail("the template is not valid Jinja: expected %s", text)
	}
}

func (p *parser) name() string {
	if p.tokens[0].kind != tokenName {
		fail("the template is not valid Jinja: expected a name")
	}
	return p.next().text
}

// nest counts a level of nesting, and returns the function that leaves it.
func (p *parser) nest() func() {
	p.depth++
	if p.depth > maxNesting {
		fail("the template is nested more than %d deep", maxNesting)
	}
	return func() { p.depth-- }
}

// block reads up to a tag that starts with one of the keywords, and returns that keyword.
func (p *parser) block(ends ...string) (statement, string) {
	defer p.nest()()
	var statements []statement
	run := func(f *frame) {
		for _, s := range statements {
			s(f)
		}
	}
	for {
		t := p.next()
		switch {
		case t.kind == tokenEnd:
			if len(ends) > 0 {
				fail("the template is not valid Jinja: expected {%% %s %%}", ends[len(ends)-1])
			}
			return run, ""
		case t.kind == tokenData:
			statements = append(statements, emit(constant(t.text)))
		case t.text == "{{":
			statements = append(statements, emit(p.expression()))
			p.expect("}}")
		case p.at(ends...):
			return run, p.next().text
		default:
			statements = append(statements, p.statement())
		}
	}
}

func emit(value expression) statement {
	return func(f *frame) {
		piece := f.whole(value(f))
		*f.output = append(*f.output, piece)
	}
}

func (p *parser) statement() statement {
	switch keyword := p.name(); keyword {
	case "if":
		return p.ifStatement()
	case "for":
		return p.forStatement()
	case "set":
		name := p.name()
		p.expect("=")
		value := p.expression()
		p.expect("%}")
		return func(f *frame) {
			if f.locals == nil {
				f.locals = map[string]any{}
			}
			f.locals[name] = value(f)
		}
	default:
		fail("{%% %s %%} is not supported here; only if, for, set and raw are", keyword)
		return nil
	}
}

func (p *parser) ifStatement() statement {
	condition := p.expression()
	p.expect("%}")
	then, end := p.block("elif", "else", "endif")
	var otherwise statement
	if end == "elif" {
		otherwise = p.ifStatement()
	} else {
		otherwise = p.elseBlock(end, "endif")
	}
	return func(f *frame) {
		if truthy(condition(f)) {
			then(f)
		} else {
			otherwise(f)
		}
	}
}

// elseBlock finishes a statement whose body ended at the keyword found.
func (p *parser) elseBlock(found, end string) statement {
	p.expect("%}")
	if found == end {
		return func(*frame) {}
	}
	body, _ := p.block(end)
	p.expect("%}")
	return body
}

// loopCost makes a turn of a loop count for about as much time as it takes.
const loopCost = 20

func (p *parser) forStatement() statement {
	targets := []string{p.name()}
	for p.accept(",") {
		targets = append(targets, p.name())
	}
	p.expect("in")
	source := p.or()
	filter := constant(true)
	if p.accept("if") {
		filter = p.or()
	}
	p.expect("%}")
	body, end := p.block("else", "endfor")
	otherwise := p.elseBlock(end, "endfor")
	return func(f *frame) {
		var turns []*frame
		for _, item := range f.items(source(f)) {
			if turn := f.bind(targets, item); truthy(filter(turn)) {
				turns = append(turns, turn)
			}
		}
		for i, turn := range turns {
			turn.locals["loop"] = python.DictOf(
				"index", i+1,
				"index0", i,
				"first", i == 0,
				"last", i == len(turns)-1,
				"length", len(turns),
			)
			body(turn)
		}
		if len(turns) == 0 {
			otherwise(f)
		}
	}
}

// bind opens the scope of one turn of a loop.
func (f *frame) bind(targets []string, item any) *frame {
	f.spend(loopCost)
	values := []any{item}
	if len(targets) > 1 {
		values = f.items(item)
		if len(values) != len(targets) {
			fail("the loop unpacks %d values into %d names", len(values), len(targets))
		}
	}
	turn := &frame{Engine: f.Engine, names: f.names, output: f.output, parent: f, locals: map[string]any{}}
	for i, target := range targets {
		turn.locals[target] = values[i]
	}
	return turn
}
