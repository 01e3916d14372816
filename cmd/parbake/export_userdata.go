package main

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/parbake/parbake/internal/workflow/build"
	"github.com/parbake/parbake/internal/workflow/userdata"
)

type userDataFlags struct {
	target        build.Options
	platform, url string
}

func newExportUserDataCommand(a *app) *cobra.Command {
	f := userDataFlags{target: build.Options{Command: "export userdata"}}
	cmd := &cobra.Command{
		Use:   "userdata FILE --platform PLATFORM -o DIR",
		Short: "Write each node's config as a cloud's user-data",
		Long: `Writes each config as the platform takes it, for use with the stock image. One
that is over the platform's limit is compressed. If it still does not fit, it
becomes a pointer to --url, pinned by its hash.`,
		Example: "  parbake export userdata cluster.yaml --platform aws --node spot -o userdata",
		Args:    cobra.ExactArgs(1),
		RunE:    func(cmd *cobra.Command, args []string) error { return a.exportUserData(cmd.Context(), args[0], f) },
	}
	cmd.Flags().StringVar(&f.platform, "platform", "", "the `PLATFORM`: "+strings.Join(platformNames(), ", "))
	cmd.Flags().StringVar(&f.url, "url", "",
		"the `URL` of the folder in which you will publish configs that do not fit")
	a.buildFlags(cmd, &f.target, "the user-data")
	cobra.CheckErr(cmd.MarkFlagRequired("platform"))
	return cmd
}

func platformNames() []string {
	var names []string
	for _, p := range userdata.Platforms {
		names = append(names, p.Name)
	}
	return names
}

func (f userDataFlags) parse() (options userdata.Options, err error) {
	names := platformNames()
	i := slices.Index(names, strings.ToLower(f.platform))
	if i < 0 {
		return options, usagef("--platform is one of %s, not %q", strings.Join(names, ", "), f.platform)
	}
	options.Platform = userdata.Platforms[i]
	if f.url != "" {
		if options.URL, err = userdata.ParseURL(f.url); err != nil {
			return options, usagef("--url: %w", err)
		}
	}
	return options, nil
}

func (a *app) exportUserData(ctx context.Context, file string, f userDataFlags) error {
	options, err := f.parse()
	if err != nil {
		return err
	}
	run, err := a.startBuild(ctx, file, f.target)
	if err != nil {
		return err
	}
	files, err := userdata.Write(ctx, run, options)
	if err != nil {
		return err
	}
	if a.format == "json" {
		return a.resultAsJSON(map[string]any{"files": files})
	}
	for _, written := range files {
		fmt.Fprintf(a.stdout, "Wrote %s: %d bytes, %s\n", written.Path, written.Size, written.Form)
		if written.Publish != "" {
			location := options.Location(written.Node).Redacted()
			fmt.Fprintf(a.stdout, "  Publish %s, which holds credentials, at %s\n", written.Publish, location)
		}
	}
	fmt.Fprintf(a.stdout, "Use with: %s\n", options.Platform.Usage)
	return nil
}
