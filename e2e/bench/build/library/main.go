// Command library is the fairer peer of parbake build: it calls Butane as a library, in one process and on every core.
// It translates each SOURCE/NAME.bu to OUTPUT/NAME.ign.
package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/coreos/butane/config"
	"github.com/coreos/butane/config/common"
	"golang.org/x/sync/errgroup"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) != 3 {
		log.Fatal("usage: library SOURCE OUTPUT")
	}
	if err := translateAll(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func translateAll(source, output string) error {
	paths, err := filepath.Glob(filepath.Join(source, "*.bu"))
	if err != nil {
		return err
	}
	if err := os.Mkdir(output, 0o700); err != nil {
		return err
	}
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".bu")
		group.Go(func() error {
			return translate(path, filepath.Join(output, name+".ign"))
		})
	}
	return group.Wait()
}

func translate(from, to string) error {
	text, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	ignition, report, err := config.TranslateBytes(text, common.TranslateBytesOptions{})
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", from, err, report)
	}
	return os.WriteFile(to, ignition, 0o600)
}
