package main

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"strings"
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

	fmt.Printf("A %d MB OS file goes to %d clients at once, each checking it\n", osFileSize/1_000_000, streamers)
	fmt.Printf("  parbake serve  %7.2f s  %5d MB  %.1f GB/s\n", took.Seconds(), memory/1e6, osFileSize*streamers/1e9/took.Seconds())
	if memory >= memoryLimit {
		return fmt.Errorf("parbake used %d MB, and the target is under %d", memory/1e6, memoryLimit/1_000_000)
	}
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
