package image_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/parbake/parbake/pkg/image"
)

// Open an image once, bake a copy for each node, and read one back. A disk or an
// ISO takes the same calls as this miniature of Flatcar's PXE initrd.
func Example() {
	ctx := context.Background()
	dir, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(dir)
	download := filepath.Join(dir, "flatcar_production_pxe_image.cpio.gz")
	check(os.WriteFile(download, flatcarInitrd(), 0o644))

	stock, err := image.Open(ctx, download, image.OpenOptions{})
	check(err)
	defer stock.Close()

	for _, node := range []string{"w1", "w2"} {
		config := `{"ignition":{"version":"3.4.0"},"passwd":{"users":[{"name":"` + node + `"}]}}`
		out := filepath.Join(dir, node+".cpio.gz")
		baked, err := stock.Bake(ctx, out, []byte(config), image.Options{OS: image.Flatcar})
		check(err)
		fmt.Println(node, "is a", baked.Info, "that boots with", baked.KernelArguments)
	}

	config, err := image.Read(ctx, filepath.Join(dir, "w2.cpio.gz"))
	check(err)
	fmt.Println(string(config))
	// Output:
	// w1 is a Flatcar initrd that boots with [flatcar.first_boot=1]
	// w2 is a Flatcar initrd that boots with [flatcar.first_boot=1]
	// {"ignition":{"version":"3.4.0"},"passwd":{"users":[{"name":"w2"}]}}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
