package jinja

import (
	"strings"

	"github.com/parbake/parbake/pkg/kubespray/internal/python"
)

var keywords = map[string]any{"true": true, "True": true, "false": false, "False": false, "none": nil, "None": nil}

func constant(value any) expression {
	return func(f *frame) any {
		f.spend(1)
		return value
	}
}

// The methods below go from the loosest binding to the tightest.

func (p *parser) expression() expression {
	defer p.nest()()
	value := p.or()
	if !p.accept("if") {
		return value
	}
	condition := p.or()
	otherwise := constant("")
	if p.accept("else") {
		otherwise = p.expression()
	}
	return func(f *frame) any {
		if truthy(condition(f)) {
			return value(f)
		}
		return otherwise(f)
	}
}

func (p *parser) or() expression  { return p.shortCircuit("or", true, p.and) }
func (p *parser) and() expression { return p.shortCircuit("and", false, p.not) }

func (p *parser) shortCircuit(keyword string, stopAt bool, operand func() expression) expression {
	result := operand()
	for p.accept(keyword) {
		left, right := result, operand()
		result = func(f *frame) any {
			if value := left(f); truthy(value) == stopAt {
				return value
			}
			return right(f)
		}
	}
	return result
}

func (p *parser) not() expression {
	if !p.accept("not") {
		return p.comparison()
	}
	defer p.nest()()
	operand := p.not()
	return func(f *frame) any { return !truthy(operand(f)) }
}

// comparison reads a chain such as a < b <= c.
func (p *parser) comparison() expression {
	first := p.binary(0)
	var operators []string
	var operands []expression
	for p.at("==", "!=", "<", "<=", ">", ">=", "in", "not") {
		operator := p.next().text
		if operator == "not" {
			p.expect("in")
			operator = "not in"
		}
		operators = append(operators, operator)
		operands = append(operands, p.binary(0))
	}
	if operators == nil {
		return first
	}
	return func(f *frame) any {
		left := first(f)
		for i, operator := range operators {
			right := operands[i](f)
			if !f.compare(operator, left, right) {
				return false
			}
			left = right
		}
		return true
	}
}

var binaryLevels = [][]string{{"+", "-"}, {"~"}, {"*", "/", "//", "%"}, {"**"}}

func (p *parser) binary(level int) expression {
	if level == len(binaryLevels) {
		return p.filtered(p.unary())
	}
	result := p.binary(level + 1)
	for p.at(binaryLevels[level]...) {
		left := result
		operator := p.next().text
		right := p.binary(level + 1)
		result = func(f *frame) any { return f.arithmetic(operator, f.whole(left(f)), f.whole(right(f))) }
	}
	return result
}

func (p *parser) unary() expression {
	if !p.at("-", "+") {
		return p.postfix(p.primary())
	}
	defer p.nest()()
	sign := p.next().text
	operand := p.unary()
	return func(f *frame) any { return f.arithmetic(sign, 0, known(operand(f))) }
}

func (p *parser) filtered(result expression) expression {
	for p.at("|", "is") {
		input := result
		if p.next().text == "|" {
			name := p.dottedName()
			arguments := p.arguments()
			p.lastFilter = name
			result = func(f *frame) any { return f.filter(name, arguments.call(f, input(f))) }
			continue
		}
		negated := p.accept("not")
		name := p.dottedName()
		var arguments arguments
		if next := p.tokens[0]; next.kind == tokenSymbol && !p.at("[") || p.at("and", "or", "if", "else") {
			arguments = p.arguments()
		} else {
			arguments.positional = []expression{p.postfix(p.primary())}
		}
		result = func(f *frame) any { return f.test(name, arguments.call(f, input(f))) != negated }
	}
	return result
}

// dottedName drops the collection from a name such as ansible.utils.ipaddr.
func (p *parser) dottedName() string {
	name := p.name()
	for p.accept(".") {
		name += "." + p.name()
	}
	for _, collection := range []string{"ansible.builtin.", "ansible.utils.", "ansible.netcommon."} {
		name = strings.TrimPrefix(name, collection)
	}
	return name
}

func (p *parser) postfix(result expression) expression {
	for p.at(".", "[") {
		target := result
		switch {
		case p.next().text == "[":
			result = p.subscript(target)
		case p.tokens[0].kind == tokenNumber:
			index := p.primary()
			result = func(f *frame) any { return f.item(target(f), index(f)) }
		default:
			name := p.name()
			result = func(f *frame) any { return f.item(target(f), name) }
			if p.at("(") {
				arguments := p.arguments()
				result = func(f *frame) any { return f.method(name, arguments.call(f, target(f))) }
			}
		}
	}
	return result
}

func (p *parser) subscript(target expression) expression {
	bounds := []expression{constant(nil), constant(nil), constant(nil)}
	colons := 0
	for ; ; colons++ {
		if !p.at(":", "]") {
			bounds[colons] = p.expression()
		}
		if colons == 2 || !p.accept(":") {
			break
		}
	}
	p.expect("]")
	if colons == 0 {
		return func(f *frame) any { return f.item(target(f), bounds[0](f)) }
	}
	return func(f *frame) any { return f.slice(target(f), bounds[0](f), bounds[1](f), bounds[2](f)) }
}

func (p *parser) primary() expression {
	t := p.next()
	switch {
	case t.kind == tokenString:
		for p.tokens[0].kind == tokenString {
			t.text += p.next().text
		}
		return constant(t.text)
	case t.kind == tokenNumber:
		if number, ok := python.Literal(t.text); ok {
			return constant(number)
		}
	case t.kind == tokenName && p.at("("):
		arguments := p.arguments()
		return func(f *frame) any { return f.function(t.text, arguments) }
	case t.kind == tokenName:
		if value, ok := keywords[t.text]; ok {
			return constant(value)
		}
		return func(f *frame) any {
			f.spend(1)
			return f.resolve(t.text)
		}
	case t.text == "(":
		first := p.expression()
		if p.accept(")") {
			return first
		}
		p.expect(",")
		return p.list([]expression{first}, ")")
	case t.text == "[":
		return p.list(nil, "]")
	case t.text == "{":
		return p.dict()
	}
	fail("the template is not valid Jinja: expected a value")
	return nil
}

// separated reads items with commas between them, up to and including end.
func (p *parser) separated(end string, item func()) {
	for !p.accept(end) {
		if item(); !p.accept(",") {
			p.expect(end)
			return
		}
	}
}

func evaluate(f *frame, expressions []expression) []any {
	values := make([]any, len(expressions))
	for i, e := range expressions {
		values[i] = e(f)
	}
	return values
}

func (p *parser) list(items []expression, end string) expression {
	p.separated(end, func() { items = append(items, p.expression()) })
	return func(f *frame) any { return f.built(evaluate(f, items)) }
}

func (p *parser) dict() expression {
	var keys, values []expression
	p.separated("}", func() {
		keys = append(keys, p.expression())
		p.expect(":")
		values = append(values, p.expression())
	})
	return func(f *frame) any {
		dict := &python.Dict{}
		for i, key := range keys {
			dict.Set(f.text(key(f)), values[i](f))
		}
		return f.built(dict)
	}
}
