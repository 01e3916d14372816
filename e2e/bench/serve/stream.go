package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"strings"

	"github.com/parbake/parbake/e2e/internal/measure"
)

// stream sends one large initrd to many machines at once.
func (b bench) stream() error {
	want, err := writeNoise(b.path("cache/"+initrdPath), osFileSize)
	if err != nil {
		return err
	}
	s, err := b.startParbake("stream.yaml")
	if err != nil {
		return err
	}
	defer s.stop()
	took, err := atOnce(streamers, func(i int) error {
		var script strings.Builder
		if err := s.get(s.url+"/mac/"+mac(i)+".ipxe", &script); err != nil {
			return err
		}
		sum := crc32.NewIEEE()
		if err := s.get(find(`\ninitrd (\S+)`, script.String()), sum); err != nil {
			return err
		}
		if sum.Sum32() != want {
			return errors.New("the file arrived changed")
		}
		return nil
	})
	if err != nil {
		return err
	}
	memory, err := s.peakMemory()
	if err != nil {
		return err
	}

	load := fmt.Sprintf("A %s file goes to %d clients, and each checks it", measure.Megabytes(osFileSize), streamers)
	measure.Row(load, measure.Seconds(took), measure.Megabytes(memory), "", "", "")
	goal := "A large file is served in under " + measure.Megabytes(memoryLimit)
	b.goals.Add(goal, measure.Megabytes(memory), memory < memoryLimit)
	return nil
}

func writeNoise(path string, size int64) (checksum uint32, err error) {
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	sum := crc32.NewIEEE()
	_, err = io.CopyN(io.MultiWriter(file, sum), rand.NewChaCha8([32]byte{}), size)
	return sum.Sum32(), errors.Join(err, file.Close())
}
