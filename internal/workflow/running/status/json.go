package status

import (
	"bufio"
	"bytes"
	"encoding/json"
	"io"
)

// WriteJSON writes one node at a time. To encode 5,000 at once would take more memory than their survey.
func (r *Report) WriteJSON(w io.Writer) error {
	frame := *r
	frame.Nodes = []Node{}
	text, err := indented(frame, "")
	if err != nil {
		return err
	}
	const opening = `"nodes": [`
	before, after, _ := bytes.Cut(text, []byte(opening))

	// Flush returns the first error of any write.
	out := bufio.NewWriter(w)
	write := func(text string) { _, _ = out.WriteString(text) }
	write(string(before) + opening)
	separator, closing := "\n    ", ""
	for i := range r.Nodes {
		node, err := indented(&r.Nodes[i], "    ")
		if err != nil {
			return err
		}
		write(separator + string(bytes.TrimSpace(node)))
		separator, closing = ",\n    ", "\n  "
	}
	write(closing + string(after))
	return out.Flush()
}

func indented(value any, prefix string) ([]byte, error) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent(prefix, "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return text.Bytes(), err
}
