// Package kubedoctest holds the odd ways in which a manifest may be written.
// The fast tests give them to parbake, and the boot tests give them to kubectl.
package kubedoctest

import (
	"encoding/binary"
	"strings"
	"unicode/utf16"
)

// A TakenForm is a file of ConfigMaps, with the data.value that each has for kubectl.
type TakenForm struct {
	Text   string
	Values []string
}

// A RefusedForm is a file that kubectl cannot parse, with a mark at the fault and a part of parbake's message.
type RefusedForm struct{ Text, Says string }

func inJSON(name, value string) string {
	return `{"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "` + name + `"}, ` +
		`"data": {"value": "` + value + `"}}`
}

func inYAML(name, value string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\ndata:\n  value: " + value + "\n"
}

func inUTF16(text string) string {
	encoded, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune("\ufeff"+text))) // the size is fixed
	return string(encoded)
}

func taken(text string, values ...string) TakenForm { return TakenForm{text, values} }

// Taken holds files by their names.
var Taken = map[string]TakenForm{
	"escaped-slash.json":  taken(inJSON("a", `https:\/\/site.example`), "https://site.example"),
	"surrogate-pair.json": taken(inJSON("b", `\ud83c\udf5e`), "🍞"),
	"separators.json":     taken(inJSON("c", `\u0001`+"\u2028\ufeff"), "\x01\u2028\ufeff"),
	"tabs.json":           taken("\t"+strings.ReplaceAll(inJSON("d", `\/`), " ", "\n\t"), "/"),
	"stream.json":         taken(inJSON("e1", "1")+inJSON("e2", "2")+"\nnull\n"+inJSON("e3", `\/`), "1", "2", "/"),
	"bom-crlf.json":       taken("\ufeff"+strings.ReplaceAll(inJSON("f", `\r\n\/`), " ", "\r\n"), "\r\n/"),
	"utf-16.json":         taken(inUTF16(inJSON("g", `ü\/`)+"\r\n"), "ü/"),
	"trailing-comma.json": taken(strings.Replace(inJSON("h", "1"), "}}", "},}", 1), "1"),
	"json-then-yaml.yaml": taken(inJSON("i1", `\/`)+"\n---\n"+inYAML("i2", "x"), "/", "x"),
	"list.json":           taken(`{"apiVersion": "v1", "kind": "List", "items": [`+inJSON("j", `\/`)+`]}`, "/"),
	"typed-list.json": taken(`{"apiVersion": "v1", "kind": "ConfigMapList", `+
		`"items": [{"metadata": {"name": "k"}, "data": {"value": "x"}}]}`, "x"),

	"equals-sign.yaml":      taken(inYAML("l", "="), "="),
	"date.yaml":             taken(inYAML("m", "2026-01-05"), "2026-01-05"),
	"own-tag.yaml":          taken(inYAML("n1", "!site 12"), "12"),
	"same-key-twice.yaml":   taken(inYAML("o", "x")+"  value: x\n", "x"),
	"merge.yaml":            taken(inYAML("p", "&text x")+"  <<: {other: *text}\n  <<: {third: z}\n", "x"),
	"empty-documents.yml":   taken("---\n# none\n--- # one\n"+inYAML("q", "x")+"...\n# end\n---\n---", "x"),
	"crlf-block.yaml":       taken(strings.ReplaceAll(inYAML("r", "|\n    one\n    two"), "\n", "\r\n"), "one\ntwo\n"),
	"no-last-newline.yaml":  taken(strings.TrimSuffix(inYAML("s", "|\n    one"), "\n"), "one\n"),
	"latin-1-comment.yaml":  taken("# Z\xfcrich\n"+inYAML("t", "x"), "x"),
	"braces.yaml":           taken("{apiVersion: v1, kind: ConfigMap, metadata: {name: u}, data: {value: x}}", "x"),
	"dashes-in-a-text.yaml": taken(inYAML("v", "|\n    ---\n    x"), "---\nx\n"),
}

// Refused holds files by what is wrong with them. None of parbake's messages may quote their word hunter2.
var Refused = map[string]RefusedForm{
	"indentation":        {inYAML("a", "x") + "---\na: b\n▸  c: hunter2\n", "not valid YAML"},
	"escape in YAML":     {"kind: ConfigMap\n▸data: {a: \"hunter2\\/\"}\n", "unknown escape"},
	"text after ---":     {inYAML("a", "x") + "▸--- {a: hunter2}\n", "only a comment after the ---"},
	"directive":          {"▸%YAML 1.1\n---\n" + inYAML("a", "x"), "no directive"},
	"anchor of another":  {inYAML("a", "&text x") + "---\n" + inYAML("b", "▸*text"), "unknown anchor"},
	"template":           {inYAML("a", "▸{{ .Values.hunter2 }}"), "helm template"},
	"null key":           {inYAML("a", "x") + "---\n▸data: {~: hunter2}\n", "a key is null"},
	"tag of other type":  {"▸" + inYAML("a", "!!int hunter2"), "cannot decode"},
	"comma left out":     {"{\n\t\"a\": \"ü\"\n\t▸\"b\": \"hunter2\"\n}\n", "not valid JSON"},
	"cut short":          {`{"a": {"b": "hunter2"▸}`, "not valid JSON"},
	"--- after a stream": {inJSON("a", "x") + "\n" + inJSON("b", "x") + "\n-▸--\n", "not valid JSON"},
}
