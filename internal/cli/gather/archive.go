package gather

import (
	"archive/tar"
	"compress/gzip"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"
	"time"
)

// pack comes last, when every secret value that a file could quote is known.
func (c *collection) pack(out io.Writer) error {
	if len(c.problems) > 0 {
		c.files["problems.txt"] = []byte(strings.Join(c.problems, "\n") + "\n")
	}

	zipped := gzip.NewWriter(out)
	archive, scrub, now := tar.NewWriter(zipped), c.redactor.scrubber(), time.Now()

	for _, name := range slices.Sorted(maps.Keys(c.files)) {
		text := scrub(string(c.files[name]))

		err := archive.WriteHeader(&tar.Header{Name: "drlatch-gather/" + name, Mode: 0o600, Size: int64(len(text)), ModTime: now})
		if err == nil {
			_, err = io.WriteString(archive, text)
		}

		if err != nil {
			return err
		}
	}

	return errors.Join(archive.Close(), zipped.Close())
}
