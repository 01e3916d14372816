package main

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/part/output"
	"github.com/parbake/parbake/internal/part/schema"
	"github.com/parbake/parbake/internal/part/yamldoc"
	"github.com/parbake/parbake/internal/workflow/starter"
)

const schemaFile = "parbake.schema.json"

func newInitCommand(a *app) *cobra.Command {
	var profile string
	cmd := &cobra.Command{
		Use:   "init [FILE]",
		Short: "Write a cluster file to start from",
		Long: "Writes FILE (default cluster.yaml) from a profile, with your SSH public key if ~/.ssh has one.\n" +
			"It puts " + schemaFile + " beside it, for editors. It never overwrites a file.\n\nProfiles:\n" + starter.Table(),
		Args: cobra.MaximumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.initFile(append(args, "cluster.yaml")[0], profile)
		},
	}
	cmd.Flags().StringVar(&profile, "profile", "kubernetes", "start from the profile `NAME`")
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("profile", cobra.FixedCompletions(starter.Names(), cobra.ShellCompDirectiveNoFileComp)))
	return cmd
}

func (a *app) initFile(file, profile string) error {
	key, keyPath := starter.FindSSHKey()
	text, ok := starter.Text(profile, schemaFile, key)
	if !ok {
		return usagef("there is no profile %q; %s", profile, yamldoc.Suggest(profile, starter.Names()))
	}
	if err := createFile(file, []byte(text)); errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s exists, and init never overwrites; name another file", file)
	} else if err != nil {
		return err
	}
	if err := createFile(filepath.Join(filepath.Dir(file), schemaFile), schema.JSON); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	if a.format == "json" {
		return a.resultAsJSON(map[string]string{"file": file, "profile": strings.ToLower(profile), "sshKey": keyPath})
	}
	if key == "" {
		fmt.Fprintf(a.stdout, "Wrote %s. No SSH public key was found in ~/.ssh: add yours to sshKeys.\n", file)
	} else {
		fmt.Fprintf(a.stdout, "Wrote %s, with the SSH key from %s.\n", file, keyPath)
	}
	a.notef("Next, put in your machines and run: parbake build %s -o out", file)
	return nil
}

// createFile writes a file that does not exist yet, and its folder.
func createFile(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return output.Create(path, data, 0o644)
}
