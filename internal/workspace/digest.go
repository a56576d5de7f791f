package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sort"
	"strings"
)

// Bounds on the special files of one workspace, folders included.
const (
	MaxSpecialFiles = 10_000
	MaxSpecialBytes = 256 << 20
	maxSpecialDepth = 16
)

// A SpecialFile is one that exists.
type SpecialFile struct {
	Name    string // slash-separated, from Root
	Special Special
	Digest  string // "sha256:…" of the content; of the link's text or the size, if Err is set
	Err     error  // why it cannot be read: it leads out, is too large, or is no regular file
}

// SpecialFiles returns the special files at the root, in a fixed order. It
// looks each name up as its reader would, and walks only the listed folders.
// Past the bounds it returns what it has, and an error.
func (w *Workspace) SpecialFiles() ([]SpecialFile, error) {
	if w.root == nil {
		return nil, nil
	}
	list := specialList{workspace: w}
	absent := ""
	for _, special := range Specials {
		top, _, _ := strings.Cut(special.Path, "/")
		if top == absent {
			continue
		}
		if _, err := w.root.Lstat(top); err != nil {
			absent = top
		} else if err := list.add(strings.TrimSuffix(special.Path, "/"), special); err != nil {
			return list.files, err
		}
	}
	return list.files, nil
}

type specialList struct {
	workspace      *Workspace
	files          []SpecialFile
	visited, bytes int
}

func (l *specialList) add(name string, special Special) error {
	if l.visited++; l.visited > MaxSpecialFiles || l.bytes > MaxSpecialBytes || strings.Count(name, "/") > maxSpecialDepth {
		return fmt.Errorf("%s: more than %d instruction and config files, %d MiB of them, or %d folders deep",
			special.Path, MaxSpecialFiles, MaxSpecialBytes>>20, maxSpecialDepth)
	}
	root := l.workspace.root
	info, err := root.Stat(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && info.IsDir() {
		return l.addFolder(name, special)
	}
	content, err := l.workspace.ReadFile(name)
	if err != nil {
		target, _ := root.Readlink(name)
		content = []byte("unread\x00" + target)
		if info != nil {
			content = fmt.Append(content, info.Size())
		}
	}
	l.bytes += len(content)
	l.files = append(l.files, SpecialFile{Name: name, Special: special, Digest: digestOf(content), Err: err})
	return nil
}

func (l *specialList) addFolder(name string, special Special) error {
	dir, err := l.workspace.Open(name)
	if err != nil {
		return err
	}
	children, _ := dir.Readdirnames(MaxSpecialFiles)
	dir.Close()
	slices.Sort(children)
	for _, child := range children {
		if child == "node_modules" || child == ".git" {
			continue
		}
		if err := l.add(name+"/"+child, special); err != nil {
			return err
		}
	}
	return nil
}

// Digest identifies the repository's state: HEAD, the checksum that git stored
// in its index, and the special files. It does not cover other unstaged changes.
func (w *Workspace) Digest() string {
	text := fmt.Appendf(nil, "linde repository v1\nhead %q\nindex %x\n", w.head(), w.index.trailer())
	files, err := w.SpecialFiles()
	for _, file := range files {
		text = fmt.Appendf(text, "file %q %s\n", file.Name, file.Digest)
	}
	if err != nil {
		text = append(text, "incomplete\n"...)
	}
	return digestOf(text)
}

func digestOf(content []byte) string {
	sum := sha256.Sum256(content)
	return "sha256:" + hex.EncodeToString(sum[:])
}

// head returns HEAD and, if that names a branch, its commit.
func (w *Workspace) head() string {
	if w.GitDir == "" {
		return ""
	}
	head := strings.TrimSpace(string(readAt(w.GitDir, "HEAD")))
	ref, symbolic := strings.CutPrefix(head, "ref: ")
	if !symbolic {
		return head
	}
	if ref == "refs/heads/.invalid" { // the reftable format: its list of tables changes with every ref
		return string(readAt(w.GitDir, "reftable/tables.list")) + string(readAt(w.CommonDir, "reftable/tables.list"))
	}
	if commit := readAt(w.CommonDir, ref); commit != nil {
		return ref + " " + string(bytes.TrimSpace(commit))
	}
	return ref + " " + packedRef(w.CommonDir, ref)
}

// packedRef bisects packed-refs, which git keeps sorted and which can be huge.
func packedRef(commonDir, ref string) string {
	file, info, err := openAt(commonDir, "packed-refs")
	if err != nil {
		return ""
	}
	defer file.Close()
	window := make([]byte, 2048)
	// after returns the first whole record past offset. The first line is a header.
	after := func(offset int) (commit, name string) {
		n, _ := file.ReadAt(window, int64(offset))
		_, lines, _ := bytes.Cut(window[:n], []byte("\n"))
		for line := range bytes.Lines(lines) {
			if commit, name, ok := strings.Cut(string(line), " "); ok {
				return commit, strings.TrimSpace(name)
			}
		}
		return "", "\xff"
	}
	commit, name := after(sort.Search(int(info.Size()), func(offset int) bool {
		_, name := after(offset)
		return name >= ref
	}))
	if name != ref {
		return ""
	}
	return commit
}
