package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var renew = flag.Bool("renew", false, "write fixtures/release/commands.txt, at a release")

func TestReleasedCommandsKeepWorking(t *testing.T) {
	const path = "../../fixtures/release/commands.txt"
	current := commandFacts(wholeCommandTree())
	if *renew {
		if err := os.WriteFile(path, []byte(strings.Join(current, "\n")+"\n"), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	released, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	for _, broken := range brokenCommands(strings.Split(strings.TrimSpace(string(released)), "\n"), current) {
		t.Error(broken)
	}
}

func TestWhatBreaksACommand(t *testing.T) {
	output := func(build *cobra.Command) *pflag.Flag { return build.Flag("output") }
	require := func(cmd *cobra.Command, name string) {
		if cmd.Flag(name) == nil {
			cmd.Flags().String(name, "", "")
		}
		if err := cmd.MarkFlagRequired(name); err != nil {
			t.Fatal(err)
		}
	}
	for name, test := range map[string]struct {
		change func(build *cobra.Command)
		want   string
	}{
		"a new flag":      {change: func(c *cobra.Command) { c.Flags().Bool("novel", false, "") }},
		"a new shorthand": {change: func(c *cobra.Command) { c.Flag("strict").Shorthand = "Z" }},
		"a new command that requires a flag": {change: func(c *cobra.Command) {
			novel := &cobra.Command{Use: "novel"}
			require(novel, "to")
			c.Root().AddCommand(novel)
		}},
		"a removed command":   {func(c *cobra.Command) { c.Root().RemoveCommand(c) }, "gone: parbake build\n"},
		"a renamed flag":      {func(c *cobra.Command) { output(c).Name = "out" }, "build --output"},
		"a removed shorthand": {func(c *cobra.Command) { output(c).Shorthand = "" }, "build -o"},
		"another default":     {func(c *cobra.Command) { output(c).DefValue = "else" }, "build --output"},
		"another type":        {func(c *cobra.Command) { output(c).Value = c.Flag("strict").Value }, "build --output"},
		"a flag now required": {func(c *cobra.Command) { require(c, "node") }, "build requires --node"},
		"a new required flag": {func(c *cobra.Command) { require(c, "novel") }, "build requires --novel"},
	} {
		t.Run(name, func(t *testing.T) {
			released, root := commandFacts(wholeCommandTree()), wholeCommandTree()
			build, _, err := root.Find([]string{"build"})
			if err != nil {
				t.Fatal(err)
			}
			test.change(build)
			got := strings.Join(brokenCommands(released, commandFacts(root)), "\n")
			if !strings.Contains(got, test.want) || test.want == "" && got != "" {
				t.Errorf("got %q, want %q", got, test.want)
			}
		})
	}
}

// wholeCommandTree includes what cobra adds only when it runs.
func wholeCommandTree() *cobra.Command {
	root := newRootCommand(&app{})
	root.InitDefaultCompletionCmd()
	root.InitDefaultVersionFlag()
	return root
}

const requires = " requires "

// commandFacts lists what a script can rely on, one fact a line. A command's flags include the inherited ones.
func commandFacts(cmd *cobra.Command) []string {
	path := cmd.CommandPath()
	facts := []string{path}
	for _, alias := range cmd.Aliases {
		facts = append(facts, path+" is also called "+alias)
	}
	describeFlag := func(f *pflag.Flag) {
		facts = append(facts, fmt.Sprintf("%s --%s %s, default %q", path, f.Name, f.Value.Type(), f.DefValue))
		if f.Shorthand != "" {
			facts = append(facts, fmt.Sprintf("%s -%s means --%s", path, f.Shorthand, f.Name))
		}
		if f.Annotations[cobra.BashCompOneRequiredFlag] != nil {
			facts = append(facts, path+requires+"--"+f.Name)
		}
	}
	cmd.LocalFlags().VisitAll(describeFlag)
	cmd.InheritedFlags().VisitAll(describeFlag)
	for format := range strings.FieldsSeq(cmd.Annotations["formats"]) {
		facts = append(facts, path+" --format takes "+format)
	}
	for _, sub := range cmd.Commands() {
		facts = append(facts, commandFacts(sub)...)
	}
	return facts
}

// brokenCommands lists the released facts that no longer hold, and the new demands of released commands.
func brokenCommands(released, current []string) (broken []string) {
	for _, fact := range released {
		if !strings.Contains(fact, requires) && !slices.Contains(current, fact) {
			broken = append(broken, "changed or gone: "+fact)
		}
	}
	for _, fact := range current {
		command, _, isDemand := strings.Cut(fact, requires)
		if isDemand && slices.Contains(released, command) && !slices.Contains(released, fact) {
			broken = append(broken, "new since the release: "+fact)
		}
	}
	return broken
}
