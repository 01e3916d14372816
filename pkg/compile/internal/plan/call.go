package plan

import "strings"

// Call returns a handler's script: the file NAME.sh with its arguments, in a shell of its own.
// The file is in no config. It travels to the node with a change.
func (s *Sources) Call(p *Plan, name string, arguments ...string) string {
	return "(\n" + Command("set", append([]string{"--"}, arguments...)...) + "\n" + s.Text(p, name+".sh") + ")\n"
}

// Command writes a line of bash in which no argument is expanded.
func Command(program string, arguments ...string) string {
	var line strings.Builder
	line.WriteString(program)
	for _, argument := range arguments {
		line.WriteString(" '" + strings.ReplaceAll(argument, "'", `'\''`) + "'")
	}
	return line.String()
}
