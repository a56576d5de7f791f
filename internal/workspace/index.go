package workspace

import (
	"bufio"
	"bytes"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"sync"
)

const (
	maxIndexSize = 1 << 30 // Chromium's is about 60 MiB
	maxNameSize  = 8192
	gitlinkMode  = 0o160000
)

var errBadIndex = errors.New("malformed git index")

// An Index is git's list of tracked files, as it stood when it was opened: git
// replaces the file and never rewrites it, so a descriptor keeps the old one.
// It keeps no names in memory. If it is missing or damaged it tracks nothing.
type Index struct {
	repository Repository
	file       *os.File
	opened     fs.FileInfo

	layout   sync.Once
	hashSize int
	split    bool
}

// OpenIndex opens the repository's index and reads none of it yet.
func (r Repository) OpenIndex() *Index {
	x := &Index{repository: r}
	if r.GitDir != "" {
		x.file, x.opened, _ = openAt(r.GitDir, "index")
	}
	return x
}

// Close releases the descriptor.
func (x *Index) Close() {
	if x.file != nil {
		x.file.Close()
	}
}

// Has reports whether name, a slash-separated path, is tracked.
func (x *Index) Has(name string) bool { return x.Among([]string{name})[name] }

// Among returns those of names that are tracked. Entries are sorted, so it reads
// only as far as the last name: little, for a name that starts with a dot.
func (x *Index) Among(names []string) map[string]bool {
	if len(names) == 0 {
		return nil
	}
	tracked := make(map[string]bool, len(names))
	for _, name := range names {
		tracked[name] = false
	}
	last := slices.Max(names)
	if !x.scan(func(e *entry) bool {
		if _, wanted := tracked[string(e.name)]; wanted {
			tracked[string(e.name)] = true
		}
		return x.split || string(e.name) < last
	}) {
		return nil
	}
	return tracked
}

// Gitlinks returns the paths at which git looks for a submodule.
func (x *Index) Gitlinks() (names []string) {
	x.scan(func(e *entry) bool {
		if e.mode == gitlinkMode {
			names = append(names, string(e.name))
		}
		return true
	})
	return names
}

// stages reports whether name is tracked with that very content.
func (x *Index) stages(name string, content []byte) (same bool) {
	x.scan(func(e *entry) bool {
		if string(e.name) == name {
			blob := append(fmt.Appendf(nil, "blob %d\x00", len(content)), content...)
			short, long := sha1.Sum(blob), sha256.Sum256(blob)
			same = bytes.Equal(e.hash, short[:]) || bytes.Equal(e.hash, long[:])
		}
		return !same && (x.split || string(e.name) < name)
	})
	return same
}

// An entry is one tracked path.
type entry struct {
	name, hash []byte
	mode       uint32
}

// A visitor is lent each entry, until it returns false.
type visitor func(*entry) bool

// scan reports whether the index could be read.
func (x *Index) scan(visit visitor) bool {
	if x.file == nil || x.rewritten() {
		return false
	}
	x.layout.Do(x.learnLayout)
	shared, err := scanIndex(x.file, x.opened.Size(), x.hashSize, visit)
	if err == nil && shared != "" {
		// A name that the split index has since removed still counts as tracked.
		err = x.scanShared(shared, visit)
	}
	return err == nil
}

func (x *Index) scanShared(hash string, visit visitor) error {
	file, info, err := openAt(x.repository.GitDir, "sharedindex."+hash)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = scanIndex(file, info.Size(), x.hashSize, visit)
	return err
}

// rewritten reports whether something other than git has written to the file.
func (x *Index) rewritten() bool {
	now, err := x.file.Stat()
	return err != nil || now.Size() != x.opened.Size() || !now.ModTime().Equal(x.opened.ModTime())
}

func (x *Index) learnLayout() {
	x.hashSize = sha1.Size
	if setting(x.repository.CommonDir, "config", "extensions.objectformat") == "sha256" {
		x.hashSize = sha256.Size
	}
	if dir, _, err := openAt(x.repository.GitDir, "."); err == nil {
		defer dir.Close()
		names, _ := dir.Readdirnames(-1)
		x.split = slices.ContainsFunc(names, func(name string) bool { return strings.HasPrefix(name, "sharedindex.") })
	}
}

// trailer returns the end of the file, which holds git's own checksum of it.
func (x *Index) trailer() []byte {
	if x.file == nil {
		return nil
	}
	end := make([]byte, sha256.Size)
	n, _ := x.file.ReadAt(end, max(0, x.opened.Size()-sha256.Size))
	end = end[:n]
	if bytes.HasSuffix(end, make([]byte, sha1.Size)) { // index.skipHash
		end = binary.BigEndian.AppendUint64(end, uint64(x.opened.ModTime().UnixNano()))
	}
	return end
}

// scanIndex reads an index of version 2, 3 or 4. At the end it returns the hash
// of a split index's shared part. The format is in gitformat-index(5).
func scanIndex(file io.ReaderAt, size int64, hashSize int, visit visitor) (shared string, err error) {
	in := bufio.NewReaderSize(io.NewSectionReader(file, 0, size), maxNameSize)
	header, err := take(in, 12)
	if err != nil || size > maxIndexSize || string(header[:4]) != "DIRC" {
		return "", errBadIndex
	}
	version, count := binary.BigEndian.Uint32(header[4:]), binary.BigEndian.Uint32(header[8:])
	if version < 2 || version > 4 {
		return "", errBadIndex
	}
	var e entry
	for range count {
		if e.next(in, hashSize, version == 4) != nil {
			return "", errBadIndex
		}
		if !visit(&e) {
			return "", nil
		}
	}
	// Git writes the split index's extension before any other but its own offset table.
	for {
		extension, err := take(in, 8+hashSize)
		if err != nil {
			return "", nil
		}
		if string(extension[:4]) == "link" {
			return hex.EncodeToString(extension[8:]), nil
		}
		if _, err := in.Discard(int(binary.BigEndian.Uint32(extension[4:])) - hashSize); err != nil || string(extension[:4]) != "IEOT" {
			return "", nil
		}
	}
}

// next reads the following entry into e. A compressed name is built on e's.
func (e *entry) next(in *bufio.Reader, hashSize int, compressed bool) error {
	const modeOffset, hashOffset, extendedFlag = 24, 40, 0x40
	size := hashOffset + hashSize + 2
	fixed, err := take(in, size)
	if err != nil {
		return err
	}
	e.mode, e.hash = binary.BigEndian.Uint32(fixed[modeOffset:]), append(e.hash[:0], fixed[hashOffset:size-2]...)
	if fixed[size-2]&extendedFlag != 0 {
		size += 2
		if _, err := in.Discard(2); err != nil {
			return err
		}
	}
	drop := len(e.name)
	if compressed {
		if drop, err = dropCount(in); err != nil || drop > len(e.name) {
			return errBadIndex
		}
	}
	rest, err := in.ReadSlice(0)
	if err != nil || len(e.name)-drop+len(rest) > maxNameSize {
		return errBadIndex
	}
	e.name = append(e.name[:len(e.name)-drop], rest[:len(rest)-1]...)
	if !compressed {
		_, err = in.Discard(-(size + len(rest)) & 7)
	}
	return err
}

// dropCount reads git's variable-width integer, in which each further byte adds one.
func dropCount(in io.ByteReader) (int, error) {
	for n := 0; n <= maxNameSize; n++ {
		c, err := in.ReadByte()
		n = n<<7 | int(c&0x7f)
		if err != nil || c&0x80 == 0 {
			return n, err
		}
	}
	return 0, errBadIndex
}

// take returns the next n bytes, which last until the next read.
func take(in *bufio.Reader, n int) ([]byte, error) {
	next, err := in.Peek(n)
	if err == nil {
		_, err = in.Discard(n)
	}
	return next, err
}
